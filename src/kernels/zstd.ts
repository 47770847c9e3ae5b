// One compressed zstd block (RFC 8878, section 3.1.1.3). Frames are read in core/codec/zstd-frames.ts.

import { backwardStart, bitsAt, lowBits } from './bits';
import { copy32, copyMatch, copyWide } from './copy';
import { accuracyOf, EXTRA_BITS, NEXT, STATE_BITS, STATE_SIZE, STATES, VALUE } from './zstd-fse';
import { literalCount, LITERALS, readLiterals } from './zstd-literals';
import {
  HAS_HUFFMAN,
  INHERITED,
  INHERITED_SIZE,
  LITERAL_LENGTHS,
  MATCH_LENGTHS,
  OFFSETS,
  RECENT_OFFSETS,
} from './zstd-state';
import { readSequenceTables } from './zstd-tables';

const LITERAL_STATES = LITERAL_LENGTHS + STATES;
const MATCH_STATES = MATCH_LENGTHS + STATES;
const OFFSET_STATES = OFFSETS + STATES;

// Sequences are decoded a batch at a time and then carried out, so that each loop fits in the registers.
// A sequence is a count of literals, a match length and an offset.
const SEQUENCE_SIZE: u32 = 12;
const SHORT: u32 = 32;
const BATCH_SIZE: u32 = 256;
const BATCH = memory.data(BATCH_SIZE * SEQUENCE_SIZE, 64);

const MASKS = memory.data(32 * 4, 4);
for (let count = 0; count < 32; count++) store<u32>(count << 2, (1 << count) - 1, MASKS);

let streamPosition: u32 = 0;
let savedLiteralState: u32 = 0;
let savedMatchState: u32 = 0;
let savedOffsetState: u32 = 0;
let nextLiteral: usize = 0;
let nextSequence: usize = 0;

export function zstdState(): usize {
  return INHERITED;
}

export function zstdStateSize(): usize {
  return INHERITED_SIZE;
}

export function zstdStart(): void {
  store<u32>(RECENT_OFFSETS, 1);
  store<u32>(RECENT_OFFSETS, 4, 4);
  store<u32>(RECENT_OFFSETS, 8, 8);
  store<u32>(HAS_HUFFMAN, 0);
  store<u32>(LITERAL_LENGTHS, 0);
  store<u32>(MATCH_LENGTHS, 0);
  store<u32>(OFFSETS, 0);
}

/**
 * Gives the end of the output, or 0 if the block is corrupt. Output goes into a ring that starts at `ring`.
 * What came before that ends `lap` bytes after `ring`; `lap` is 0 until the ring has been round once.
 */
export function zstdDecode(
  at: usize,
  end: usize,
  ring: usize,
  lap: u32,
  window: u32,
  out: usize,
  outEnd: usize,
): usize {
  at = readLiterals(at, end);
  if (!at || at >= end) return 0;
  nextLiteral = LITERALS;

  let count = u32(load<u8>(at++));
  if (count == 255) {
    count = 0x7f00 + load<u16>(at);
    at += 2;
  } else if (count >= 128) {
    count = ((count - 128) << 8) + load<u8>(at++);
  }
  if (count) {
    at = readSequenceTables(at, end);
    streamPosition = at ? backwardStart(at, end) : 0;
    if (!streamPosition) return 0;
    savedLiteralState = readFirstState(LITERAL_LENGTHS);
    savedOffsetState = readFirstState(OFFSETS);
    savedMatchState = readFirstState(MATCH_LENGTHS);
    while (count) {
      const batchEnd = BATCH + min(count, BATCH_SIZE) * SEQUENCE_SIZE;
      count -= min(count, BATCH_SIZE);
      const lastStateBits = decodeBatch(batchEnd);
      // The last sequence has no next states, so the bits taken for them must be just what was missing.
      if (count ? streamPosition < u32(at) * 8 : streamPosition + lastStateBits != u32(at) * 8) return 0;
      out = runBatch(batchEnd, ring, lap, window, out, outEnd);
      if (!out) return 0;
    }
  } else if (at != end) {
    return 0;
  }

  const rest = LITERALS + literalCount - nextLiteral;
  if (out + rest > outEnd) return 0;
  memory.copy(out, nextLiteral, rest);
  return out + rest;
}

function readFirstState(table: usize): u32 {
  streamPosition -= accuracyOf(table);
  return lowBits(bitsAt(streamPosition), accuracyOf(table)) * STATE_SIZE;
}

