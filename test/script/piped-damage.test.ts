import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

const near = (dump, share) => Math.floor(dump.length * share);
const cut = (dump) => dump.subarray(0, near(dump, 0.8));
const cutAfterRow = (dump) => dump.subarray(0, dump.indexOf('\n', near(dump, 0.8)) + 1);
const zeroed = (dump) => Buffer.from(dump).fill(0, near(dump, 0.8));
const cutInWrapper = (dump) => cut(gzipSync(dump, { level: 1 }));

/** The checksum of a gzip stream is its last four bytes, so every row has been decoded by then. */
function wrongChecksum(dump) {
  const copy = Buffer.from(dump);
  copy[copy.length - 6] ^= 1;
  return copy;
}

describeWithPostgres('a damaged dump piped into psql', () => {
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-damage-'));
  let pg, source, target;
  beforeAll(() => {
    pg = new Postgres();
    [source, target] = [pg.createDatabase(), pg.createDatabase()];
    // Large enough that many rows are on their way before the damage is met.
    const rows = 'SELECT n, repeat(md5(n::text), 20) AS body FROM generate_series(1, 10000) n';
    pg.psql(source, `CREATE TABLE t AS ${rows}`);
  }, 120_000);
  afterAll(() => {
    pg.stop();
    rmSync(folder, { recursive: true });
  });

  /** Without ON_ERROR_STOP, as most people run it. */
  function rowsCommitted(script) {
    pg.psql(target, 'DROP TABLE IF EXISTS t; CREATE TABLE t (n int, body text)');
    pg.psql(target, script, '-v', 'ON_ERROR_STOP=0');
    return Number(pg.psql(target, 'SELECT count(*) FROM t'));
  }

  async function scriptOf(dump, ...flags) {
    writeFileSync(join(folder, 'dump'), dump);
    const { status, bytes } = await cli('sql', join(folder, 'dump'), ...flags);
    expect(status).toBe(1);
    expect(bytes.length).toBeGreaterThan(1_000_000);
    return bytes;
  }

  test.each([
    ['-Fc -Z0', cut],
    ['-Fc -Z0', zeroed],
    ['-Fc -Z0', cutInWrapper],
    ['-Fc -Zgzip', cut],
    ['-Fc -Zgzip', wrongChecksum],
    ['-Fc -Zlz4', cut],
    ['-Fc -Zzstd', cut],
    ['-Ft', cut],
    ['-Fp', cut],
    ['-Fp', cutAfterRow],
    ['-Fp', zeroed],
    ['-Fp', cutInWrapper],
  ])('commits no row of a COPY: %s, %o', async (flags, damage) => {
    const dump = damage(pg.dump(source, ...flags.split(' ')));
    expect(rowsCommitted(await scriptOf(dump))).toBe(0);
    expect(rowsCommitted(await scriptOf(dump, '-a'))).toBe(0);
  });

  test('psql by itself commits the rows before a cut', () => {
    expect(rowsCommitted(cutAfterRow(pg.dump(source)))).toBeGreaterThan(7000);
  });

  test('INSERT statements commit one by one, unless they are in a single transaction', async () => {
    const dump = cut(pg.dump(source, '-Fc', '-Z0', '--rows-per-insert=100'));
    expect(rowsCommitted(await scriptOf(dump, '-a'))).toBeGreaterThan(0);
    expect(rowsCommitted(await scriptOf(dump, '-a', '--single-transaction'))).toBe(0);
  });
});
