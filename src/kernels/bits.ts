// A position is an address counted in bits. Readers look past the ends of their input, and check
// their position before they trust what they read.

/** At least 57 bits, from `position` upwards. */
export function bitsAt(position: u32): u64 {
  return load<u64>(position >> 3) >> u64(position & 7);
}

/** At least 56 bits from below `position`, the nearest in the top bit. */
export function bitsBelow(position: u32): u64 {
  return load<u64>((position >> 3) - 7) << u64(8 - (position & 7));
}

export function lowBits(bits: u64, count: u32): u32 {
  return u32(bits) & ~(u32(-1) << count);
}

export function highestBit(value: u32): u32 {
  return 31 - clz(value);
}

/** Where a zstd stream that is read backwards begins: under its last set bit. 0 if there is none. */
export function backwardStart(start: usize, end: usize): u32 {
  if (end <= start) return 0;
  const last = u32(load<u8>(end - 1));
  return last ? u32(end - 1) * 8 + highestBit(last) : 0;
}