/** Turns the coded offset into a distance, and keeps the three most recent ones. */
function resolveOffset(coded: u32, literals: u32): u32 {
  // Which kind comes next cannot be predicted, so there is no branch. A new offset counts as the fifth choice.
  const latest = load<u32>(RECENT_OFFSETS);
  const second = load<u32>(RECENT_OFFSETS, 4);
  const third = load<u32>(RECENT_OFFSETS, 8);
  const choice = coded - u32(literals != 0);
  let offset = select(latest, second, choice == 0);
  offset = select(third, offset, choice == 2);
  offset = select(latest - 1, offset, choice == 3);
  offset = select(coded - 3, offset, coded > 3);
  store<u32>(RECENT_OFFSETS, select(second, third, choice > 1), 8);
  store<u32>(RECENT_OFFSETS, select(latest, second, choice != 0), 4);
  store<u32>(RECENT_OFFSETS, offset);
  return offset;
}

/** Like `lowBits`, in fewer instructions. */
function masked(bits: u64, count: u32): u32 {
  return u32(bits) & load<u32>(count << 2, MASKS);
}

/** Gives the number of bits that the last sequence took for its next states. */
function decodeBatch(batchEnd: usize): u32 {
  let position = streamPosition;
  let literalState = savedLiteralState;
  let matchState = savedMatchState;
  let offsetState = savedOffsetState;
  let stateBits: u32 = 0;

  for (let sequence = BATCH; sequence < batchEnd; sequence += SEQUENCE_SIZE) {
    // The stream runs backwards, so each read has its later fields in the lower bits.
    const offsetExtra = u32(load<u8>(offsetState, OFFSET_STATES + EXTRA_BITS));
    const matchExtra = u32(load<u8>(matchState, MATCH_STATES + EXTRA_BITS));
    position -= offsetExtra + matchExtra;
    let bits = inline.always(bitsAt(position));
    store<u32>(sequence, load<u32>(matchState, MATCH_STATES + VALUE) + masked(bits, matchExtra), 4);
    const coded =
      load<u32>(offsetState, OFFSET_STATES + VALUE) + masked(bits >> u64(matchExtra), offsetExtra);

    const literalExtra = u32(load<u8>(literalState, LITERAL_STATES + EXTRA_BITS));
    const literalBits = u32(load<u8>(literalState, LITERAL_STATES + STATE_BITS));
    const matchBits = u32(load<u8>(matchState, MATCH_STATES + STATE_BITS));
    const offsetBits = u32(load<u8>(offsetState, OFFSET_STATES + STATE_BITS));
    stateBits = literalBits + matchBits + offsetBits;
    position -= literalExtra + stateBits;
    bits = inline.always(bitsAt(position));
    offsetState = load<u16>(offsetState, OFFSET_STATES + NEXT) + masked(bits, offsetBits) * STATE_SIZE;
    bits >>= u64(offsetBits);
    matchState = load<u16>(matchState, MATCH_STATES + NEXT) + masked(bits, matchBits) * STATE_SIZE;
    bits >>= u64(matchBits);
    const literals =
      load<u32>(literalState, LITERAL_STATES + VALUE) + masked(bits >> u64(literalBits), literalExtra);
    literalState = load<u16>(literalState, LITERAL_STATES + NEXT) + masked(bits, literalBits) * STATE_SIZE;

    store<u32>(sequence, literals);
    store<u32>(sequence, inline.always(resolveOffset(coded, literals)), 8);
  }
  streamPosition = position;
  savedLiteralState = literalState;
  savedMatchState = matchState;
  savedOffsetState = offsetState;
  return stateBits;
}

function runBatch(batchEnd: usize, ring: usize, lap: u32, window: u32, out: usize, outEnd: usize): usize {
  nextSequence = BATCH;
  while (out && nextSequence < batchEnd) {
    const reach = lap ? window : min(window, u32(out - ring));
    // Each short sequence writes at most twice `SHORT` bytes, so this many need no check of the room.
    const sureToFit = u32(outEnd - out) / (2 * SHORT);
    const shortEnd = min(batchEnd, nextSequence + sureToFit * SEQUENCE_SIZE);
    if (reach >= 16) out = runShortSequences(shortEnd, ring, lap, reach - 16, out);
    if (nextLiteral > LITERALS + literalCount) return 0;
    if (nextSequence < batchEnd) out = runSequence(ring, lap, window, out, outEnd);
  }
  return out;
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
  if (nextLiteral + literals > LITERALS + literalCount) return 0;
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
