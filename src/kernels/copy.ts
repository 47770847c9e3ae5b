// These copies move 16 bytes at a time, so they read and write up to 32 bytes past their end.

const PATTERNS = memory.data(16 * 16, 16);
const PATTERN_STEPS = memory.data(16);

for (let distance = 1; distance < 16; distance++) {
  for (let at = 0; at < 16; at++) store<u8>(PATTERNS + distance * 16 + at, at % distance);
  store<u8>(PATTERN_STEPS + distance, 16 - (16 % distance));
}

/** `from` must be ahead of `to`, or at least 16 bytes behind it. */
export function copyWide(to: usize, from: usize, length: u32): void {
  v128.store(to, v128.load(from));
  if (length > 16) {
    let done: u32 = 16;
    do {
      v128.store(to + done, v128.load(from + done));
      v128.store(to + done, v128.load(from + done, 16), 16);
      done += 32;
    } while (done < length);
  }
}

/** With the same condition on `from`. */
export function copy32(to: usize, from: usize): void {
  v128.store(to, v128.load(from));
  v128.store(to, v128.load(from, 16), 16);
}

/** Copies earlier output, which repeats itself when `distance` is less than `length`. */
export function copyMatch(to: usize, from: usize, distance: u32, length: u32): void {
  if (distance >= 16) {
    inline.always(copyWide(to, from, length));
  } else {
    const pattern = i8x16.swizzle(v128.load(from), v128.load(distance << 4, PATTERNS));
    const step = u32(load<u8>(distance, PATTERN_STEPS));
    let done: u32 = 0;
    do {
      v128.store(to + done, pattern);
      done += step;
    } while (done < length);
  }
}
