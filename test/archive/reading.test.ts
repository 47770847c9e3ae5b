import fc from 'fast-check';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openCustomArchive } from '../../src/core/archive/custom/custom-archive.ts';
import { openDump } from '../../src/core/archive/open.ts';
import { isDamage } from '../../src/core/base/errors.ts';
import { ByteScanner } from '../../src/core/io/byte-scanner.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { StreamSource } from '../../src/core/io/stream-source.ts';
import { context, corpusPath, drain, expectedRows, openBytes, openCorpus } from '../support/corpus.ts';
import { buildArchive, noise, split } from '../support/synthetic.ts';

const read = (path) => readFileSync(corpusPath(path));
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

async function* inPieces(bytes, size) {
  yield* split(bytes, size);
}

async function largeObjectsOf(archive) {
  const objects = {};
  for await (const entry of archive.walk()) {
    if (entry.type !== 'BLOBS') continue;
    for await (const { oid, data } of archive.largeObjects(entry)) {
      const bytes = await drain(data.bytes());
      objects[oid] = { size: bytes.length, sha256: sha256(bytes) };
    }
  }
  return objects;
}

describe('large objects', () => {
  const expected = expectedRows('kitchen').largeObjects;

  test.each([
    'pg9.5-gzip.dump',
    'pg18-none.dump',
    'pg18-lz4-piped.dump',
    'pg12-dir-gzip',
    'pg18-dir-zstd',
    'pg12.tar',
    'pg18.tar',
  ])('of %s are those of the server', async (name) => {
    const dump = await openCorpus(`archives/${name}`);
    expect(await largeObjectsOf(dump.archive)).toEqual(expected);
    await dump.close();
  });

  test.each(['pg18-zstd-piped.dump', 'pg18-gzip.dump', 'pg12.tar', 'pg18.tar'])(
    'of %s can be read from a pipe',
    async (name) => {
      const dump = await openDump(new StreamSource(inPieces(read(`archives/${name}`), 777)), context);
      expect(await largeObjectsOf(dump.archive)).toEqual(expected);
    },
  );

  test.each(['pg12-gzip.dump', 'pg12-dir-gzip'])('of %s can be listed from the middle', async (name) => {
    const { archive } = await openCorpus(`archives/${name}`);
    const entry = archive.entries.find(({ type }) => type === 'BLOBS');
    const list = async (from) => {
      const objects = [];
      for await (const { oid, position } of archive.largeObjects(entry, {}, from))
        objects.push({ oid, position });
      return objects;
    };
    const all = await list();
    expect(await list(all[2].position)).toEqual(all.slice(2));
    await archive.close();
  });
});

test('chunks are joined exactly, whatever their sizes, and reading goes on from any checkpoint', async () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 9000 }), { maxLength: 40 });
  await fc.assert(
    fc.asyncProperty(sizes, fc.integer({ min: 1, max: 5000 }), async (lengths, stepSize) => {
      const chunks = lengths.map((length, at) => noise(length, at + 1));
      const archive = await openCustomArchive(
        memorySource(buildArchive([{ id: 1, chunks }], { codec: 'none' }).bytes),
        context,
      );
      const stream = await archive.data(archive.entry(1));
      const pieces = [];
      for await (const piece of stream.read({ stepSize, wantsCheckpoint: () => true })) pieces.push(piece);
      const whole = Buffer.concat(chunks);
      expect(Buffer.concat(pieces.map(({ bytes }) => bytes)).equals(whole)).toBe(true);
      const middle = pieces[pieces.length >> 1];
      if (middle)
        expect(
          (await drain(stream.bytes({ from: middle.checkpoint }))).equals(whole.subarray(middle.position)),
        ).toBe(true);
      expect(pieces.at(-1)?.end.chunk ?? 0).toBe(chunks.length);
    }),
    { seed: 5, numRuns: 60 },
  );
});

