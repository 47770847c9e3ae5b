import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openCustomArchive } from '../../src/core/archive/custom/custom-archive.ts';
import { ReadOrSeekChooser } from '../../src/core/archive/custom/read-or-seek.ts';
import { MeteredSource } from '../../src/core/io/metered-source.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { context, corpusPath, drain } from '../support/corpus.ts';
import { buildArchive, generatedArchive, noise, split } from '../support/synthetic.ts';

const MiB = 2 ** 20;
const ALL_METHODS = ['second-toc', 'bisection', 'search'];
const only = (method) => ({ without: ALL_METHODS.filter((other) => other !== method), shortWalk: 0 });
const WAYS = {
  'every method': { shortWalk: 0 },
  'the second TOC': only('second-toc'),
  bisection: only('bisection'),
  'the search': only('search'),
  'reading through': { without: ALL_METHODS, mode: 'read' },
  'seeking in lanes': { without: ALL_METHODS, mode: 'seek' },
};

const open = (bytes, options = {}, store = context.store) =>
  openCustomArchive(memorySource(bytes), { ...context, store }, options);
const startOf = (archive, id, job = {}) => archive.locator.start(archive.blockOf(archive.entry(id)), job);
const methodsOf = (archive) => archive.locator.map.blocks.map((block) => block.method);

/** The reference: one chunk at a time, from the front. */
function plainWalk(bytes, at) {
  const starts = new Map();
  const int = () => ((at += 5) <= bytes.length ? bytes.readUInt32LE(at - 4) : 0);
  const skipList = () => {
    for (let length = int(); length > 0; length = int()) at += length;
  };
  while (at + 6 <= bytes.length && (bytes[at] === 1 || bytes[at] === 3)) {
    const [start, type] = [at, bytes[at++]];
    starts.set(int(), start);
    if (type === 1) skipList();
    else while (int() !== 0) skipList();
  }
  return starts;
}

const seed = fc.integer({ min: 1, max: 1e6 });
const chunkLists = fc.oneof(
  fc.tuple(fc.nat(150_000), seed).map(([length, from]) => split(noise(length, from), 1024)),
  // A last chunk of 1,013 bytes puts the next block's chunks on the same stride.
  fc.tuple(fc.nat(20), seed).map(([chunks, from]) => split(noise(chunks * 1024 + 1013, from), 1024)),
  fc
    .tuple(fc.array(fc.integer({ min: 1, max: 3000 }), { maxLength: 120, size: 'max' }), seed)
    .map(([sizes, from]) => sizes.map((size, at) => noise(size, from + at))),
  fc.constant([]),
);
const archives = fc
  .record({
    tables: fc.array(chunkLists, { minLength: 1, maxLength: 6 }),
    objects: fc.option(fc.array(chunkLists, { maxLength: 2 })),
    saved: fc.constantFrom('piped', 'redirected', 'with offsets'),
  })
  .map(({ tables, objects, saved }) => {
    const blocks = tables.map((chunks, at) => ({ id: 3000 + ((at * 7) % 11), chunks }));
    return buildArchive(objects ? [...blocks, { id: 4000, objects }] : blocks, { saved });
  });

describe.each(Object.entries(WAYS))('locating by %s', (_name, options) => {
  test('gives the offsets of a plain walk, in any order, on whole and truncated files', async () => {
    const cuts = fc.option(fc.double({ min: 0, max: 1, noNaN: true }), { freq: 2 });
    await fc.assert(
      fc.asyncProperty(archives, cuts, fc.nat(), async ({ bytes, placed }, cut, firstAsked) => {
        const dataStart = placed[0].offset;
        const file =
          cut === null ? bytes : bytes.subarray(0, dataStart + Math.floor(cut * (bytes.length - dataStart)));
        const expected = plainWalk(file, dataStart);
        const archive = await open(file, options);
        for (const at of placed.keys()) {
          const { id, offset, end } = placed[(firstAsked + at) % placed.length];
          expect(await startOf(archive, id).catch((error) => error.code)).toBe(
            expected.get(id) ?? 'missing-data',
          );
          if (cut === null)
            expect(await archive.extent(archive.entry(id))).toEqual({ offset, length: end - offset });
        }
      }),
      { seed: 31, numRuns: 60 },
    );
  });
});

