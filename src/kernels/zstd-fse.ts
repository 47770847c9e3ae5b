// Finite State Entropy tables (RFC 8878, section 4.1).

import { bitsAt, highestBit, lowBits } from './bits';

// The fields of a state. States are known by their address, so `NEXT` is one too.
export const STATE_SIZE: u32 = 16;
export const NEXT: usize = 0;
export const VALUE: usize = 4;
export const EXTRA_MASK: usize = 8;
export const STATE_MASK: usize = 12;
export const STATE_BITS: usize = 14;
export const EXTRA_BITS: usize = 15;

/** A table is its accuracy (log2 of its size) plus one, or 0 while there is no table; then its states. */
export const STATES: usize = 16;

/** How many states each symbol has; -1 is one state of less than its share. */
const SHARES = memory.data(256 * 2, 2);

export function accuracyOf(table: usize): u32 {
  return load<u32>(table) - 1;
}

export function fillFromShares(table: usize, shares: usize, symbols: u32, accuracy: u32): void {
  const size: u32 = 1 << accuracy;
  store<u32>(table, accuracy + 1);
  let ordinary = size;
  for (let symbol: u32 = 0; symbol < symbols; symbol++) {
    if (load<i16>(shares + symbol * 2) < 0)
      store<u32>(table + --ordinary * STATE_SIZE, symbol, STATES + VALUE);
  }
  const step = (size >> 1) + (size >> 3) + 3;
  let index: u32 = 0;
  for (let symbol: u32 = 0; symbol < symbols; symbol++) {
    const share = i32(load<i16>(shares + symbol * 2));
    for (let left = share; left > 0; left--) {
      store<u32>(table + index * STATE_SIZE, symbol, STATES + VALUE);
      do index = (index + step) & (size - 1);
      while (index >= ordinary);
    }
    store<u16>(symbol * 2, abs(share), SHARES);
  }
  for (let state = table + STATES; state < table + STATES + size * STATE_SIZE; state += STATE_SIZE) {
    const counter = SHARES + load<u32>(state, VALUE) * 2;
    const rank = u32(load<u16>(counter));
    store<u16>(counter, rank + 1);
    const bits = accuracy - highestBit(rank);
    store<u32>(state, table + STATES + ((rank << bits) - size) * STATE_SIZE, NEXT);
    store<u8>(state, bits, STATE_BITS);
  }
}

export function fillWithOneSymbol(table: usize, symbol: u32): void {
  store<u32>(table, 1);
  store<u32>(table, table + STATES, STATES + NEXT);
  store<u8>(table, 0, STATES + STATE_BITS);
  store<u32>(table, symbol, STATES + VALUE);
}

/** Fills a table from its description. Gives the end of that, or 0 if it is corrupt. */
export function readTable(table: usize, at: usize, end: usize, maxSymbols: u32, maxAccuracy: u32): usize {
  const accuracy = (u32(load<u8>(at)) & 15) + 5;
  if (accuracy > maxAccuracy) return 0;
  memory.fill(SHARES, 0, maxSymbols * 2);
  let position = u32(at) * 8 + 4;
  let symbols: u32 = 0;
  for (let left: u32 = 1 << accuracy; left > 0;) {
    if (symbols >= maxSymbols) return 0;
    // Values run from 0 to left + 1, and the smallest of them take one bit less.
    const width = highestBit(left + 1) + 1;
    const shortValues: u32 = (1 << width) - left - 2;
    let value = lowBits(bitsAt(position), width - 1);
    if (value < shortValues) {
      position += width - 1;
    } else {
      value = lowBits(bitsAt(position), width);
      if (value >> (width - 1)) value -= shortValues;
      position += width;
    }
    const share = i32(value) - 1;
    store<i16>(symbols++ * 2, share, SHARES);
    left -= abs(share);
    for (let zeros: u32 = share ? 0 : 3; zeros == 3 && symbols < maxSymbols; position += 2) {
      zeros = lowBits(bitsAt(position), 2);
      symbols += zeros;
    }
  }
  if (position > u32(end) * 8) return 0;
  fillFromShares(table, SHARES, symbols, accuracy);
  return (position + 7) >> 3;
}
