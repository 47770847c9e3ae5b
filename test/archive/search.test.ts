import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { openCustomArchive } from '../../src/core/archive/custom/custom-archive.ts';
import { MeteredSource } from '../../src/core/io/metered-source.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { context } from '../support/corpus.ts';
import { blockBytes, buildArchive, generatedArchive, noise, split } from '../support/synthetic.ts';

const KiB = 1024;
const MiB = 2 ** 20;
const NOISE = noise(8 * MiB, 7);
const TEXT = NOISE.map((byte) => 48 + (byte % 64));
const SEARCH_FIRST = { without: ['bisection'], shortWalk: 0 };

/** Chunks of about `size` bytes at first and `size * drift` at last. */
function chunksOf(bytes, { length, size, drift = 1, spread = 0.1 }) {
  const chunks = [];
  for (let at = 0; at < length; at += chunks.at(-1).length) {
    const jitter = 1 + spread * (NOISE[chunks.length] / 256 - 0.5);
    const next = Math.ceil(size * (1 + ((drift - 1) * at) / length) * jitter);
    chunks.push(bytes.subarray(at, at + Math.min(next, bytes === TEXT ? Infinity : 128 * KiB)));
  }
  return chunks;
}

const open = (source, options = SEARCH_FIRST) => openCustomArchive(source, context, options);
const startOf = (archive, id, certainty) =>
  archive.locator.start(archive.blockOf(archive.entry(id)), {}, certainty).catch(({ code }) => code);
const numbered = (blocks) => blocks.map((block, at) => ({ id: 100 + at, ...block }));

const shapes = fc.oneof(
  {
    weight: 3,
    arbitrary: fc
      .record({
        length: fc.integer({ min: 200 * KiB, max: 3 * MiB }),
        size: fc.constantFrom(90, 250, 260, 4096, 40_000, 128 * KiB, 400_000),
        drift: fc.constantFrom(1, 1, 0.7, 1.5),
        spread: fc.constantFrom(0, 0.1, 1),
      })
      .map((shape) => [shape]),
  },
  fc.constant([{ length: 0 }]),
  fc.integer({ min: 1, max: 200 }).map((count) => Array(count).fill({ length: 60, size: 30 })),
);

/** Blocks with the ids of the real ones, as in an earlier dump of the same database, cut anywhere. */
function imitationOf(count, chunkSize, cut) {
  const blocks = Array.from({ length: count }, () => ({ chunks: split(TEXT.subarray(0, 9000), chunkSize) }));
  const bytes = Buffer.concat(numbered(blocks).slice(-60).map(blockBytes));
  return Buffer.concat([Buffer.alloc(5), bytes.subarray(0, bytes.length - cut)]);
}

const archives = fc
  .record({
    codec: fc.constantFrom('none', 'gzip', 'lz4', 'zstd'),
    tables: fc.array(shapes, { minLength: 2, maxLength: 7 }).map((groups) => groups.flat()),
    imitation: fc.option(fc.tuple(fc.constantFrom(50, 4096), fc.nat(6000))),
    objectChunk: fc.constantFrom(4096, 16 * KiB, 128 * KiB),
  })
  .map(({ codec, tables, imitation, objectChunk }) => {
    const blocks = tables.map((shape) => ({ chunks: chunksOf(codec === 'none' ? TEXT : NOISE, shape) }));
    if (imitation) {
      const bytes = Buffer.alloc(2 * MiB, imitationOf(tables.length, ...imitation));
      const chunks = split(bytes, objectChunk);
      // What does not compress is stored as it is.
      if (codec !== 'none') blocks.splice(1, 0, { chunks });
      blocks.push({ objects: [chunks, [], chunks.slice(0, 3)] }, { objects: [chunks.slice(1)] });
    }
    return {
      ...buildArchive(numbered(blocks), { codec }),
      toString: () => JSON.stringify({ codec, tables, imitation, objectChunk }),
    };
  });
const share = fc.integer({ min: 0, max: 999 }).map((thousandths) => thousandths / 1000);
const picks = fc.array(share, { minLength: 3, maxLength: 3 });
const pick = (items, share) => items[Math.floor(share * items.length)];

test('the search gives the starts of the full walk, and is taken in by no imitation', async () => {
  let searched = 0;
  await fc.assert(
    fc.asyncProperty(archives, picks, async ({ bytes, placed }, asked) => {
      const archive = await open(memorySource(bytes));
      for (const { id, offset } of asked.map((share) => pick(placed, share)))
        expect(await startOf(archive, id)).toBe(offset);
      const { blocks, searchMisleads } = archive.locator.map;
      expect(
        blocks.filter(({ start, index }) => start !== undefined && start !== placed[index].offset),
      ).toEqual([]);
      expect(searchMisleads).toBe(false);
      searched += Number(blocks.some(({ provisional }) => provisional));
      for (const { id, offset, end } of placed)
        expect(await archive.extent(archive.entry(id), {}, true)).toEqual({ offset, length: end - offset });
    }),
    { seed: 14, numRuns: Number(process.env.RUNS ?? 80), endOnFailure: true },
  );
  expect(searched).toBeGreaterThan(20);
});

