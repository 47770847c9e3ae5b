// Raw deflate (RFC 1951). It takes only whole headers and whole symbols, so it can stop at any byte of
// input, and its state is a few numbers and the code lengths.

import { bitsAt, lowBits } from './bits';
import { copyMatch } from './copy';
import {
  buildCode,
  DISTANCE_BITS,
  DISTANCE_CODE,
  DISTANCE_SYMBOLS,
  DISTANCE_TABLE,
  distanceBase,
  distanceExtraBits,
  END_OF_BLOCK,
  fillTables,
  HEADER_CODE,
  lengthBase,
  lengthExtraBits,
  LITERAL_BITS,
  LITERAL_CODE,
  LITERAL_SYMBOLS,
  LITERAL_TABLE,
  MIN_MATCH,
  ONE_LITERAL,
  symbolAt,
} from './inflate-codes';

/** The first four are repeated in core/codec/wasm/inflater.ts. */
enum Status {
  Ended,
  NeedsInput,
  NeedsRoom,
  Corrupt,
  Going,
}

enum Phase {
  Header,
  Stored,
  Symbols,
  Ended,
}

const STATE_SIZE = 8 + 288 + 32;
const PHASE = memory.data(STATE_SIZE, 8);
const IS_LAST_BLOCK = PHASE + 1;
const BITS_USED = PHASE + 2;
const DISTANCE_COUNT = PHASE + 3;
const LITERAL_COUNT = PHASE + 4;
const STORED_LEFT = PHASE + 6;
const LENGTHS = PHASE + 8;

const HEADER_ORDER = memory.data<u8>([16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15]);
/** The fast loop stays this many bytes from the end of the input. */
const FAST_MARGIN: u32 = 32;
/** With less input than this, filling the lookup tables takes longer than doing without. */
const WORTH_TABLES: u32 = 128;

let position: u32 = 0;
let endPosition: u32 = 0;
let output: usize = 0;
let tablesFilled = false;
/** Most short streams use the fixed codes, and building them takes longer than such a stream. */
let codesAreFixed = false;

export function inflateState(): usize {
  return PHASE;
}

export function inflateStateSize(): usize {
  return STATE_SIZE;
}

/** Call after writing the state, which is all zeros for a new stream. */
export function inflateStart(): void {
  if (load<u8>(PHASE) == Phase.Symbols) buildCodes();
}

/** The first byte that the last call did not use up. */
export function inflateInputEnd(): usize {
  return position >> 3;
}

export function inflateOutputEnd(): usize {
  return output;
}

/** Matches may reach back to `history`. The last one may run 290 bytes past `outEnd`. */
export function inflate(at: usize, end: usize, history: usize, out: usize, outEnd: usize): Status {
  position = u32(at) * 8 + load<u8>(BITS_USED);
  endPosition = u32(end) * 8;
  output = out;
  let status = Status.Going;
  while (status == Status.Going) {
    const phase = load<u8>(PHASE);
    if (phase == Phase.Symbols && hasFastInput()) decodeFast(history, outEnd);
    const before = position;
    if (phase == Phase.Ended) status = Status.Ended;
    else if (output >= outEnd) status = Status.NeedsRoom;
    else if (phase == Phase.Header) status = readHeader();
    else if (phase == Phase.Stored) status = copyStored(outEnd);
    else status = decodeOne(history);
    if (position > endPosition) {
      position = before;
      status = Status.NeedsInput;
    }
  }
  if (status == Status.Ended) position = (position + 7) & ~7;
  store<u8>(BITS_USED, position & 7);
  return status;
}

function readBits(count: u32): u32 {
  const value = lowBits(bitsAt(position), count);
  position += count;
  return value;
}

function readSymbol(code: usize): u32 {
  const found = symbolAt(code, position);
  position += found >> 16;
  return found & 0xffff;
}

function enter(phase: Phase): Status {
  if (position <= endPosition) store<u8>(PHASE, phase);
  return Status.Going;
}

function endBlock(): Status {
  return enter(load<u8>(IS_LAST_BLOCK) ? Phase.Ended : Phase.Header);
}

function readHeader(): Status {
  store<u8>(IS_LAST_BLOCK, readBits(1));
  const type = readBits(2);
  if (type == 0) {
    position = (position + 7) & ~7;
    const length = readBits(16);
    store<u16>(STORED_LEFT, length);
    return (length ^ readBits(16)) == 0xffff ? enter(Phase.Stored) : Status.Corrupt;
  }
  if (type == 1) useFixedLengths();
  else if (type == 3 || !readLengths()) return Status.Corrupt;
  if (!(type == 1 && codesAreFixed) && !buildCodes()) return Status.Corrupt;
  codesAreFixed = type == 1;
  return enter(Phase.Symbols);
}

function useFixedLengths(): void {
  store<u16>(LITERAL_COUNT, 288);
  store<u8>(DISTANCE_COUNT, 32);
  memory.fill(LENGTHS, 8, 288);
  memory.fill(LENGTHS + 144, 9, 112);
  memory.fill(LENGTHS + 256, 7, 24);
  memory.fill(LENGTHS + 288, 5, 32);
}