test.each(['read', 'seek', undefined])('a walk with the mode %s counts every chunk once', async (mode) => {
  const chunks = Array.from({ length: 2500 }, (_, at) => noise(2500 + ((at * 37) % 900), at + 1));
  const archive = await open(
    buildArchive([
      { id: 1, chunks },
      { id: 2, chunks: chunks.slice(0, 900) },
    ]).bytes,
    { mode },
  );
  const { tally } = await archive.locator.tally(archive.blockOf(archive.entry(1)), {});
  expect(tally).toMatchObject({ chunks: 2500, payload: Buffer.concat(chunks).length });
  expect(tally.histogram[11]).toBe(2500);
  if (mode === 'seek') expect(archive.locator.source.bytesRead).toBeLessThan(tally.payload / 10);
});

describe('a 10 TB gzip archive of 1,000 tables', () => {
  const tables = Array.from({ length: 1000 }, (_, at) => ({
    id: 5000 + at,
    fullChunks: 2_000_000 + ((at * 7919 * 131) % 900_000),
    lastChunk: 1 + ((at * at * 17 + 3) % 4000),
  }));

  test('has every block placed in about 64 reads a table', async () => {
    const { source, placed } = generatedArchive(tables);
    expect(source.size).toBeGreaterThan(1e13);
    const metered = new MeteredSource(source);
    const archive = await openCustomArchive(metered, context);
    for (const { id, offset, end } of placed)
      expect(await archive.extent(archive.entry(id))).toEqual({ offset, length: end - offset });
    expect(metered.reads / tables.length).toBeLessThan(64);
    expect(metered.bytesRead).toBeLessThan(1 * MiB);
  });

  test.each([
    ['a small last table', { id: 1, fullChunks: 0, lastChunk: 9 }, 1, 20],
    ['a last table of 8 GB', { id: 1, fullChunks: 2_000_000, lastChunk: 9 }, 1, 100],
    ['a table in the middle', { id: 1, fullChunks: 0, lastChunk: 9 }, 5321, 100],
  ])('gives %s to the search alone', async (_name, last, id, mostReads) => {
    const { source, placed } = generatedArchive([...tables, last]);
    const metered = new MeteredSource(source);
    const archive = await openCustomArchive(metered, context, only('search'));
    expect(await startOf(archive, id)).toBe(placed.find((block) => block.id === id).offset);
    expect(archive.blockOf(archive.entry(id)).method).toBe('search');
    expect(metered.reads).toBeLessThan(mostReads);
  });
});

describe('a probe that matches by chance in a later block', () => {
  const IN_STEP = 4096 - 11;

  test('is retried below the match', async () => {
    // The last chunks of the first two tables add up to put the third in step with the first.
    const sizes = [
      [1_000_000, 2000],
      [20_000, IN_STEP - 2000 - 16],
      [9_000_000, 5],
      [10, 5],
    ];
    const { source, placed } = generatedArchive(
      sizes.map(([fullChunks, lastChunk], at) => ({ id: at + 1, fullChunks, lastChunk })),
    );
    expect((placed[2].offset - placed[0].offset) % 4101).toBe(0);
    const archive = await openCustomArchive(source, context, only('bisection'));
    for (const { id, offset } of placed) expect(await startOf(archive, id)).toBe(offset);
    expect(archive.locator.source.reads).toBeLessThan(1000);
    expect(methodsOf(archive)).toEqual(['scan', 'bisection', 'bisection', 'bisection']);
  });

  test('falls back to the scan where the very next block is in step', async () => {
    const sizes = [
      [3000, IN_STEP],
      [90_000, 5],
      [10, 5],
    ];
    const { source, placed } = generatedArchive(
      sizes.map(([fullChunks, lastChunk], at) => ({ id: at + 1, fullChunks, lastChunk })),
    );
    const archive = await openCustomArchive(source, context, only('bisection'));
    for (const { id, offset } of placed) expect(await startOf(archive, id)).toBe(offset);
    expect(methodsOf(archive)).toEqual(['scan', 'scan', 'bisection']);
  });
});

