import { concat } from '../base/bytes.ts';
import { uint32At } from './input.ts';

export type Algorithm = 'adler32' | 'crc32' | 'xxh32' | 'xxh64';

/** The inner loop of a checksum: mixes whole stripes into the running words. */
export type Mixer = (algorithm: Algorithm, words: number[], stripes: Uint8Array) => void;

/** A checksum under way. It is plain data, so that it can be saved. */
export interface Checksum {
  algorithm: Algorithm;
  /** Unsigned and of 32 bits. A lane of xxh64 is two of them, the low one first. */
  words: number[];
  /** Bytes that do not yet fill a stripe. */
  tail: number[];
  length: number;
}

export const PRIMES_32 = [0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f, 0x165667b1] as const;
const PRIMES_64 = [
  0x9e3779b185ebca87n,
  0xc2b2ae3d27d4eb4fn,
  0x165667b19e3779f9n,
  0x85ebca77c2b2ae63n,
  0x27d4eb2f165667c5n,
] as const;

const STRIPE = { adler32: 1, crc32: 1, xxh32: 16, xxh64: 32 };
const FIRST_WORDS = {
  adler32: [1],
  crc32: [0],
  xxh32: [PRIMES_32[0] + PRIMES_32[1], PRIMES_32[1], 0, -PRIMES_32[0]].map((word) => word >>> 0),
  xxh64: wordsOf([PRIMES_64[0] + PRIMES_64[1], PRIMES_64[1], 0n, -PRIMES_64[0]]),
};

export function startChecksum(algorithm: Algorithm): Checksum {
  return { algorithm, words: [...FIRST_WORDS[algorithm]], tail: [], length: 0 };
}

export function addToChecksum(sum: Checksum, bytes: Uint8Array, mix: Mixer): void {
  const waiting = sum.tail.length > 0 ? concat([Uint8Array.from(sum.tail), bytes]) : bytes;
  const whole = waiting.length - (waiting.length % STRIPE[sum.algorithm]);
  if (whole > 0) mix(sum.algorithm, sum.words, waiting.subarray(0, whole));
  sum.tail = [];
  for (let at = whole; at < waiting.length; at++) sum.tail.push(waiting[at]!);
  sum.length += bytes.length;
}

/** The low 32 bits, which is all that any of the formats stores. */
export function digest(sum: Checksum): number {
  if (sum.algorithm === 'xxh32') return digestXxh32(sum);
  return sum.algorithm === 'xxh64' ? digestXxh64(sum) : sum.words[0]!;
}

export function checksumOf(algorithm: Algorithm, bytes: Uint8Array, mix: Mixer): number {
  const sum = startChecksum(algorithm);
  addToChecksum(sum, bytes, mix);
  return digest(sum);
}

const LANE_ROTATIONS = [1, 7, 12, 18];

export function rotate32(value: number, bits: number): number {
  return (value << bits) | (value >>> (32 - bits));
}

function digestXxh32({ words, tail, length }: Checksum): number {
  const [p1, p2, p3, p4, p5] = PRIMES_32;
  const bytes = Uint8Array.from(tail);
  let hash = length < 16 ? p5 : words.reduce((sum, lane, at) => sum + rotate32(lane, LANE_ROTATIONS[at]!), 0);
  hash += length >>> 0;
  let at = 0;
  for (; at + 4 <= bytes.length; at += 4)
    hash = Math.imul(rotate32(hash + Math.imul(uint32At(bytes, at), p3), 17), p4);
  for (; at < bytes.length; at++) hash = Math.imul(rotate32(hash + Math.imul(bytes[at]!, p5), 11), p1);
  hash = Math.imul(hash ^ (hash >>> 15), p2);
  hash = Math.imul(hash ^ (hash >>> 13), p3);
  return (hash ^ (hash >>> 16)) >>> 0;
}

function wrap64(value: bigint): bigint {
  return BigInt.asUintN(64, value);
}

function rotate64(value: bigint, bits: bigint): bigint {
  return wrap64(value << bits) | (wrap64(value) >> (64n - bits));
}

export function round64(lane: bigint, word: bigint): bigint {
  return wrap64(rotate64(lane + word * PRIMES_64[1], 31n) * PRIMES_64[0]);
}

export function lanesOf(words: number[]): bigint[] {
  return [0, 2, 4, 6].map((at) => BigInt(words[at]!) | (BigInt(words[at + 1]!) << 32n));
}

export function wordsOf(lanes: bigint[]): number[] {
  return lanes.flatMap((lane) => [lane, lane >> 32n].map((half) => Number(BigInt.asUintN(32, half))));
}

function digestXxh64({ words, tail, length }: Checksum): number {
  const [p1, p2, p3, p4, p5] = PRIMES_64;
  let hash: bigint = p5;
  if (length >= 32) {
    const lanes = lanesOf(words);
    hash = lanes.reduce((sum, lane, at) => sum + rotate64(lane, BigInt(LANE_ROTATIONS[at]!)), 0n);
    for (const lane of lanes) hash = wrap64((hash ^ round64(0n, lane)) * p1 + p4);
  }
  hash += BigInt(length);
  const view = new DataView(Uint8Array.from(tail).buffer);
  let at = 0;
  for (; at + 8 <= tail.length; at += 8)
    hash = rotate64(hash ^ round64(0n, view.getBigUint64(at, true)), 27n) * p1 + p4;
  for (; at + 4 <= tail.length; at += 4)
    hash = rotate64(hash ^ (BigInt(view.getUint32(at, true)) * p1), 23n) * p2 + p3;
  for (; at < tail.length; at++) hash = rotate64(hash ^ (BigInt(tail[at]!) * p5), 11n) * p1;
  hash = wrap64(hash);
  hash = wrap64((hash ^ (hash >> 33n)) * p2);
  hash = wrap64((hash ^ (hash >> 29n)) * p3);
  return Number(BigInt.asUintN(32, hash ^ (hash >> 32n)));
}