function readLengths(): bool {
  const literals = readBits(5) + 257;
  const distances = readBits(5) + 1;
  const headerLengths = readBits(4) + 4;
  if (literals > LITERAL_SYMBOLS || distances > DISTANCE_SYMBOLS) return false;
  store<u16>(LITERAL_COUNT, literals);
  store<u8>(DISTANCE_COUNT, distances);

  for (let at: u32 = 0; at < 19; at++) {
    store<u8>(LENGTHS + load<u8>(HEADER_ORDER + at), at < headerLengths ? readBits(3) : 0);
  }
  if (!buildCode(HEADER_CODE, LENGTHS, 19)) return false;

  const total = literals + distances;
  for (let at: u32 = 0; at < total;) {
    const symbol = readSymbol(HEADER_CODE);
    if (symbol < 16) {
      store<u8>(LENGTHS + at++, symbol);
      continue;
    }
    const repeats = symbol == 16 ? 3 + readBits(2) : symbol == 17 ? 3 + readBits(3) : 11 + readBits(7);
    if (at + repeats > total || (symbol == 16 && at == 0)) return false;
    memory.fill(LENGTHS + at, symbol == 16 ? load<u8>(LENGTHS + at - 1) : 0, repeats);
    at += repeats;
  }
  return load<u8>(LENGTHS + END_OF_BLOCK) != 0;
}

function buildCodes(): bool {
  tablesFilled = codesAreFixed = false;
  const literals = u32(load<u16>(LITERAL_COUNT));
  return (
    buildCode(LITERAL_CODE, LENGTHS, literals) &&
    buildCode(DISTANCE_CODE, LENGTHS + literals, load<u8>(DISTANCE_COUNT))
  );
}

function copyStored(outEnd: usize): Status {
  const left = u32(load<u16>(STORED_LEFT));
  if (left == 0) return endBlock();
  const count = min(left, min((endPosition - position) >> 3, u32(outEnd - output)));
  memory.copy(output, position >> 3, count);
  output += count;
  position += count * 8;
  store<u16>(STORED_LEFT, left - count);
  return count ? Status.Going : Status.NeedsInput;
}

/** Decodes any one symbol, with every check. */
function decodeOne(history: usize): Status {
  const symbol = readSymbol(LITERAL_CODE);
  if (symbol == END_OF_BLOCK) return endBlock();
  if (symbol >= LITERAL_SYMBOLS) return Status.Corrupt;
  if (symbol < END_OF_BLOCK) {
    if (position <= endPosition) store<u8>(output++, symbol);
    return Status.Going;
  }
  const length = lengthBase(symbol) + readBits(lengthExtraBits(symbol));
  const distanceSymbol = readSymbol(DISTANCE_CODE);
  if (distanceSymbol >= DISTANCE_SYMBOLS) return Status.Corrupt;
  const distance = distanceBase(distanceSymbol) + readBits(distanceExtraBits(distanceSymbol));
  if (distance > u32(output - history)) return Status.Corrupt;
  if (position <= endPosition) {
    copyMatch(output, output - distance, distance, length);
    output += length;
  }
  return Status.Going;
}

function hasFastInput(): bool {
  return position + (tablesFilled ? FAST_MARGIN : WORTH_TABLES) * 8 < endPosition;
}

function literalEntry(bits: u64): u32 {
  return load<u32>((u32(bits) & ((1 << LITERAL_BITS) - 1)) << 2, LITERAL_TABLE);
}

function extraBitsOf(entry: u32, bits: u64): u32 {
  return lowBits(bits, entry) >> (entry >> 8);
}

/** Decodes until it nears either end, or meets a symbol that it leaves to `decodeOne`. */
function decodeFast(history: usize, outEnd: usize): void {
  if (!tablesFilled) fillTables();
  tablesFilled = true;
  const inputLimit = (endPosition >> 3) - FAST_MARGIN;
  let out = output;
  // `bits` holds the `held` bits before the byte `at`. A refill brings that to at least 56.
  let at = (position >> 3) + 7;
  let held = 56 - (position & 7);
  let bits = bitsAt(position);
  let entry = inline.always(literalEntry(bits));

  // Conditions stand apart, because `&&` and `||` compile to more instructions.
  while (at < inputLimit) {
    if (out >= outEnd) break;
    if (entry >= ONE_LITERAL) {
      store<u16>(out, entry >> 8);
      out += entry >> 24;
      bits >>= u64(entry);
      held -= entry & 0xff;
      entry = inline.always(literalEntry(bits));
      bits |= load<u64>(at) << u64(held);
      at += (held ^ 63) >> 3;
      held |= 56;
      continue;
    }
    const afterLength = bits >> u64(entry);
    const far = load<u32>((u32(afterLength) & ((1 << DISTANCE_BITS) - 1)) << 2, DISTANCE_TABLE);
    const distance = (far >> 16) + inline.always(extraBitsOf(far, afterLength));
    if (entry == 0) break;
    if (distance - 1 >= u32(out - history)) break;
    const length = (entry >> 16) + MIN_MATCH + inline.always(extraBitsOf(entry, bits));
    bits = afterLength >> u64(far);
    held -= (entry + far) & 0xff;
    entry = inline.always(literalEntry(bits));
    bits |= load<u64>(at) << u64(held);
    at += (held ^ 63) >> 3;
    held |= 56;
    inline.always(copyMatch(out, out - distance, distance, length));
    out += length;
  }
  position = at * 8 - held;
  output = out;
}
