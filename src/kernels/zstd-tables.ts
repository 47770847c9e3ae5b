// The three tables that code the sequences of a zstd block (RFC 8878, section 3.1.1.3.2).

import {
  accuracyOf,
  EXTRA_BITS,
  EXTRA_MASK,
  STATE_BITS,
  STATE_MASK,
  fillFromShares,
  fillWithOneSymbol,
  readTable,
  STATE_SIZE,
  STATES,
  VALUE,
} from './zstd-fse';
import { LITERAL_LENGTHS, MATCH_LENGTHS, OFFSETS } from './zstd-state';

enum Mode {
  Predefined,
  OneSymbol,
  Described,
  Same,
}

const LITERAL_SHARES = memory.data<i16>([
  4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1,
  -1,
]);
const MATCH_SHARES = memory.data<i16>([
  1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
  1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1,
]);
const OFFSET_SHARES = memory.data<i16>([
  1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1,
]);

const LITERAL_EXTRA_BITS = memory.data<u8>([
  0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14,
  15, 16,
]);
const MATCH_EXTRA_BITS = memory.data<u8>([
  0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1,
  2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
]);
const BASES = memory.data(53 * 4, 4);

/** Gives the end of the descriptions, or 0 if they are corrupt. */
export function readSequenceTables(at: usize, end: usize): usize {
  const modes = i32(load<u8>(at++));
  if (modes & 3) return 0;
  at = readSequenceTable(LITERAL_LENGTHS, modes >> 6, at, end);
  if (at) at = readSequenceTable(OFFSETS, (modes >> 4) & 3, at, end);
  if (at) at = readSequenceTable(MATCH_LENGTHS, (modes >> 2) & 3, at, end);
  return at;
}

function readSequenceTable(table: usize, mode: Mode, at: usize, end: usize): usize {
  if (mode == Mode.Same) return load<u32>(table) ? at : 0;
  const symbols: u32 = table == OFFSETS ? 32 : table == LITERAL_LENGTHS ? 36 : 53;
  if (mode == Mode.Described) {
    at = readTable(table, at, end, symbols, table == OFFSETS ? 8 : 9);
    if (!at) return 0;
  } else if (mode == Mode.OneSymbol) {
    const symbol = u32(load<u8>(at++));
    if (symbol >= symbols) return 0;
    fillWithOneSymbol(table, symbol);
  } else if (table == OFFSETS) {
    fillFromShares(table, OFFSET_SHARES, 29, 5);
  } else {
    fillFromShares(table, table == LITERAL_LENGTHS ? LITERAL_SHARES : MATCH_SHARES, symbols, 6);
  }
  replaceSymbols(table, symbols);
  return at;
}

function extraBitsOf(table: usize, symbol: u32): u32 {
  if (table == OFFSETS) return symbol;
  return load<u8>((table == LITERAL_LENGTHS ? LITERAL_EXTRA_BITS : MATCH_EXTRA_BITS) + symbol);
}

/** Puts in each state what its symbol stands for: a base value, and how many bits to add to it. */
function replaceSymbols(table: usize, symbols: u32): void {
  let base: u32 = table == OFFSETS ? 1 : table == LITERAL_LENGTHS ? 0 : 3;
  for (let symbol: u32 = 0; symbol < symbols; symbol++) {
    store<u32>(symbol * 4, base, BASES);
    base += 1 << extraBitsOf(table, symbol);
  }
  const end = table + STATES + (STATE_SIZE << accuracyOf(table));
  for (let state = table + STATES; state < end; state += STATE_SIZE) {
    const symbol = load<u32>(state, VALUE);
    const extraBits = extraBitsOf(table, symbol);
    const stateBits = u32(load<u8>(state, STATE_BITS));
    store<u8>(state, extraBits, EXTRA_BITS);
    store<u32>(state, (1 << extraBits) - 1, EXTRA_MASK);
    store<u16>(state, u16((u32(1) << stateBits) - 1), STATE_MASK);
    store<u32>(state, load<u32>(symbol * 4, BASES), VALUE);
  }
}