describe('a large object that holds a dump with the same ids', () => {
  const blocksAround = (object, seed) => [
    { id: 1, chunks: split(noise(9000, seed), 700) },
    { id: 2, chunks: [noise(40, seed)] },
    { id: 3, objects: [split(object, 16384)] },
  ];
  const inner = buildArchive(blocksAround(noise(30, 1), 1), { codec: 'none' }).bytes;
  const { bytes, placed } = buildArchive(blocksAround(inner, 2), { codec: 'none' });

  test.each([
    ['whole', bytes],
    ['cut just where the inner dump ends', bytes.subarray(0, -10)],
  ])('misleads no method when the file is %s', async (_name, file) => {
    for (const options of Object.values(WAYS)) {
      const archive = await open(file, options);
      for (const { id, offset } of placed.toReversed()) expect(await startOf(archive, id)).toBe(offset);
    }
  });

  test('is not taken for a table that damage destroyed', async () => {
    const file = Buffer.from(bytes).fill(0xff, placed[0].end - 20, placed[2].offset + 6);
    await expect(startOf(await open(file), 2)).rejects.toMatchObject({ code: 'missing-data' });
  });
});

describe('two archives with the same ids in one file', () => {
  const archiveOf = (seed, saved) =>
    buildArchive(
      [1, 2, 3].map((id) => ({ id, chunks: split(noise(5000, seed + id), 300) })),
      { saved },
    );

  test.each(['piped', 'redirected'])('gives the blocks of the first when they were %s', async (saved) => {
    const first = archiveOf(10, saved);
    const archive = await open(Buffer.concat([first.bytes, archiveOf(20, saved).bytes]));
    expect(await startOf(archive, 3)).toBe(first.placed[2].offset);
  });

  test('takes back a block found by the search once the walk from the front disagrees', async () => {
    const [first, second] = [10, 20].map((seed) =>
      buildArchive(
        [6_000_000 + seed * 300_000, 9, 9].map((size, at) => ({
          id: at + 1,
          chunks: split(Buffer.alloc(size, 'x'), 300),
        })),
      ),
    );
    const archive = await open(Buffer.concat([first.bytes, second.bytes]), { shortWalk: 0 });
    expect(await startOf(archive, 3)).toBeGreaterThan(first.bytes.length);
    for (const { id, offset } of first.placed)
      expect((await archive.extent(archive.entry(id))).offset).toBe(offset);
  });
});

describe('real files', () => {
  const read = (path) => readFileSync(corpusPath(path));
  const extents = async (archive) => {
    const found = [];
    for (const entry of archive.entries.filter(({ hasData }) => hasData))
      found.push(await archive.extent(entry));
    return found;
  };

  test.each(['pg18-gzip', 'pg18-lz4', 'pg18-zstd', 'pg12-gzip'])(
    '%s without offsets gives those that pg_dump stores',
    async (name) => {
      const stored = await open(read(`archives/${name}.dump`));
      const expected = await extents(stored);
      expect(new Set(methodsOf(stored))).toEqual(new Set(['toc']));
      for (const options of Object.values(WAYS)) {
        const archive = await open(read(`archives/${name}-piped.dump`), options);
        await startOf(archive, archive.locator.map.blocks[20].entry.id);
        expect(await extents(archive)).toEqual(expected);
      }
    },
  );

  test('the second TOC places every block', async () => {
    const archive = await open(read('archives/pg18-gzip-redirected.dump'));
    expect(await extents(archive)).toEqual(await extents(await open(read('archives/pg18-gzip.dump'))));
    expect(new Set(methodsOf(archive))).toEqual(new Set(['second-toc']));
  });

  test.each(['wrong-offset.dump', 'chunk-huge.dump', 'toc-huge-count.dump', 'toc-huge-string.dump'])(
    'the last table of %s is still read',
    async (name) => {
      for (const options of Object.values(WAYS)) {
        const archive = await open(read(`damaged/${name}`), options);
        expect((await drain((await archive.data(archive.entry(3499))).bytes())).toString()).toMatch(
          /^A-1\tKettle.*\\\.\n\n\n$/s,
        );
      }
    },
  );

  test('reading every table in order scans nothing', async () => {
    const archive = await open(read('archives/pg18-lz4-piped.dump'));
    const tables = archive.entries.filter(({ type }) => type === 'TABLE DATA');
    for (const entry of tables) await drain((await archive.data(entry)).bytes());
    expect(archive.locator.source.bytesRead).toBeLessThan(tables.length * 20);
  });
});

