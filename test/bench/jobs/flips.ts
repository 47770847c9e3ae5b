import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { verifyDump } from '../../../src/core/features/verify/verify.ts';
import { openBytes } from '../../support/corpus.ts';
import { pgRestore, Postgres } from '../../support/postgres.ts';
import { noise } from '../../support/synthetic.ts';
import type { BenchJob, Result } from '../job.ts';
import { CODECS } from '../workloads.ts';

const FLIPS = 200;
const TABLE = `CREATE TABLE t AS SELECT i AS id, date '2024-01-01' + i % 900 AS day,
  (i * 3719 % 100000 / 100.0)::numeric(8,2) AS total, md5(i::text) AS code FROM generate_series(1, 5000) i`;

function dumpOf(codec: string): Buffer {
  const server = new Postgres();
  try {
    const database = server.createDatabase();
    server.psql(database, TABLE);
    return server.dump(database, '-Fc', '-Z', codec);
  } finally {
    server.stop();
  }
}

/** The script, or nothing where pg_restore fails. */
function restored(path: string, bytes: Buffer): Buffer | undefined {
  writeFileSync(path, bytes);
  try {
    return pgRestore('--restrict-key=bench', '-f', '-', path);
  } catch {
    return undefined;
  }
}

async function countCaught(codec: string, path: string): Promise<Result> {
  const original = dumpOf(codec);
  const script = restored(path, original)!;
  const { archive } = await openBytes(original);
  const { offset, length } = await archive.extent(archive.entries.find((entry) => entry.hasData)!);
  const caught = { ours: 0, theirs: 0 };
  for (let seed = 1, flips = 0; flips < FLIPS; seed++) {
    const bit = noise(8, seed).readUInt32LE(4) % (length * 8);
    const bytes = Buffer.from(original);
    bytes[offset! + (bit >> 3)] ^= 1 << (bit & 7);
    const theirs = restored(path, bytes);
    if (theirs?.equals(script)) continue;
    flips++;
    if (!theirs) caught.theirs++;
    if ((await verifyDump(await openBytes(bytes))).verdict === 'damaged') caught.ours++;
  }
  return { value: caught.ours, detail: `pg_restore ${caught.theirs}` };
}

export const jobs: BenchJob[] = CODECS.map((codec) => ({
  id: `flips-${codec}`,
  title: `Bit flips that verify catches, ${codec}`,
  unit: `of ${FLIPS}`,
  measure() {
    const folder = mkdtempSync(join(tmpdir(), 'flips-'));
    return countCaught(codec, join(folder, 'flipped.dump')).finally(() =>
      rmSync(folder, { recursive: true }),
    );
  },
}));
