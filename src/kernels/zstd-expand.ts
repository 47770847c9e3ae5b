// The second half of decoding a zstd block: carrying out its sequences (RFC 8878, section 3.1.1.4).

import { copy32, copyMatch, copyWide } from './copy';
import { LITERALS, literalsEnd, SEQUENCE_SIZE, sequencesEnd, sequencesStart } from './zstd-unpacked';

const SHORT: u32 = 32;

let nextLiteral: usize = 0;
let nextSequence: usize = 0;

/**
 * Expands the sequences. Gives the end of the output, or 0 if it is corrupt. Output goes into a ring that starts at
 * `ring`. What came before that ends `lap` bytes after `ring`; `lap` is 0 until the ring has been round once.
 */
export function zstdExpand(ring: usize, lap: u32, window: u32, out: usize, outEnd: usize): usize {
  const end = sequencesEnd();
  nextLiteral = LITERALS;
  nextSequence = sequencesStart();
  while (nextSequence < end) {
    const reach = lap ? window : min(window, u32(out - ring));
    // Each short sequence writes at most twice `SHORT` bytes, so this many need no check of the room.
    const sureToFit = u32(outEnd - out) / (2 * SHORT);
    const shortEnd = min(end, nextSequence + sureToFit * SEQUENCE_SIZE);
    if (reach >= 16) out = runShortSequences(shortEnd, ring, lap, reach - 16, out);
    if (nextLiteral > literalsEnd()) return 0;
    if (nextSequence < end) out = runSequence(ring, lap, window, out, outEnd);
    if (!out) return 0;
  }

  const rest = literalsEnd() - nextLiteral;
  if (out + rest > outEnd) return 0;
  memory.copy(out, nextLiteral, rest);
  return out + rest;
}

/** Stops at the first sequence that needs more than fixed copies. Conditions stand apart: `||` compiles badly. */
function runShortSequences(end: usize, ring: usize, lap: u32, reachPast16: u32, out: usize): usize {
  let literal = nextLiteral;
  let sequence = nextSequence;
  for (; sequence < end; sequence += SEQUENCE_SIZE) {
    const literals = load<u32>(sequence);
    const length = load<u32>(sequence, 4);
    const offset = load<u32>(sequence, 8);
    const fromRing = i32(out - ring) + i32(literals - offset);
    if (literals > SHORT) break;
    if (length > SHORT) break;
    if (offset - 16 > reachPast16) break;
    if (u32(fromRing + SHORT) < SHORT) break;
    inline.always(copy32(out, literal));
    literal += literals;
    out += literals;
    inline.always(copy32(out, out - offset + (lap & (fromRing >> 31))));
    out += length;
  }
  nextLiteral = literal;
  nextSequence = sequence;
  return out;
}

function runSequence(ring: usize, lap: u32, window: u32, out: usize, outEnd: usize): usize {
  const literals = load<u32>(nextSequence);
  const length = load<u32>(nextSequence, 4);
  const offset = load<u32>(nextSequence, 8);
  nextSequence += SEQUENCE_SIZE;
  if (out + literals + length > outEnd || offset - 1 >= window) return 0;
  if (nextLiteral + literals > literalsEnd()) return 0;
  inline.always(copyWide(out, nextLiteral, literals));
  nextLiteral += literals;
  out += literals;

  const beforeRing = i32(offset) - i32(out - ring);
  if (beforeRing > i32(lap)) return 0;
  if (u32(beforeRing - 1) < length) {
    // The match starts in the last lap and goes on in this one.
    memory.copy(out, ring + lap - beforeRing, beforeRing);
    for (let done = u32(beforeRing); done < length; done++)
      store<u8>(out + done, load<u8>(out + done - offset));
  } else {
    inline.always(copyMatch(out, out - offset + (lap & (-beforeRing >> 31)), offset, length));
  }
  return out + length;
}
