import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32 as zlibCrc32, deflateSync, gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { decompress as unzstd } from 'fzstd';
import lz4js from 'lz4js';
import { describe, expect, it } from 'vitest';
import { countByte, crc32 } from '../../src/core/codec/byte-sums.ts';
import { decoderFor } from '../../src/core/codec/factory.ts';
import { sniffCodec } from '../../src/core/codec/sniff.ts';
import { bytesOf, CASES, run, skippable, split, stream, TOOLKITS, WASM } from './harness.ts';
import { MIXED, noise, SHORT } from './samples.ts';

const ROOT = join(import.meta.dirname, '../..');

describe.each(TOOLKITS)('$name', (toolkit) => {
  it.each(CASES)('decodes $name, however it is split', async ({ codec, stored, plain }) => {
    const small = stored.length < 5000 ? 1 : 300;
    for (const inputs of [[stored], split(stored, 1, small), split(stored, 2, 40 * small)]) {
      const { output, error } = await run(decoderFor(toolkit, codec), inputs);
      expect(error).toBeUndefined();
      expect(output.equals(plain)).toBe(true);
    }
  });

  it.each(CASES.filter(({ codec }) => codec !== 'zstd' || toolkit === WASM))(
    'resumes $name from every checkpoint',
    async ({ codec, stored, plain }) => {
      const inputs = split(stored, 3, plain.length < 5000 ? 12 : stored.length / 5);
      const decoder = decoderFor(toolkit, codec);
      const checkpoints: { index: number; position: number; state?: Uint8Array }[] = [];
      await run(decoder, inputs, (index, position) =>
        checkpoints.push({ index, position, state: decoder.save() }),
      );
      for (const { index, position, state } of checkpoints) {
        if (!state && codec === 'zstd' && position > 8 << 20) continue;
        const { output, error } = await run(decoderFor(toolkit, codec, state), inputs.slice(index));
        expect(error).toBeUndefined();
        expect(output.equals(plain.subarray(position))).toBe(true);
      }
    },
  );

  it.each([
    ['gzip', gunzipSync],
    ['lz4', lz4js.decompress],
    ['zstd', unzstd],
  ] as const)("decodes pg_dump's %s files", async (codec, reference) => {
    const folder = join(ROOT, `test/corpus/archives/pg18-dir-${codec}`);
    const files = readdirSync(folder).filter((name) => name.includes('.dat.'));
    expect(files.length).toBeGreaterThan(10);
    for (const stored of files.map((name) => readFileSync(join(folder, name)))) {
      const { output, error } = await run(decoderFor(toolkit, codec), split(stored, 4, 5000));
      expect(error).toBeUndefined();
      expect(output.equals(stored.length > 0 ? reference(stored) : stored)).toBe(true);
    }
  });

  it('inflates whatever zlib writes', async () => {
    const part = fc.oneof(
      fc.tuple(fc.nat(3000), fc.nat(), fc.integer({ min: 1, max: 256 })).map((args) => noise(...args)),
      fc.tuple(fc.nat(60_000), fc.nat(20_000)).map(([at, length]) => MIXED.subarray(at, at + length)),
    );
    const options = fc.record({
      level: fc.nat(9),
      strategy: fc.nat(4),
      memLevel: fc.integer({ min: 1, max: 9 }),
    });
    const property = fc.asyncProperty(fc.array(part), options, fc.nat(), async (parts, chosen, seed) => {
      const plain = Buffer.concat(parts);
      const { output, error } = await run(
        decoderFor(toolkit, 'zlib'),
        split(deflateSync(plain, chosen), seed, 3000),
      );
      expect(error).toBeUndefined();
      expect(output.equals(plain)).toBe(true);
    });
    await fc.assert(property, { seed: 1, numRuns: 60 });
  });

  it('unpacks what it packs', () => {
    for (const state of [
      MIXED,
      noise(70_000),
      ...Array.from({ length: 40 }, (_, length) => Buffer.alloc(length)),
    ]) {
      expect(state.equals(toolkit.unpack(toolkit.pack(state), state.length))).toBe(true);
    }
    expect(toolkit.pack(MIXED).length).toBeLessThan(MIXED.length / 4);
  });

  it('refuses the state of another codec', () => {
    expect(() => decoderFor(toolkit, 'lz4', decoderFor(toolkit, 'gzip').save())).toThrow(/another decoder/);
  });
});

it('falls back on the portable decoders without WebAssembly', () => {
  const dump = join(ROOT, 'test/corpus/archives/pg18-zstd.dump');
  const sql = (...flags: string[]) =>
    execFileSync(process.execPath, [...flags, join(ROOT, 'dist/cli.js'), 'sql', '--restrict-key=k', dump], {
      maxBuffer: 1e8,
      stdio: 'pipe',
    });
  expect(sql('--jitless').equals(sql())).toBe(true);
});

it('tells codecs by content', () => {
  for (const { codec, stored } of CASES.filter(({ stored }) => stored.length > 0)) {
    expect(sniffCodec(stored)).toBe(codec === 'zlib' || codec === 'deflate' ? 'none' : codec);
  }
  expect(sniffCodec(bytesOf(skippable(200), stream('short.lz4')).subarray(0, 20))).toBe('zstd');
  expect(sniffCodec(Buffer.alloc(0))).toBe('none');
});

it('counts bytes and takes CRCs at any length', () => {
  for (const length of [0, 1, 15, 63, 64, 65, 16_384, 16_385, 70_001]) {
    const bytes = MIXED.subarray(3, 3 + length);
    expect(countByte(bytes, 10)).toBe(bytes.filter((byte) => byte === 10).length);
    expect(countByte(Buffer.alloc(length, 200), 200)).toBe(length);
    expect(crc32(bytes, crc32(SHORT))).toBe(zlibCrc32(bytesOf(SHORT, bytes)));
  }
});
