// The literals section of a zstd block (RFC 8878, sections 3.1.1.3.1 and 4.2).

import { backwardStart, bitsAt, bitsBelow, highestBit, lowBits } from './bits';
import { accuracyOf, NEXT, readTable, STATE_BITS, STATE_SIZE, STATES, VALUE } from './zstd-fse';
import { LITERALS, MAX_LITERALS } from './zstd-unpacked';
import { HAS_HUFFMAN, HUFFMAN_BITS, HUFFMAN_TABLE } from './zstd-state';

enum Kind {
  Raw,
  Repeated,
  Huffman,
  SameHuffman,
}

const MAX_WEIGHTS: u32 = 255;

const WEIGHTS = memory.data(MAX_WEIGHTS + 3);
const WEIGHT_TABLE = memory.data(i32(STATES) + 64 * STATE_SIZE, 16);
const WEIGHT_STARTS = memory.data(16 * 4, 4);

export let literalCount: u32 = 0;

/** Fills `LITERALS`. Gives the end of the section, or 0 if it is corrupt. */
export function readLiterals(at: usize, end: usize): usize {
  const header = load<u64>(at);
  const kind = i32(header) & 3;
  const sizeFormat = (u32(header) >> 2) & 3;

  if (kind == Kind.Raw || kind == Kind.Repeated) {
    const headerSize: u32 = sizeFormat == 1 ? 2 : sizeFormat == 3 ? 3 : 1;
    literalCount = lowBits(header, headerSize * 8) >> (headerSize == 1 ? 3 : 4);
    at += headerSize;
    const sectionEnd = at + usize(kind == Kind.Raw ? literalCount : u32(1));
    if (literalCount > MAX_LITERALS || sectionEnd > end) return 0;
    if (kind == Kind.Raw) memory.copy(LITERALS, at, literalCount);
    else memory.fill(LITERALS, load<u8>(at), literalCount);
    return sectionEnd;
  }

  const sizeBits: u32 = sizeFormat < 2 ? 10 : sizeFormat == 2 ? 14 : 18;
  literalCount = lowBits(header >> 4, sizeBits);
  at += (4 + sizeBits * 2) >> 3;
  const sectionEnd = at + lowBits(header >> u64(4 + sizeBits), sizeBits);
  if (literalCount > MAX_LITERALS || sectionEnd > end) return 0;
  if (kind == Kind.Huffman) at = readHuffmanTable(at, sectionEnd);
  if (!at || !load<u32>(HAS_HUFFMAN)) return 0;
  const sound = sizeFormat
    ? decodeFourStreams(at, sectionEnd)
    : finishStream(at, backwardStart(at, sectionEnd), LITERALS, LITERALS + literalCount);
  return sound ? sectionEnd : 0;
}

function readHuffmanTable(at: usize, end: usize): usize {
  const header = u32(load<u8>(at++));
  const isPacked = header >= 128;
  const tableEnd = at + (isPacked ? (header - 126) >> 1 : header);
  if (tableEnd > end) return 0;
  const count = isPacked ? unpackWeights(at, header - 127) : decodeWeights(at, tableEnd);
  return count && fillHuffmanTable(count) ? tableEnd : 0;
}

function unpackWeights(at: usize, count: u32): u32 {
  for (let index: u32 = 0; index < count; index++) {
    store<u8>(index, (load<u8>(at + (index >> 1)) >> (index & 1 ? 0 : 4)) & 15, WEIGHTS);
  }
  return count;
}

/** Two states take turns until the stream runs out. Gives the number of weights, or 0. */
function decodeWeights(at: usize, end: usize): u32 {
  at = readTable(WEIGHT_TABLE, at, end, HUFFMAN_BITS + 1, 6);
  if (!at) return 0;
  const accuracy = accuracyOf(WEIGHT_TABLE);
  let position = backwardStart(at, end);
  if (position < u32(at) * 8 + accuracy * 2) return 0;
  position -= accuracy * 2;
  let state = WEIGHT_TABLE + STATES + lowBits(bitsAt(position + accuracy), accuracy) * STATE_SIZE;
  let other = WEIGHT_TABLE + STATES + lowBits(bitsAt(position), accuracy) * STATE_SIZE;
  for (let count: u32 = 0; count + 2 <= MAX_WEIGHTS; count++) {
    store<u8>(count, load<u32>(state, VALUE), WEIGHTS);
    const bits = u32(load<u8>(state, STATE_BITS));
    position -= bits;
    if (position < u32(at) * 8) {
      store<u8>(count + 1, load<u32>(other, VALUE), WEIGHTS);
      return count + 2;
    }
    const next = load<u32>(state, NEXT) + lowBits(bitsAt(position), bits) * STATE_SIZE;
    state = other;
    other = next;
  }
  return 0;
}