test('the scanner gives the bytes of its source through any seeks and refills', async () => {
  const bytes = noise(3_000_000, 9);
  const moves = fc.array(
    fc.tuple(
      fc.integer({ min: -400_000, max: 600_000 }),
      fc.integer({ min: 1, max: 400_000 }),
      fc.constantFrom(7, 5000, 300_000),
    ),
    { maxLength: 25 },
  );
  await fc.assert(
    fc.asyncProperty(moves, async (steps) => {
      const scanner = new ByteScanner(memorySource(bytes));
      for (const [jump, length, readSize] of steps) {
        const offset = Math.max(0, scanner.position + jump);
        scanner.seek(offset);
        expect(await scanner.ensure(length, readSize)).toBe(offset + length <= bytes.length);
        const seen = scanner.bytes.subarray(scanner.at, scanner.at + length);
        expect(bytes.subarray(offset, offset + length).equals(seen)).toBe(true);
      }
    }),
    { seed: 6, numRuns: 60 },
  );
});

test('a pipe refuses to go far back, with a coded error', async () => {
  const source = new StreamSource(inPieces(Buffer.alloc(20 * 2 ** 20), 2 ** 20));
  expect(await source.read(new Uint8Array(9), 19 * 2 ** 20)).toBe(9);
  await expect(source.read(new Uint8Array(9), 0)).rejects.toMatchObject({ code: 'not-seekable' });
});

describe('a damaged table of contents', () => {
  test('cut at any byte gives a coded error, or its first entries and a problem', async () => {
    const bytes = read('damaged/original/gzip.dump');
    const { archive: whole } = await openBytes(bytes);
    for (let length = 5; length < whole.toc.end; length++) {
      const opened = await openBytes(bytes.subarray(0, length)).catch((error) => error);
      if (isDamage(opened)) continue;
      const { entries, problems } = opened.archive;
      expect(problems.map(({ code }) => code)).toEqual(['truncated']);
      expect(entries.at(-1).raw('sql')).toBe(whole.entries[entries.length - 1].raw('sql'));
    }
  });

  test.each([
    ['toc-huge-count.dump', 24, /claims 2,147,483,647 entries but holds 24/],
    ['toc-huge-string.dump', 23, /an entry is lost/],
    ['toc-null-string.dump', 23, /an entry is lost/],
    ['future-version.dump', 24, /1\.17 is newer/],
    ['unknown-codec.dump', 24, /unknown compression/],
  ])('%s keeps %i entries, names the fault, and gives its rows', async (name, count, message) => {
    const { archive } = await openBytes(read(`damaged/${name}`));
    expect(archive.entries).toHaveLength(count);
    expect(archive.problems.map((problem) => problem.message)).toEqual([expect.stringMatching(message)]);
    expect(
      (await drain((await archive.data(archive.entry(3498))).bytes())).toString().split('\n'),
    ).toHaveLength(304);
  });
});

test('an entry of an unknown type is listed', async () => {
  const bytes = Buffer.from(
    read('damaged/original/gzip.dump').toString('latin1').replace('\x05\0\0\0INDEX', '\x05\0\0\0NOVEL'),
    'latin1',
  );
  const { archive } = await openBytes(bytes);
  expect(archive.entries.find(({ type }) => type === 'NOVEL').name).toBe('orders_placed');
});

test('a data file named by a path is never opened', async () => {
  const { archive } = await openCorpus('damaged/dir-escaping-name');
  await expect(archive.data(archive.entry(3498))).rejects.toMatchObject({
    code: 'missing-data',
    details: { entry: { id: 3498 } },
  });
});

test.each([
  ['cut-in-data-gzip.dump', ['truncated', 'missing-data']],
  ['cut-in-data-lz4-piped.dump', ['truncated']],
  ['zero-tail-zstd.dump', ['truncated']],
  ['dir-missing-file', ['missing-data']],
  ['dir-empty-file-gzip', ['missing-data']],
  ['tar-cut-in-data.tar', ['truncated', 'missing-data']],
])('the cheap checks notice %s', async (name, codes) => {
  const dump = await openCorpus(`damaged/${name}`);
  expect((await dump.archive.quickCheck()).map(({ code }) => code)).toEqual(codes);
  await dump.close();
});
