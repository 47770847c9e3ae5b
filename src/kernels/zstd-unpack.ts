// The first half of decoding a zstd block (RFC 8878, section 3.1.1.3). Frames are read in core/codec/zstd-frames.ts.

import { backwardStart, bitsAt, bitsBelow, lowBits } from './bits';
import {
  accuracyOf,
  EXTRA_BITS,
  EXTRA_MASK,
  STATE_MASK,
  NEXT,
  STATE_BITS,
  STATE_SIZE,
  STATES,
  VALUE,
} from './zstd-fse';
import { literalCount, readLiterals } from './zstd-literals';
import {
  LITERAL_COUNT,
  MAX_SEQUENCES,
  SEQUENCE_COUNT,
  SEQUENCE_SIZE,
  sequencesEnd,
  sequencesStart,
} from './zstd-unpacked';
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

/** A corrupt stream runs past its start, so the position is checked after each batch. */
const BATCH_BYTES: u32 = 256 * SEQUENCE_SIZE;
const BITS_IN_A_READ: u32 = 56;

// The three most recent offsets are lanes of a vector, and the fourth lane takes the coded offset. A rule says which
// lanes the new three come from, and what to take off the first, which is the offset. Which rule comes next cannot be
// predicted, so there is no branch.
const RULE_SIZE: u32 = 32;
const NEW_OFFSET: u32 = 4;
const OFFSET_RULES = memory.data((NEW_OFFSET + 1) * 2 * RULE_SIZE, 16);

function setRule(coded: u32, noLiterals: u32, first: u32, second: u32, third: u32, less: u32): void {
  const rule = OFFSET_RULES + (coded * 2 + noLiterals) * RULE_SIZE;
  const lanes = i32x4(first, second, third, 0);
  v128.store(rule, i32x4.add(i32x4.mul(lanes, i32x4.splat(0x04040404)), i32x4.splat(0x03020100)));
  store<u32>(rule, less, 16);
}

setRule(1, 0, 0, 1, 2, 0);
setRule(2, 0, 1, 0, 2, 0);
setRule(3, 0, 2, 0, 1, 0);
setRule(1, 1, 1, 0, 2, 0);
setRule(2, 1, 2, 0, 1, 0);
setRule(3, 1, 0, 0, 1, 1);
setRule(NEW_OFFSET, 0, 3, 0, 1, 3);
setRule(NEW_OFFSET, 1, 3, 0, 1, 3);

let streamPosition: u32 = 0;
let savedLiteralState: usize = 0;
let savedMatchState: usize = 0;
let savedOffsetState: usize = 0;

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

/** Writes the literals and sequences of a block. Gives its end, or 0 if the block is corrupt. */
export function zstdUnpack(at: usize, end: usize): usize {
  at = readLiterals(at, end);
  if (!at || at >= end) return 0;

  let count = u32(load<u8>(at++));
  if (count == 255) {
    count = 0x7f00 + load<u16>(at);
    at += 2;
  } else if (count >= 128) {
    count = ((count - 128) << 8) + load<u8>(at++);
  }
  if (count > MAX_SEQUENCES) return 0;
  store<u32>(LITERAL_COUNT, literalCount);
  store<u32>(SEQUENCE_COUNT, count);
  const unpackedEnd = sequencesEnd();
  if (!count) return at == end ? unpackedEnd : 0;

  at = readSequenceTables(at, end);
  streamPosition = at ? backwardStart(at, end) : 0;
  if (!streamPosition) return 0;
  savedLiteralState = readFirstState(LITERAL_LENGTHS);
  savedOffsetState = readFirstState(OFFSETS);
  savedMatchState = readFirstState(MATCH_LENGTHS);
  const last = unpackedEnd - SEQUENCE_SIZE;
  for (let batch = sequencesStart(); batch < last; batch += BATCH_BYTES) {
    decodeBatch(batch, min(batch + BATCH_BYTES, last));
    if (streamPosition < u32(at) * 8) return 0;
  }
  // The last sequence has no next states, so the bits taken for them must be just what was missing.
  const missing = stateBits(savedLiteralState) + stateBits(savedMatchState) + stateBits(savedOffsetState);
  decodeBatch(last, unpackedEnd);
  return streamPosition + missing == u32(at) * 8 ? unpackedEnd : 0;
}

function readFirstState(table: usize): usize {
  streamPosition -= accuracyOf(table);
  return table + STATES + lowBits(bitsAt(streamPosition), accuracyOf(table)) * STATE_SIZE;
}

/** `STATE_BITS` in the low byte and `EXTRA_BITS` in the high one, so that three can be added at once. */
function bothCounts(state: usize): u32 {
  return load<u16>(state, STATE_BITS);
}

function extraBits(state: usize): u32 {
  return load<u8>(state, EXTRA_BITS);
}

function stateBits(state: usize): u32 {
  return load<u8>(state, STATE_BITS);
}

function valueOf(state: usize, bits: u64): u32 {
  return load<u32>(state, VALUE) + (u32(bits) & load<u32>(state, EXTRA_MASK));
}

function nextState(state: usize, bits: u64): usize {
  return load<u32>(state, NEXT) + (u32(bits) & load<u16>(state, STATE_MASK)) * STATE_SIZE;
}

function decodeBatch(sequence: usize, end: usize): void {
  let position = streamPosition;
  let literalState = savedLiteralState;
  let matchState = savedMatchState;
  let offsetState = savedOffsetState;
  let recent = v128.load(RECENT_OFFSETS);

  // Rotating brings each field to the low bits. It is finished before the next, to spare the registers.
  for (; sequence < end; sequence += SEQUENCE_SIZE) {
    let bits = inline.always(bitsBelow(position));
    const sums = bothCounts(literalState) + bothCounts(matchState) + bothCounts(offsetState);
    const total = (sums & 0xff) + (sums >> 8);
    position -= total;
    bits = rotl(bits, extraBits(offsetState));
    const coded = valueOf(offsetState, bits);
    bits = rotl(bits, extraBits(matchState));
    store<u32>(sequence, valueOf(matchState, bits), 4);
    if (total > BITS_IN_A_READ) bits = bitsBelow(position + (sums & 0xff) + extraBits(literalState));
    bits = rotl(bits, extraBits(literalState));
    const literals = valueOf(literalState, bits);
    store<u32>(sequence, literals);

    const rule = (min(coded, NEW_OFFSET) * 2 + u32(literals == 0)) * RULE_SIZE;
    recent = i8x16.swizzle(i32x4.replace_lane(recent, 3, coded), v128.load(rule, OFFSET_RULES));
    recent = i32x4.sub(recent, v128.load(rule, OFFSET_RULES + 16));
    v128.store32_lane(sequence, recent, 0, 8);

    bits = rotl(bits, stateBits(literalState));
    literalState = nextState(literalState, bits);
    bits = rotl(bits, stateBits(matchState));
    matchState = nextState(matchState, bits);
    bits = rotl(bits, stateBits(offsetState));
    offsetState = nextState(offsetState, bits);
  }
  streamPosition = position;
  savedLiteralState = literalState;
  savedMatchState = matchState;
  savedOffsetState = offsetState;
  v128.store(RECENT_OFFSETS, recent);
}