function weightOf(symbol: u32): u32 {
  return load<u8>(symbol, WEIGHTS);
}

/** An entry is the length of a code, then its symbol. Every table is full size, so that shifts are fixed. */
function fillHuffmanTable(count: u32): bool {
  let total: u32 = 0;
  for (let symbol: u32 = 0; symbol < count; symbol++) {
    const weight = weightOf(symbol);
    if (weight) total += 1 << (weight - 1);
  }
  if (!total) return false;
  // The last weight is the one that brings the total to a power of two.
  const longest = highestBit(total) + 1;
  const rest: u32 = (1 << longest) - total;
  if (longest > HUFFMAN_BITS || popcnt(rest) != 1) return false;
  store<u8>(count++, highestBit(rest) + 1, WEIGHTS);

  const scale = HUFFMAN_BITS - longest;
  memory.fill(WEIGHT_STARTS, 0, 16 * 4);
  for (let symbol: u32 = 0; symbol < count; symbol++) {
    const weight = weightOf(symbol);
    const slot = WEIGHT_STARTS + (weight + 1) * 4;
    if (weight) store<u32>(slot, load<u32>(slot) + (1 << (weight + scale)));
  }
  for (let slot = WEIGHT_STARTS + 4; slot <= WEIGHT_STARTS + longest * 4; slot += 4) {
    store<u32>(slot, load<u32>(slot) + load<u32>(slot - 4));
  }
  for (let symbol: u32 = 0; symbol < count; symbol++) {
    const weight = weightOf(symbol);
    if (!weight) continue;
    const start = load<u32>(weight * 4, WEIGHT_STARTS);
    const end = start + (1 << (weight + scale));
    store<u32>(weight * 4, end, WEIGHT_STARTS);
    for (let at = start; at < end; at += 2)
      store<u16>(at, (symbol << 8) | (longest + 1 - weight), HUFFMAN_TABLE);
  }
  store<u32>(HAS_HUFFMAN, 1);
  return true;
}

/** Writes the symbol that `bits` starts with, and gives its entry. */
function decodeSymbol(bits: u64, out: usize): u32 {
  const entry = u32(load<u16>(u32(bits >> (64 - HUFFMAN_BITS)) << 1, HUFFMAN_TABLE));
  store<u8>(out, entry >> 8);
  return entry;
}

/** Five codes fit in one read. Gives the position after them. */
function decodeFive(position: u32, out: usize): u32 {
  // The set bit at the bottom moves up as codes are dropped, and so counts them.
  let bits = inline.always(bitsBelow(position)) | 1;
  bits <<= u64(inline.always(decodeSymbol(bits, out)));
  bits <<= u64(inline.always(decodeSymbol(bits, out + 1)));
  bits <<= u64(inline.always(decodeSymbol(bits, out + 2)));
  bits <<= u64(inline.always(decodeSymbol(bits, out + 3)));
  bits <<= u64(inline.always(decodeSymbol(bits, out + 4)));
  return position - u32(ctz(bits));
}

/** Decodes what is left of a stream, which must end exactly at `start`. */
function finishStream(start: usize, position: u32, out: usize, outEnd: usize): bool {
  const last = u32(start) * 8;
  for (; out < outEnd && position > last; out++) position -= decodeSymbol(bitsBelow(position), out) & 0xff;
  return out == outEnd && position == last;
}

function decodeFourStreams(at: usize, end: usize): bool {
  const startA = at + 6;
  const startB = startA + load<u16>(at);
  const startC = startB + load<u16>(at, 2);
  const startD = startC + load<u16>(at, 4);
  const share = (literalCount + 3) >> 2;
  if (startD >= end || share * 3 > literalCount) return false;
  let a = backwardStart(startA, startB);
  let b = backwardStart(startB, startC);
  let c = backwardStart(startC, startD);
  let d = backwardStart(startD, end);
  if (!a || !b || !c || !d) return false;

  // A corrupt stream can run 44 KiB below its start, which is still our memory, and is caught at its end.
  let out = LITERALS;
  for (const lastEnd = LITERALS + literalCount - share * 3; out + 5 <= lastEnd; out += 5) {
    a = inline.always(decodeFive(a, out));
    b = inline.always(decodeFive(b, out + share));
    c = inline.always(decodeFive(c, out + share * 2));
    d = inline.always(decodeFive(d, out + share * 3));
  }
  return (
    finishStream(startA, a, out, LITERALS + share) &&
    finishStream(startB, b, out + share, LITERALS + share * 2) &&
    finishStream(startC, c, out + share * 2, LITERALS + share * 3) &&
    finishStream(startD, d, out + share * 3, LITERALS + literalCount)
  );
}
