// The Huffman codes of deflate (RFC 1951), in two forms. The canonical form decodes anything, a bit at a
// time. The lookup tables hold only what is common, and 0 for the rest.

import { bitsAt } from './bits';

export const END_OF_BLOCK: u32 = 256;
export const LITERAL_SYMBOLS: u32 = 286;
export const DISTANCE_SYMBOLS: u32 = 30;
export const NO_SYMBOL: u32 = 0xffff;
export const MIN_MATCH: u32 = 3;
const MAX_CODE: u32 = 15;

// A canonical code: how many codes have each length, then the symbols in the order of their codes.
const SYMBOLS: usize = 32;
export const LITERAL_CODE = memory.data(32 + 288 * 2, 2);
export const DISTANCE_CODE = memory.data(32 + 32 * 2, 2);
export const HEADER_CODE = memory.data(32 + 19 * 2, 2);
const NEXT_SLOTS = memory.data(32, 2);

function countOf(code: usize, length: u32): u32 {
  return load<u16>(code + length * 2);
}

/** False if the lengths claim too many codes, or leave some unused where zlib would not allow it. */
export function buildCode(code: usize, lengths: usize, symbols: u32): bool {
  memory.fill(code, 0, SYMBOLS);
  for (let symbol: u32 = 0; symbol < symbols; symbol++) {
    const length = u32(load<u8>(lengths + symbol));
    store<u16>(code + length * 2, countOf(code, length) + 1);
  }
  let unused = 1;
  let used: u32 = 0;
  for (let length: u32 = 1; length <= MAX_CODE; length++) {
    store<u16>(length * 2, used, NEXT_SLOTS);
    used += countOf(code, length);
    unused = unused * 2 - countOf(code, length);
    if (unused < 0) return false;
  }
  for (let symbol: u32 = 0; symbol < symbols; symbol++) {
    const length = u32(load<u8>(lengths + symbol));
    if (!length) continue;
    const slot = u32(load<u16>(length * 2, NEXT_SLOTS));
    store<u16>(length * 2, slot + 1, NEXT_SLOTS);
    store<u16>(code + slot * 2, symbol, SYMBOLS);
  }
  return unused == 0 || (code != HEADER_CODE && used == countOf(code, 1));
}

/** Gives the symbol at `position` in the low half, and the length of its code in the high half. */
export function symbolAt(code: usize, position: u32): u32 {
  let bits = u32(bitsAt(position));
  let rank: u32 = 0;
  let slot: u32 = 0;
  for (let length: u32 = 1; length <= MAX_CODE; length++) {
    rank = (rank << 1) | (bits & 1);
    bits >>= 1;
    const count = countOf(code, length);
    if (rank < count) return (length << 16) | load<u16>(code + (slot + rank) * 2, SYMBOLS);
    rank -= count;
    slot += count;
  }
  return (MAX_CODE << 16) | NO_SYMBOL;
}

export function lengthExtraBits(symbol: u32): u32 {
  return symbol < 265 || symbol == 285 ? 0 : (symbol - 261) >> 2;
}

export function lengthBase(symbol: u32): u32 {
  if (symbol == 285) return 258;
  return MIN_MATCH + (symbol < 265 ? symbol - 257 : (4 + ((symbol - 261) & 3)) << lengthExtraBits(symbol));
}

export function distanceExtraBits(symbol: u32): u32 {
  return symbol < 4 ? 0 : (symbol >> 1) - 1;
}

export function distanceBase(symbol: u32): u32 {
  return 1 + (symbol < 4 ? symbol : (2 + (symbol & 1)) << distanceExtraBits(symbol));
}

// The bytes of a table entry, from the lowest:
//   literals  bits to drop | first literal  | second literal   | how many literals
//   length    bits to drop | bits of code   | base - MIN_MATCH | 0
//   distance  bits to drop | bits of code   | base (two bytes)
export const LITERAL_BITS: u32 = 11;
export const DISTANCE_BITS: u32 = 9;
export const ONE_LITERAL: u32 = 1 << 24;
export const LITERAL_TABLE = memory.data(4 << LITERAL_BITS, 64);
export const DISTANCE_TABLE = memory.data(4 << DISTANCE_BITS, 64);

function entryOf(code: usize, symbol: u32, length: u32): u32 {
  const lengths = length | (length << 8);
  if (code == DISTANCE_CODE) {
    if (symbol >= DISTANCE_SYMBOLS) return 0;
    return lengths + distanceExtraBits(symbol) + (distanceBase(symbol) << 16);
  }
  if (symbol < END_OF_BLOCK) return ONE_LITERAL | (symbol << 8) | length;
  if (symbol == END_OF_BLOCK || symbol >= LITERAL_SYMBOLS) return 0;
  return lengths + lengthExtraBits(symbol) + ((lengthBase(symbol) - MIN_MATCH) << 16);
}

function fillTable(table: usize, tableBits: u32, code: usize): void {
  store<u32>(table, 0);
  let reversed: u32 = 0;
  let slot: u32 = 0;
  for (let length: u32 = 1; length <= tableBits; length++) {
    // Shorter codes hold for both values of the new bit.
    memory.copy(table + (2 << length), table, 2 << length);
    for (let left = countOf(code, length); left > 0; left--) {
      store<u32>(table + reversed * 4, entryOf(code, load<u16>(code + slot++ * 2, SYMBOLS), length));
      // Adds one to a code whose bits are in reverse order.
      const carry = u32(0x80000000) >> clz(reversed ^ ((1 << length) - 1));
      reversed = (reversed & (carry - 1)) | carry;
    }
  }
}

/** Lets one lookup give two literals where both codes fit. */
function pairLiterals(): void {
  for (let index = (1 << LITERAL_BITS) - 1; index >= 0; index--) {
    const first = load<u32>(index << 2, LITERAL_TABLE);
    const second = load<u32>((index >> (first & 0xff)) << 2, LITERAL_TABLE);
    const pair = first + ONE_LITERAL + (second & 0xff) + ((second & 0xff00) << 8);
    const fits = u32((first & second) >= ONE_LITERAL) & u32((pair & 0xff) <= LITERAL_BITS);
    store<u32>(index << 2, select(pair, first, fits), LITERAL_TABLE);
  }
}

export function fillTables(): void {
  fillTable(LITERAL_TABLE, LITERAL_BITS, LITERAL_CODE);
  pairLiterals();
  fillTable(DISTANCE_TABLE, DISTANCE_BITS, DISTANCE_CODE);
}
