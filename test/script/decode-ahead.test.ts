import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { openCustomArchive } from '../../src/core/archive/custom/custom-archive.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { writeScript } from '../../src/core/script/script.ts';
import { context } from '../support/corpus.ts';
import { buildArchive, noise, split } from '../support/synthetic.ts';

const MiB = 2 ** 20;
const TEXT = noise(MiB, 3).map((byte, at) => (at % 64 === 63 ? 10 : 97 + (byte % 26)));
const rowsOf = (id, repeated) =>
  Buffer.concat([
    Buffer.from(`${id}\n`),
    TEXT,
    Buffer.alloc(repeated * MiB, 'row\n'),
    Buffer.from('\\.\n\n\n'),
  ]);
const { bytes, placed } = buildArchive(
  [1, 50, 1, 1, 1].map((size, at) => ({
    id: at + 1,
    chunks: split(deflateSync(rowsOf(at + 1, size), { level: 1 }), 4096),
  })),
);

/** Writes a script, and watches the decoders that work ahead of it. */
async function write(file, workers, options = {}, stopsAfter = Infinity) {
  const seen = { ahead: 0, open: 0, decoded: 0, written: 0, mostWaiting: 0, error: undefined };
  async function createDecoder(codec, { inBackground } = {}) {
    const decoder = await context.createDecoder(codec);
    if (!inBackground) return decoder;
    seen.ahead++;
    seen.open++;
    return {
      async *decode(input) {
        for await (const piece of decoder.decode(input)) {
          seen.decoded += piece.length;
          seen.mostWaiting = Math.max(seen.mostWaiting, seen.decoded - seen.written);
          yield piece;
        }
      },
      finish: () => decoder.finish(),
      close: () => void (seen.open--, decoder.close()),
    };
  }
  const threads = async () => Array(workers).fill({});
  const archive = await openCustomArchive(memorySource(file), { ...context, createDecoder, threads });
  const hash = createHash('sha256');
  try {
    for await (const piece of writeScript(archive, { restrictKey: 'key', ...options })) {
      hash.update(piece);
      if ((seen.written += piece.length) > stopsAfter) break;
      // A slow reader gives the decoders time to get ahead.
      await new Promise((resolve) => setTimeout(resolve, 2));
    }
  } catch (error) {
    seen.error = error.describe();
  }
  return { ...seen, hash: hash.digest('hex') };
}

test('spare workers decode the next tables, within the budget, and the script is the same', async () => {
  const [alone, helped] = [await write(bytes, 1), await write(bytes, 7)];
  expect(alone).toMatchObject({ ahead: 0, error: undefined });
  expect(helped).toMatchObject({ ahead: 4, open: 0, hash: alone.hash });
  expect(helped.mostWaiting).toBeLessThan(30 * MiB);
});

test.each([{}, { salvage: true }])('damage in a later table comes in its turn, with %j', async (options) => {
  const changed = Buffer.from(bytes).fill(0xee, placed[0].end + 400_000, placed[0].end + 400_100);
  for (const file of [changed, bytes.subarray(0, placed[1].offset + 600_000)]) {
    const { error } = await write(file, 1, options);
    expect(error === undefined).toBe(!!options.salvage);
    expect(await write(file, 3, options)).toMatchObject({ error, open: 0 });
  }
});

test('tables that are left out are not decoded, and a reader that leaves ends the others', async () => {
  expect((await write(bytes, 3, { tables: ['t1', 't3', 't4'] })).ahead).toBe(1);
  expect(await write(bytes, 3, {}, 3 * MiB)).toMatchObject({ open: 0 });
});
