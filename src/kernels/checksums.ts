// Each function mixes the bytes from `at` to `end` into the running words at `state`.

const ADLER_MODULUS: u32 = 65521;
/** The most bytes, in whole vectors, that cannot overflow the sums. */
const ADLER_RUN: usize = 5552;

function sumOfLanes(lanes: v128): u32 {
  const low = i32x4.extract_lane(lanes, 0) + i32x4.extract_lane(lanes, 1);
  return low + i32x4.extract_lane(lanes, 2) + i32x4.extract_lane(lanes, 3);
}

export function adler32(state: usize, at: usize, end: usize): void {
  let low = u32(load<u16>(state));
  let high = u32(load<u16>(state, 2));
  const evenWeights = i16x8(16, 14, 12, 10, 8, 6, 4, 2);
  const oddWeights = i16x8(15, 13, 11, 9, 7, 5, 3, 1);
  const lowBytes = i16x8.splat(0xff);
  const ones = i16x8.splat(1);
  while (at < end) {
    const runEnd = min(end, at + ADLER_RUN);
    let sums = i32x4.splat(0);
    let earlierSums = sums;
    let weighted = sums;
    high += low * u32((runEnd - at) & ~15);
    for (; at + 16 <= runEnd; at += 16) {
      const bytes = v128.load(at);
      const even = v128.and(bytes, lowBytes);
      const odd = i16x8.shr_u(bytes, 8);
      earlierSums = i32x4.add(earlierSums, sums);
      sums = i32x4.add(sums, i32x4.dot_i16x8_s(i16x8.add(even, odd), ones));
      const products = i32x4.add(i32x4.dot_i16x8_s(even, evenWeights), i32x4.dot_i16x8_s(odd, oddWeights));
      weighted = i32x4.add(weighted, products);
    }
    low += sumOfLanes(sums);
    high += sumOfLanes(earlierSums) * 16 + sumOfLanes(weighted);
    for (; at < runEnd; at++) {
      low += load<u8>(at);
      high += low;
    }
    low %= ADLER_MODULUS;
    high %= ADLER_MODULUS;
  }
  store<u32>(state, low | (high << 16));
}

/** Table N holds the CRC of each byte followed by N zeros. */
const CRC_TABLES = memory.data(16 * 1024, 16);

function crcStep(crc: u32): u32 {
  return load<u32>((crc & 0xff) << 2, CRC_TABLES) ^ (crc >> 8);
}

function fillCrcTables(): void {
  for (let byte: u32 = 0; byte < 256; byte++) {
    let crc = byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
    store<u32>(byte << 2, crc, CRC_TABLES);
  }
  for (let at: usize = 0; at < 15 * 1024; at += 4) {
    store<u32>(at + 1024, crcStep(load<u32>(at, CRC_TABLES)), CRC_TABLES);
  }
}

function crcOfWord(word: u32, tables: usize): u32 {
  return (
    load<u32>(tables + ((word & 0xff) << 2), 3072) ^
    load<u32>(tables + ((word >> 6) & 0x3fc), 2048) ^
    load<u32>(tables + ((word >> 14) & 0x3fc), 1024) ^
    load<u32>(tables + ((word >> 24) << 2))
  );
}

export function crc32(state: usize, at: usize, end: usize): void {
  if (!load<u32>(CRC_TABLES, 4)) fillCrcTables();
  let crc = ~load<u32>(state);
  for (; at + 16 <= end; at += 16) {
    crc =
      inline.always(crcOfWord(load<u32>(at, 12), CRC_TABLES)) ^
      inline.always(crcOfWord(load<u32>(at, 8), CRC_TABLES + 4096)) ^
      inline.always(crcOfWord(load<u32>(at, 4), CRC_TABLES + 8192)) ^
      inline.always(crcOfWord(load<u32>(at) ^ crc, CRC_TABLES + 12288));
  }
  for (; at < end; at++) crc = crcStep(crc ^ load<u8>(at));
  store<u32>(state, ~crc);
}

function round32(lane: u32, word: u32): u32 {
  return rotl<u32>(lane + word * 0x85ebca77, 13) * 0x9e3779b1;
}

/** Takes whole stripes of 16 bytes. */
export function xxh32(state: usize, at: usize, end: usize): void {
  let a = load<u32>(state);
  let b = load<u32>(state, 4);
  let c = load<u32>(state, 8);
  let d = load<u32>(state, 12);
  for (; at < end; at += 16) {
    a = round32(a, load<u32>(at));
    b = round32(b, load<u32>(at, 4));
    c = round32(c, load<u32>(at, 8));
    d = round32(d, load<u32>(at, 12));
  }
  store<u32>(state, a);
  store<u32>(state, b, 4);
  store<u32>(state, c, 8);
  store<u32>(state, d, 12);
}

const PRIME64_1: u64 = (u64(0x9e3779b1) << 32) | 0x85ebca87;
const PRIME64_2: u64 = (u64(0xc2b2ae3d) << 32) | 0x27d4eb4f;

function round64(lane: u64, word: u64): u64 {
  return rotl<u64>(lane + word * PRIME64_2, 31) * PRIME64_1;
}

/** Takes whole stripes of 32 bytes. */
export function xxh64(state: usize, at: usize, end: usize): void {
  let a = load<u64>(state);
  let b = load<u64>(state, 8);
  let c = load<u64>(state, 16);
  let d = load<u64>(state, 24);
  for (; at < end; at += 32) {
    a = round64(a, load<u64>(at));
    b = round64(b, load<u64>(at, 8));
    c = round64(c, load<u64>(at, 16));
    d = round64(d, load<u64>(at, 24));
  }
  store<u64>(state, a);
  store<u64>(state, b, 8);
  store<u64>(state, c, 16);
  store<u64>(state, d, 24);
}
