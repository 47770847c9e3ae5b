import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { openCustomArchive } from '../../src/core/archive/custom/custom-archive.ts';
import { openDump } from '../../src/core/archive/open.ts';
import { intBytes } from '../../src/core/archive/values.ts';
import { DumpError } from '../../src/core/base/errors.ts';
import { verifyDump } from '../../src/core/features/verify/verify.ts';
import { MeteredSource } from '../../src/core/io/metered-source.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { StreamSource } from '../../src/core/io/stream-source.ts';
import { TarFolder } from '../../src/core/io/tar-folder.ts';
import { context, corpusPath, drain, openBytes } from '../support/corpus.ts';
import { buildArchive, noise, split } from '../support/synthetic.ts';

const MiB = 2 ** 20;
const END = Buffer.from('\\.\n\n\n');
const ROWS = Buffer.from(`${'x'.repeat(1023)}\n`.repeat(64));
const tablesOf = (...megabytes) =>
  megabytes.map((size, at) => ({ id: at + 1, chunks: [...Array(size * 16).fill(ROWS), END] }));
const startOf = (archive, id) => archive.locator.start(archive.blockOf(archive.entry(id)), {});
const statuses = ({ tables }) => tables.map(({ status }) => status);

describe('after a read that fails once', () => {
  const blocks = [1, 2, 3].map((id) => ({ id, chunks: split(noise(100_000, id), 1024) }));
  const { bytes, placed } = buildArchive(blocks);

  async function* archivesThatFailOnce() {
    for (let failing = 0, failed = true; failed; failing++) {
      const source = memorySource(bytes);
      let readsLeft = Infinity;
      const read = (into, offset) =>
        readsLeft-- === 0 ? Promise.reject(new DumpError('io', 'Timed out.')) : source.read(into, offset);
      const archive = await openCustomArchive({ ...source, read }, context);
      readsLeft = failing;
      yield archive;
      failed = readsLeft < 0;
    }
  }
  const twice = (attempt) => attempt().catch(attempt);

  test('the next try finds the block', async () => {
    for await (const archive of archivesThatFailOnce())
      expect(await twice(() => startOf(archive, 3))).toBe(placed[2].offset);
  });

  test('the next try counts each chunk once', async () => {
    for await (const archive of archivesThatFailOnce()) {
      const { tally } = await twice(() => archive.locator.tally(archive.blockOf(archive.entry(1)), {}));
      expect(tally).toMatchObject({ chunks: 98, payload: 100_000 });
    }
  });
});

test('reading in order takes back a block that was found in an appended archive', async () => {
  const archiveOf = (text) =>
    buildArchive(
      [1, 2].map((id) => ({ id, chunks: [Buffer.from(text)] })),
      { codec: 'none' },
    ).bytes;
  const both = memorySource(Buffer.concat([archiveOf('first'), archiveOf('second')]));
  const archive = await openCustomArchive(both, context, { shortWalk: 0 });
  await startOf(archive, 2);
  for (const entry of archive.entries)
    expect(String(await drain((await archive.data(entry)).bytes()))).toBe('first');
});

describe('a cut archive with offsets', () => {
  const { bytes, placed } = buildArchive(tablesOf(10, 1, 10, 1), { codec: 'none', saved: 'with offsets' });
  const cutAt = placed[1].offset + 100_000;

  test.each([
    ['cut', () => bytes.subarray(0, cutAt)],
    ['filled up with zeros', () => Buffer.from(bytes).fill(0, cutAt)],
  ])('gets its verdicts through a pipe when it is %s', async (_name, damaged) => {
    async function* pipe() {
      yield* split(damaged(), 64 * 1024);
    }
    const verification = await verifyDump(await openDump(new StreamSource(pipe()), context));
    expect(statuses(verification)).toEqual(['whole', 'partial', 'missing', 'missing']);
  });

  test('has only the block with the cut searched for a later one', async () => {
    const source = new MeteredSource(memorySource(bytes.subarray(0, cutAt)));
    const archive = await openCustomArchive(source, context, { mode: 'read', without: ['bisection'] });
    await startOf(archive, 1);
    await expect(startOf(archive, 3)).rejects.toMatchObject({ code: 'missing-data' });
    expect(source.bytesRead).toBeLessThan(1 * MiB);
  });

  test('is called cut short where the cut falls between two blocks', async () => {
    const dump = await openBytes(bytes.subarray(0, placed[1].offset));
    expect(await verifyDump(dump)).toMatchObject({ completeness: 'cut-short' });
  });
});

test('a gzip wrapper that is cut short is decoded once', async () => {
  const packed = gzipSync(buildArchive(tablesOf(1, 24, 1), { codec: 'none' }).bytes, { level: 0 });
  const source = new MeteredSource(memorySource(packed.subarray(0, 20 * MiB)));
  expect(statuses(await verifyDump(await openDump(source, context)))).toEqual([
    'whole',
    'partial',
    'missing',
  ]);
  expect(source.bytesRead).toBeLessThan(22 * MiB);
});

describe('a changed bit in the head of an entry', () => {
  const headOf = (bytes, { id, hasData }) =>
    bytes.indexOf(Buffer.concat([intBytes(id), intBytes(Number(hasData))]));
  async function changed(path, change) {
    const bytes = readFileSync(corpusPath('damaged/original', path));
    const { entries } = (await openBytes(bytes)).archive;
    const find = (type, name) => entries.find((entry) => entry.type === type && entry.name === name);
    change(bytes, (type, name) => ({ id: find(type, name).id, at: headOf(bytes, find(type, name)) }));
    return openBytes(bytes);
  }

  test.each([
    ['gzip.dump', 'TABLE DATA'],
    ['gzip.dump', 'TABLE'],
    ['shop.tar', 'TABLE DATA'],
  ])('is reported and costs nothing in %s, in the has-data flag of a %s', async (path, type) => {
    const dump = await changed(path, (bytes, find) => (bytes[find(type, 'orders').at + 6] ^= 1));
    const verification = await verifyDump(dump);
    expect([verification.verdict, ...statuses(verification)]).toEqual(['damaged', 'whole', 'whole', 'whole']);
  });

  test('never gives one table the rows of another with the same id', async () => {
    const { archive } = await changed('gzip-piped.dump', (bytes, find) =>
      bytes.set(intBytes(find('TABLE DATA', 'customers').id), find('TABLE DATA', 'orders').at),
    );
    expect(archive.problems.map(({ code }) => code)).toEqual(['corrupt', 'corrupt']);
    const orders = archive.entries.find(({ hasData, name }) => hasData && name === 'orders');
    await expect(archive.data(orders)).rejects.toMatchObject({ code: 'missing-data' });
  });
});

test('the search for a header in a damaged tar can be stopped', async () => {
  const stop = new AbortController();
  const junk = memorySource(Buffer.alloc(16 * MiB, 0xa5));
  const read = (into, offset) => (offset > MiB && stop.abort(), junk.read(into, offset));
  const source = new MeteredSource({ ...junk, read });
  await expect(new TarFolder(source).find(['toc.dat'], stop)).rejects.toMatchObject({ code: 'cancelled' });
  expect(source.bytesRead).toBeLessThan(8 * MiB);
});
