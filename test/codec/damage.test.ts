import { constants, deflateRawSync, deflateSync, gzipSync, inflateRawSync, inflateSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { decoderFor } from '../../src/core/codec/factory.ts';
import { bytesOf, run, SINGLE, split, stream, TOOLKITS, WASM } from './harness.ts';
import { MIXED, noise, seeded, SHORT } from './samples.ts';

const SMALL = SINGLE.filter(({ plain }) => plain.length < 5000);
const CHECKED = SMALL.filter(({ codec }) => codec !== 'deflate');
const ZSTD_MAGIC = [0x28, 0xb5, 0x2f, 0xfd];

function flipped(stored: Buffer, bit: number) {
  const copy = Buffer.from(stored);
  copy[bit >> 3]! ^= 1 << (bit & 7);
  return copy;
}

describe.each(TOOLKITS)('$name', (toolkit) => {
  it.each(SMALL)(
    'reports $name cut at any byte, after what came before',
    async ({ codec, stored, plain }) => {
      for (let length = 1; length < stored.length; length++) {
        const cut = stored.subarray(0, length);
        const { output, code } = await run(decoderFor(toolkit, codec), [cut]);
        expect(code, `at ${length}`).toBe('truncated');
        const expected =
          codec === 'zlib'
            ? inflateSync(cut, { finishFlush: constants.Z_SYNC_FLUSH })
            : plain.subarray(0, output.length);
        expect(output.equals(expected), `at ${length}`).toBe(true);
      }
    },
  );

  it.each(['zlib', 'gzip', 'deflate'] as const)('reports %s of no bytes', async (codec) => {
    expect((await run(decoderFor(toolkit, codec), [])).code).toBe('truncated');
  });

  it('gives the start of an lz4 block that is cut', async () => {
    const { output } = await run(decoderFor(toolkit, 'lz4'), [stream('short.lz4').subarray(0, -30)]);
    expect(output.length).toBeGreaterThan(SHORT.length - 100);
  });

  it.each(CHECKED)(
    'reports a wrong checksum in $name after all the output',
    async ({ codec, stored, plain }) => {
      const { output, code } = await run(decoderFor(toolkit, codec), [
        flipped(stored, stored.length * 8 - 1),
      ]);
      expect(code).toBe('checksum');
      expect(output.equals(plain)).toBe(true);
    },
  );

  it.each(CHECKED)('still checks $name after a resume', async ({ codec, stored }) => {
    const decoder = decoderFor(toolkit, codec);
    let state;
    await run(decoder, [stored.subarray(0, -2)], () => (state = decoder.save()));
    expect((await run(decoderFor(toolkit, codec, state), [flipped(stored.subarray(-2), 9)])).code).toBe(
      'checksum',
    );
  });

  it.each(SMALL)('reports junk after $name after all the output', async ({ codec, stored, plain }) => {
    for (const inputs of [[bytesOf(stored, 'junk')], [stored, bytesOf('j')], [stored, bytesOf([0, 0, 1])]]) {
      const { output, code } = await run(decoderFor(toolkit, codec), inputs);
      expect(code).toBe('corrupt');
      expect(output.equals(plain)).toBe(true);
    }
  });

  it('gives all that precedes a bad deflate block', async () => {
    const start = deflateRawSync(MIXED, { finishFlush: constants.Z_SYNC_FLUSH });
    const { output, code } = await run(decoderFor(toolkit, 'deflate'), [bytesOf(start, [7], noise(500))]);
    expect(code).toBe('corrupt');
    expect(output.equals(MIXED)).toBe(true);
  });

  it.each(CHECKED)('lets no flipped bit in $name pass as other data', async ({ codec, stored, plain }) => {
    const random = seeded(5);
    for (let round = 0; round < 150; round++) {
      const bit = random(stored.length * 8);
      const { output, error } = await run(decoderFor(toolkit, codec), [flipped(stored, bit)]);
      expect(!!error || output.equals(plain), `bit ${bit}`).toBe(true);
    }
  });

  it.each(SINGLE.filter(({ plain }) => plain.length < 1e6))(
    'survives $name with bytes overwritten',
    async ({ codec, stored, plain }) => {
      const random = seeded(6);
      for (let round = 0; round < (toolkit === WASM ? 60 : 8); round++) {
        const copy = Buffer.from(stored);
        noise(1 + random(20), round).copy(copy, random(round % 2 ? copy.length : Math.min(copy.length, 120)));
        await run(decoderFor(toolkit, codec), split(copy, round, 20_000));
      }
      // Instances are reused, so this shows that no stray write has harmed one.
      expect((await run(decoderFor(toolkit, codec), [stored])).output.equals(plain)).toBe(true);
    },
  );

  it('refuses a zstd window above 128 MiB', async () => {
    expect((await run(decoderFor(toolkit, 'zstd'), [bytesOf(ZSTD_MAGIC, [0, 0x89, 1, 0, 0])])).code).toBe(
      'limit',
    );
  });

  it('refuses a zstd frame that is not the size it states', async () => {
    const frame = (size: number) => bytesOf(ZSTD_MAGIC, [0x20, size, 0x11, 0, 0], 'hi');
    expect((await run(decoderFor(toolkit, 'zstd'), [frame(2)])).code).toBeUndefined();
    expect((await run(decoderFor(toolkit, 'zstd'), [frame(3)])).code).toBe('corrupt');
  });

  it('refuses an lz4 match from before the start', async () => {
    const frame = (distance: number) =>
      bytesOf([
        4,
        0x22,
        0x4d,
        0x18,
        0x40,
        0x40,
        0xc0,
        6,
        0,
        0,
        0,
        0x10,
        97,
        distance,
        0,
        0x10,
        98,
        0,
        0,
        0,
        0,
      ]);
    expect((await run(decoderFor(toolkit, 'lz4'), [frame(1)])).output.toString()).toBe('aaaaab');
    for (const distance of [0, 2])
      expect((await run(decoderFor(toolkit, 'lz4'), [frame(distance)])).code).toBe('corrupt');
  });

  it('decodes a bomb only as far as it is read, in bounded pieces', async () => {
    const bombs = {
      zstd: bytesOf(ZSTD_MAGIC, [0, 0x58], Buffer.alloc(4 << 20, Buffer.from([2, 0, 0x10, 120]))),
      gzip: Buffer.concat(Array(2000).fill(gzipSync(Buffer.alloc(4 << 20)))),
    };
    for (const codec of ['zstd', 'gzip'] as const) {
      const decoder = decoderFor(toolkit, codec);
      let pieces = 0;
      for await (const piece of decoder.decode(bombs[codec])) {
        expect(piece.length).toBeLessThanOrEqual(1 << 20);
        if (++pieces === 20) break;
      }
      decoder.close();
      expect(pieces).toBe(20);
    }
  });

  it('gives nothing more once closed', async () => {
    const decoder = decoderFor(toolkit, 'zlib');
    const pieces = decoder.decode(deflateSync(MIXED))[Symbol.asyncIterator]();
    await pieces.next();
    decoder.close();
    await expect(pieces.next()).rejects.toMatchObject({ code: 'cancelled' });
  });
});

it('accepts just the deflate streams that zlib accepts', async () => {
  const stored = deflateRawSync(SHORT, { memLevel: 2 });
  for (let bit = 0; bit < stored.length * 8; bit += 3) {
    const copy = flipped(stored, bit);
    let expected;
    try {
      const { buffer, engine } = inflateRawSync(copy, { info: true }) as never as {
        buffer: Buffer;
        engine: { bytesWritten: number };
      };
      if (engine.bytesWritten === copy.length) expected = buffer.toString('latin1');
    } catch {
      expected = undefined;
    }
    const { output, error } = await run(decoderFor(WASM, 'deflate'), [copy]);
    expect(error ? undefined : output.toString('latin1'), `bit ${bit}`).toBe(expected);
  }
});
