import lz4 from 'lz4js';
import { pipeline } from 'node:stream';
import zlib from 'node:zlib';
import { concat, KiB, MiB } from '../core/base/bytes.ts';
import type { Compression } from '../core/base/results.ts';
import { prefetch, type ByteStream } from '../core/base/streams.ts';

/** A frame of independent 64 KiB blocks, with the checksum of that description. */
const LZ4_HEADER = Uint8Array.of(0x04, 0x22, 0x4d, 0x18, 0x60, 0x40, 0x82);
/** lz4js can start a match in the last 12 bytes of a block, which liblz4 refuses in a block that fills its buffer. */
const LZ4_BLOCK = 64 * KiB - 64;
const LZ4_STORED = 0x80000000;
/** A frame with a 128 KiB window. */
const ZSTD_HEADER = Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38);
const ZSTD_BLOCK = 128 * KiB;
const ZSTD_LAST_BLOCK = Uint8Array.of(1, 0, 0);

/** Compresses as a custom archive does. A repair needs it for what it cannot copy. */
export function encode(compression: Compression, raw: ByteStream): ByteStream {
  if (compression === 'none') return raw;
  if (compression === 'lz4') return lz4Frame(raw);
  if (compression === 'zstd' && !('createZstdCompress' in zlib)) return storedZstdFrame(raw);
  const compressor =
    compression === 'gzip' ? zlib.createDeflate({ chunkSize: 128 * KiB }) : zlib.createZstdCompress();
  // A failure on either side is raised to the reader of the result.
  return pipeline(raw, compressor, () => undefined);
}

/** For data that is all new, where the default level would take most of the time and save little. */
export function deflateQuickly(raw: ByteStream): ByteStream {
  return pipeline(prefetch(raw), zlib.createDeflate({ level: 1, chunkSize: MiB }), () => undefined);
}

async function* blocksOf(raw: ByteStream, size: number): ByteStream {
  for await (const piece of raw)
    for (let at = 0; at < piece.length; at += size) yield piece.subarray(at, at + size);
}

function littleEndian(value: number, length: number): Uint8Array {
  return Uint8Array.from({ length }, (_, byte) => value >>> (8 * byte));
}

async function* lz4Frame(raw: ByteStream): ByteStream {
  const hashes = new Uint32Array(1 << 16);
  yield LZ4_HEADER;
  for await (const block of blocksOf(raw, LZ4_BLOCK)) {
    const packed = new Uint8Array(lz4.compressBound(block.length));
    const length = lz4.compressBlock(block, packed, 0, block.length, hashes.fill(0));
    const shrank = length > 0 && length < block.length;
    yield concat([
      littleEndian(shrank ? length : block.length + LZ4_STORED, 4),
      shrank ? packed.subarray(0, length) : block,
    ]);
  }
  yield littleEndian(0, 4);
}

/** Node has no zstd before 22.15. Raw blocks make a valid frame that is just not smaller. */
async function* storedZstdFrame(raw: ByteStream): ByteStream {
  yield ZSTD_HEADER;
  for await (const block of blocksOf(raw, ZSTD_BLOCK))
    yield concat([littleEndian(block.length << 3, 3), block]);
  yield ZSTD_LAST_BLOCK;
}
