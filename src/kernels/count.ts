export function countByte(at: usize, end: usize, byte: u32): u32 {
  const wanted = i8x16.splat(i8(byte));
  let count: u32 = 0;
  for (; at + 64 <= end; at += 64) {
    const first = i8x16.bitmask(i8x16.eq(v128.load(at), wanted));
    const second = i8x16.bitmask(i8x16.eq(v128.load(at, 16), wanted));
    const third = i8x16.bitmask(i8x16.eq(v128.load(at, 32), wanted));
    const fourth = i8x16.bitmask(i8x16.eq(v128.load(at, 48), wanted));
    count += popcnt(first | (second << 16)) + popcnt(third | (fourth << 16));
  }
  for (; at < end; at++) count += u32(u32(load<u8>(at)) == byte);
  return count;
}
