import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { constants, crc32, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { DumpError } from '../../src/core/base/errors.ts';
import type { Decoder, StreamCodec } from '../../src/core/codec/decoder.ts';
import { portableToolkit } from '../../src/core/codec/portable/toolkit.ts';
import { wasmToolkit } from '../../src/core/codec/wasm/toolkit.ts';
import { MIXED, noise, seeded, SHORT } from './samples.ts';
import { RECIPES } from './streams/recipes.ts';

export const WASM = wasmToolkit()!;
export const TOOLKITS = [WASM, portableToolkit];

export const bytesOf = (...parts: (Uint8Array | number[] | string)[]) =>
  Buffer.concat(parts.map((part) => Buffer.from(part as Uint8Array)));
export const stream = (file: string) => readFileSync(join(import.meta.dirname, 'streams', file));
export const skippable = (length: number) =>
  bytesOf([0x5a, 0x2a, 0x4d, 0x18, length, 0, 0, 0], noise(length));

function gzipWithEveryField(plain: Buffer) {
  const header = bytesOf([0x1f, 0x8b, 8, 0x1e, 0, 0, 0, 0, 0, 3], [3, 0], 'a\0c', 'name\0', 'comment\0');
  const sum = crc32(header);
  return bytesOf(header, [sum & 0xff, (sum >> 8) & 0xff], gzipSync(plain).subarray(10));
}

export interface Case {
  name: string;
  codec: StreamCodec;
  stored: Buffer;
  plain: Buffer;
}

const make = (name: string, codec: StreamCodec, stored: Buffer, plain: Buffer): Case => ({
  name,
  codec,
  stored,
  plain,
});
const NOTHING = Buffer.alloc(0);

/** Each is one frame, so it is damaged wherever it is cut. */
export const SINGLE = [
  make('zlib', 'zlib', deflateSync(MIXED), MIXED),
  make('zlib, short', 'zlib', deflateSync(SHORT), SHORT),
  make('zlib, empty', 'zlib', deflateSync(NOTHING), NOTHING),
  make('zlib, stored', 'zlib', deflateSync(MIXED, { level: 0 }), MIXED),
  make('zlib, stored and short', 'zlib', deflateSync(SHORT, { level: 0 }), SHORT),
  make('zlib, fixed codes', 'zlib', deflateSync(SHORT, { strategy: constants.Z_FIXED }), SHORT),
  make('zlib, small blocks', 'zlib', deflateSync(SHORT, { memLevel: 1 }), SHORT),
  make('zlib, no matches', 'zlib', deflateSync(MIXED, { strategy: constants.Z_HUFFMAN_ONLY }), MIXED),
  make('gzip', 'gzip', gzipSync(MIXED, { level: 9 }), MIXED),
  make('gzip, every header field', 'gzip', gzipWithEveryField(SHORT), SHORT),
  make('deflate', 'deflate', deflateRawSync(SHORT), SHORT),
  ...RECIPES.map(({ file, plain }) =>
    make(file, file.endsWith('.lz4') ? 'lz4' : 'zstd', stream(file), plain),
  ),
];

const THRICE = bytesOf(SHORT, SHORT, SHORT);

export const CASES = [
  ...SINGLE,
  make('none', 'none', MIXED, MIXED),
  make('lz4, no bytes', 'lz4', NOTHING, NOTHING),
  make('zstd, no bytes', 'zstd', NOTHING, NOTHING),
  make(
    'gzip, members and padding',
    'gzip',
    bytesOf(gzipSync(SHORT), gzipSync(''), gzipWithEveryField(SHORT), gzipSync(SHORT), [0, 0, 0]),
    THRICE,
  ),
  ...(['lz4', 'zstd'] as const).map((codec) => {
    const frame = stream(codec === 'lz4' ? 'short.lz4' : 'short.zst');
    return make(
      `${codec}, several frames`,
      codec,
      bytesOf(skippable(9), frame, frame, skippable(0), frame, skippable(3)),
      THRICE,
    );
  }),
  make(
    'lz4, a frame after a legacy one',
    'lz4',
    bytesOf([2, 0x21, 0x4c, 0x18, 3, 0, 0, 0, 0x20], 'hi', stream('short.lz4')),
    bytesOf('hi', SHORT),
  ),
];

export function split(bytes: Buffer, seed: number, longest: number): Buffer[] {
  const random = seeded(seed);
  const parts = [];
  for (let at = 0; at < bytes.length;) parts.push(bytes.subarray(at, (at += 1 + random(longest))));
  return parts;
}

/** Gives the output and the coded error, if any. Any other error fails the test. */
export async function run(
  decoder: Decoder,
  inputs: Uint8Array[],
  beforeInput?: (index: number, position: number) => void,
) {
  const pieces = [];
  let position = 0;
  let error;
  try {
    for (const [index, input] of [...inputs, undefined].entries()) {
      beforeInput?.(index, position);
      for await (const piece of input ? decoder.decode(input) : decoder.finish()) {
        pieces.push(piece);
        position += piece.length;
      }
    }
  } catch (thrown) {
    if (!(thrown instanceof DumpError)) throw thrown;
    error = thrown;
  } finally {
    decoder.close();
  }
  return { output: Buffer.concat(pieces), error, code: error?.code };
}