describe('a shared scan', () => {
  const tables = [1, 2, 3].map((id) => ({ id, fullChunks: 300_000, lastChunk: 50 }));
  const { source, placed } = generatedArchive(tables, { chunkSize: 98, codec: 'none' });
  const scanning = { without: ALL_METHODS };

  test('reads the file once for all who wait', async () => {
    const archive = await openCustomArchive(source, context, scanning);
    const starts = await Promise.all([3, 2, 3].map((id) => startOf(archive, id)));
    expect(starts).toEqual([2, 1, 2].map((at) => placed[at].offset));
    expect(archive.locator.source.bytesRead).toBeLessThan(placed[2].offset + 5 * MiB);
  });

  test('goes on from where it was stopped, on a later visit', async () => {
    const sections = new Map();
    const store = {
      load: async (name) => sections.get(name),
      save: async (name, value) => void sections.set(name, value),
    };
    const endless = generatedArchive([tables[0], { ...tables[1], fullChunks: 1e10 }, tables[2]], {
      chunkSize: 98,
      codec: 'none',
    });
    async function scanPast(offset) {
      const reads = [];
      const watched = {
        ...endless.source,
        read: (into, at) => (reads.push([at, into.length]), endless.source.read(into, at)),
      };
      const archive = await openCustomArchive(watched, { ...context, store }, scanning);
      const stop = new AbortController();
      const onProgress = ({ done }) => done > offset && stop.abort();
      await expect(startOf(archive, 3, { signal: stop.signal, onProgress })).rejects.toMatchObject({
        code: 'cancelled',
      });
      await archive.close();
      return {
        reached: archive.locator.map.frontier,
        scanned: reads.filter(([at, length]) => at > 0 && length > 64 * 1024),
      };
    }
    const first = await scanPast(endless.placed[1].offset + MiB);
    const second = await scanPast(first.reached + MiB);
    expect(Math.min(...second.scanned.map(([at]) => at))).toBeGreaterThanOrEqual(first.reached);
  });

  test.each([
    [
      [
        [2, 777, 0],
        [3, 5, 0],
      ],
    ],
    ['nonsense'],
    [
      [
        [2, -1, 0],
        [3, 1e15, 0],
      ],
    ],
  ])('ignores a cache that says %j', async (saved) => {
    const store = { load: async () => saved, save: async () => undefined };
    const archive = await openCustomArchive(source, { ...context, store });
    expect(await startOf(archive, 3)).toBe(placed[2].offset);
    expect(archive.locator.map.problems).toEqual([]);
  });
});

test.each([
  ['read', { read: 3000, seek: 150 }],
  ['seek', { read: 500, seek: 1300 }],
])('the chooser settles on %s where that is faster', (faster, megabytesPerSecond) => {
  const chooser = new ReadOrSeekChooser();
  while (chooser.bytesCovered.read + chooser.bytesCovered.seek < 20_000 * MiB) {
    const { mode, span } = chooser.plan(16384);
    chooser.record(mode, 16384, span, span / megabytesPerSecond[mode] / 1000);
  }
  expect(chooser.bytesCovered[faster]).toBeGreaterThan(19_000 * MiB);
});
