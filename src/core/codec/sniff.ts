import type { StreamCodec } from './decoder.ts';

export const LZ4_MAGIC = 0x184d2204;
export const LZ4_LEGACY_MAGIC = 0x184c2102;
export const ZSTD_MAGIC = 0xfd2fb528;

/** lz4 and zstd share these sixteen magic numbers for frames that hold no data. */
export function isSkippableMagic(magic: number): boolean {
  return magic >>> 4 === 0x184d2a5;
}

/** Tells the codec of a file from its first bytes. Four are enough, unless skippable frames come first. */
export function sniffCodec(bytes: Uint8Array): StreamCodec {
  if (bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8) return 'gzip';
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let at = 0;
  while (at + 4 <= bytes.length) {
    const magic = view.getUint32(at, true);
    if (magic === LZ4_MAGIC || magic === LZ4_LEGACY_MAGIC) return 'lz4';
    if (magic === ZSTD_MAGIC) return 'zstd';
    if (!isSkippableMagic(magic)) return 'none';
    at += 8 + (at + 8 <= bytes.length ? view.getUint32(at + 4, true) : 0);
  }
  // With only skippable frames in sight, zstd is the likelier: pzstd starts every file with one.
  return at > 0 ? 'zstd' : 'none';
}
