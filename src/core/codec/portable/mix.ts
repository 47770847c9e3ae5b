import { lanesOf, PRIMES_32, rotate32, round64, wordsOf, type Algorithm, type Mixer } from '../checksum.ts';
import { uint32At } from '../input.ts';

const ADLER_MODULUS = 65521;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

const MIXERS: Record<Algorithm, (words: number[], bytes: Uint8Array) => number[]> = {
  adler32([word = 0], bytes) {
    let low = word & 0xffff;
    let high = word >>> 16;
    for (let at = 0; at < bytes.length; at++) {
      low = (low + bytes[at]!) % ADLER_MODULUS;
      high = (high + low) % ADLER_MODULUS;
    }
    return [high * 0x10000 + low];
  },

  crc32([word = 0], bytes) {
    let crc = ~word;
    for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]!) & 0xff]! ^ (crc >>> 8);
    return [~crc >>> 0];
  },

  xxh32: (words, bytes) =>
    words.map((lane, index) => {
      for (let at = index * 4; at < bytes.length; at += 16) {
        lane = Math.imul(rotate32(lane + Math.imul(uint32At(bytes, at), PRIMES_32[1]), 13), PRIMES_32[0]);
      }
      return lane >>> 0;
    }),

  xxh64(words, bytes) {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const lanes = lanesOf(words).map((lane, index) => {
      for (let at = index * 8; at < bytes.length; at += 32) lane = round64(lane, view.getBigUint64(at, true));
      return lane;
    });
    return wordsOf(lanes);
  },
};

export const mix: Mixer = (algorithm, words, stripes) => {
  Object.assign(words, MIXERS[algorithm](words, stripes));
};