test('in a file that is cut or overwritten, the search finds what the walk finds, and nothing false', async () => {
  await fc.assert(
    fc.asyncProperty(archives, picks, share, fc.boolean(), async ({ bytes, placed }, asked, where, isCut) => {
      const at = Math.floor(placed[0].offset + where * (bytes.length - placed[0].offset));
      const file = isCut
        ? bytes.subarray(0, at)
        : Buffer.from(bytes).fill(0xee, at, Math.min(at + 50_000, bytes.length));
      const [searching, walking] = [await open(memorySource(file)), await open(memorySource(file))];
      for (const { id, offset } of asked.map((share) => pick(placed, share))) {
        const [found, walked] = [await startOf(searching, id), await startOf(walking, id, 'proved')];
        // Past damage the search may find more.
        expect([walked, offset]).toContain(found);
        if (walked === offset) expect(found).toBe(offset);
      }
    }),
    { seed: 15, numRuns: Number(process.env.RUNS ?? 80), endOnFailure: true },
  );
});

describe('archives with the same ids in one file', () => {
  const archiveOf = (megabytes) =>
    buildArchive(
      numbered(
        [...megabytes, 0].map((size, at) => ({
          chunks: chunksOf(TEXT, { length: size * MiB, size: 200 + 90 * at }),
        })),
      ),
      { codec: 'none' },
    );
  async function read(source, id) {
    const notices = [];
    const archive = await open(source, {});
    const data = await archive.data(archive.entry(id), { onNotice: ({ code }) => notices.push(code) });
    return { start: data.place.offset - 6, notices };
  }

  test.each([
    [[[7], [7.7]]],
    [[[0.1], [7]]],
    [[[6], [7], [5]]],
    [
      [
        [3, 4, 2],
        [4, 5, 2],
      ],
    ],
  ])('give the blocks of the first, with tables of %j MiB', async (sizes) => {
    const parts = sizes.map(archiveOf);
    const source = memorySource(Buffer.concat(parts.map(({ bytes }) => bytes)));
    for (const { id, offset } of parts[0].placed)
      expect(await read(source, id)).toEqual({ start: offset, notices: [] });
  });

  /** Rows of one length in each table. */
  const huge = (...tables) => {
    const parts = tables.map(([chunkSize, gigabytes]) => ({
      chunkSize,
      fullChunks: Math.floor((gigabytes * 1e9) / chunkSize),
      lastChunk: 5,
    }));
    return generatedArchive(numbered([...parts, { fullChunks: 0, lastChunk: 5 }]), { codec: 'none' });
  };
  const appended = (first, second) => ({
    ...first,
    size: first.size + second.size,
    async read(into, offset) {
      const count = offset < first.size ? await first.read(into, offset) : 0;
      return count + (await second.read(into.subarray(count), Math.max(0, offset - first.size)));
    },
  });

  test('get a notice where they are too large to walk', async () => {
    const file = appended(huge([200, 4], [90, 3]).source, huge([200, 5], [90, 3]).source);
    expect((await read(file, 102)).notices).toEqual(['found-by-search']);
  });

  test('are not suspected in a file whose tables do not repeat', async () => {
    const { source, placed } = huge([200, 4], [90, 3], [500, 1], [60, 2]);
    const metered = new MeteredSource(source);
    expect(await read(metered, 102)).toEqual({ start: placed[2].offset, notices: [] });
    expect(metered.reads).toBeLessThan(60);
  });
});

test('tables that look alike are hopped over, and the file is not read through', async () => {
  const chunks = chunksOf(NOISE, { length: 8 * MiB, size: 100_000 });
  const tables = [1, 2, 3, 4, 5].map(() => ({ chunks: Array(4).fill(chunks).flat() }));
  const { bytes, placed } = buildArchive(numbered(tables), { codec: 'lz4' });
  const archive = await open(memorySource(bytes), { mode: 'seek' });
  expect(await startOf(archive, 102)).toBe(placed[2].offset);
  expect(archive.locator.source.bytesRead).toBeLessThan(bytes.length / 4);
});

test('over a network, bisection reads several probes at once', async () => {
  const tables = [60_000, 20_000, 0].map((fullChunks) => ({ fullChunks, lastChunk: 5 }));
  const { source, placed } = generatedArchive(numbered(tables));
  let [waiting, roundTrips] = [0, 0];
  const archive = await open(
    {
      ...source,
      isRemote: true,
      async read(into, offset) {
        if (waiting++ === 0) roundTrips++;
        await new Promise(setImmediate);
        waiting--;
        return source.read(into, offset);
      },
    },
    {},
  );
  expect(await startOf(archive, 102)).toBe(placed[2].offset);
  expect(archive.blockOf(archive.entry(102))).toMatchObject({ method: 'bisection', provisional: false });
  expect(roundTrips).toBeLessThan(42);
});
