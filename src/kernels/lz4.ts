import { copy32, copyMatch, copyWide } from './copy';

const MIN_MATCH: u32 = 4;
const LONG: u32 = 15;
const SHORT_LITERALS: u32 = 64;
const SHORT_MATCH: u32 = 256;
/** More than a short sequence reads or writes. */
const MARGIN: usize = 384;

let shortOutputEnd: usize = 0;

/** Stops near either end, and at the first sequence that is long or corrupt. Gives where that starts. */
function decodeShortSequences(at: usize, end: usize, history: usize, out: usize, outEnd: usize): usize {
  while (at + MARGIN < end) {
    if (out + MARGIN > outEnd) break;
    const token = u32(load<u8>(at));
    let literals = token >> 4;
    let next = at + 1;
    if (literals == LONG) {
      literals += load<u8>(next++);
      if (literals > SHORT_LITERALS) break;
      inline.always(copy32(out, next));
      inline.always(copy32(out + 32, next + 32));
    } else {
      v128.store(out, v128.load(next));
    }
    next += literals;

    const distance = u32(load<u16>(next));
    let length = (token & LONG) + MIN_MATCH;
    if (length == LONG + MIN_MATCH) {
      length += load<u8>(next++, 2);
      if (length > SHORT_MATCH) break;
    }
    const match = out + literals;
    if (distance - 1 >= u32(match - history)) break;
    if (distance < 16) inline.always(copyMatch(match, match - distance, distance, length));
    else if (length > 32) inline.always(copyWide(match, match - distance, length));
    else inline.always(copy32(match, match - distance));
    out = match + length;
    at = next + 2;
  }
  shortOutputEnd = out;
  return at;
}

/**
 * Decodes one block, whose matches may reach back to `history`. Gives the end of the output, or 0 if the
 * block is corrupt. A block known to be `cut` short is decoded as far as it goes.
 */
export function lz4Decode(
  at: usize,
  end: usize,
  history: usize,
  out: usize,
  outEnd: usize,
  cut: bool,
): usize {
  while (at < end) {
    at = inline.always(decodeShortSequences(at, end, history, out, outEnd));
    out = shortOutputEnd;
    const token = u32(load<u8>(at++));
    let literals = token >> 4;
    v128.store(out, v128.load(at));
    if (literals == LONG) {
      let more: u32;
      do {
        more = load<u8>(at++);
        literals += more;
      } while (more == 255 && at < end);
      if (at > end) return cut ? out : 0;
      const present = min(literals, u32(end - at));
      if (out + present > outEnd) return 0;
      inline.always(copyWide(out, at, present));
    }
    at += literals;
    out += literals;
    if (at + 2 > end) {
      if (at > end) out -= at - end;
      return (at == end || cut) && out <= outEnd ? out : 0;
    }

    const distance = u32(load<u16>(at));
    at += 2;
    let length = (token & LONG) + MIN_MATCH;
    if (length == LONG + MIN_MATCH) {
      let more: u32;
      do {
        more = load<u8>(at++);
        length += more;
      } while (more == 255 && at < end);
      if (at > end || more == 255) return cut && out <= outEnd ? out : 0;
    }
    if (distance - 1 >= u32(out - history) || out + length > outEnd) return 0;
    inline.always(copyMatch(out, out - distance, distance, length));
    out += length;
  }
  // A whole block ends with literals.
  return cut ? out : 0;
}

const HASH_BITS: u32 = 14;
const LAST_SEEN = memory.data(4 << HASH_BITS, 16);
/** The format wants no match to start in the last 12 bytes, or to cover the last 5. */
const TAIL: usize = 12;

function writeLength(out: usize, length: u32): usize {
  if (length < LONG) return out;
  for (length -= LONG; length >= 255; length -= 255) store<u8>(out++, 255);
  store<u8>(out, length);
  return out + 1;
}

function writeLiterals(out: usize, from: usize, count: u32, matchCode: u32): usize {
  store<u8>(out, (min(count, LONG) << 4) | min(matchCode, LONG));
  out = inline.always(writeLength(out + 1, count));
  inline.always(copyWide(out, from, count));
  return out + count;
}

/** Writes one block, greedily, and gives its end. It may be longer than the input by 1 in 255, plus 16. */
export function lz4Encode(start: usize, end: usize, out: usize): usize {
  memory.fill(LAST_SEEN, 0, 4 << HASH_BITS);
  let written = start;
  let at = start;
  while (at + TAIL < end) {
    const word = load<u32>(at);
    const slot = ((word * 0x9e3779b1 + u32(load<u8>(at, 4)) * 0x85ebca77) >> (32 - HASH_BITS)) << 2;
    const earlier = usize(load<u32>(slot, LAST_SEEN));
    store<u32>(slot, u32(at), LAST_SEEN);
    if (at - earlier > 0xffff || earlier < start || load<u32>(earlier) != word) {
      at += 1 + ((at - written) >> 6);
      continue;
    }
    let length = MIN_MATCH;
    while (at + length + 8 + 5 <= end) {
      const same = u32(ctz(load<u64>(at + length) ^ load<u64>(earlier + length))) >> 3;
      length += same;
      if (same < 8) break;
    }
    out = inline.always(writeLiterals(out, written, u32(at - written), length - MIN_MATCH));
    store<u16>(out, u32(at - earlier));
    out = inline.always(writeLength(out + 2, length - MIN_MATCH));
    at += length;
    written = at;
  }
  return writeLiterals(out, written, u32(end - written), 0);
}
