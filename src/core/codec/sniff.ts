import { toRaw } from '../base/bytes.ts';
import type { StreamCodec } from './decoder.ts';
import { uint32At } from './input.ts';

export const LZ4_MAGIC = 0x184d2204;
export const LZ4_LEGACY_MAGIC = 0x184c2102;
export const ZSTD_MAGIC = 0xfd2fb528;
/** Starts a frame that holds no data, in lz4 and zstd alike. Its lowest four bits may be anything. */
export const SKIPPABLE_MAGIC = 0x184d2a50;

/* eslint-disable no-control-regex -- magics are bytes */
/** The formats that only ever stand around a whole file. */
export const SIGNATURES = {
  xz: /^\xfd7zXZ\0/,
  bzip2: /^BZh[1-9]1AY&SY/,
  age: /^(age-encryption\.org\/|-----BEGIN AGE ENCRYPTED)/,
  gpg: /^(-----BEGIN PGP MESSAGE|[\x8c\xc3][^][\x04-\x06]|(\x84[^]|\x85[^]{2}|\xc1[^]{1,2})[\x03\x06])/,
};
/* eslint-enable no-control-regex */

export function sniffWrapper(bytes: Uint8Array): keyof typeof SIGNATURES | undefined {
  const start = toRaw(bytes, 0, 32);
  return (['xz', 'bzip2', 'age', 'gpg'] as const).find((kind) => SIGNATURES[kind].test(start));
}

/** Tells the codec of a file from its first bytes. Four are enough, unless skippable frames come first. */
export function sniffCodec(bytes: Uint8Array): StreamCodec {
  if (bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8) return 'gzip';
  let at = 0;
  while (at + 4 <= bytes.length) {
    const magic = uint32At(bytes, at);
    if (magic === LZ4_MAGIC || magic === LZ4_LEGACY_MAGIC) return 'lz4';
    if (magic === ZSTD_MAGIC) return 'zstd';
    if ((magic & ~0xf) !== SKIPPABLE_MAGIC) return 'none';
    at += 8 + (at + 8 <= bytes.length ? uint32At(bytes, at + 4) : 0);
  }
  // With only skippable frames in sight, zstd is the likelier: pzstd starts every file with one.
  return at > 0 ? 'zstd' : 'none';
}
