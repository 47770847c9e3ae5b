// The fast paths of core/rows/copy-check.ts and core/rows/csv.ts. Their input ends with LF.

const TAB: u8 = 9;
const LF: u8 = 10;
const SPACE: u8 = 32;
const QUOTE: u8 = 34;
const COMMA: u8 = 44;
const MINUS: u8 = 45;
const DOT: u8 = 46;
const LETTER_N: u8 = 78;
const BACKSLASH: u8 = 92;
const LETTER_X: u8 = 120;

let checked: u32 = 0;
let suspect = false;

function equal(bytes: v128, byte: u8): v128 {
  return i8x16.eq(bytes, i8x16.splat(i8(byte)));
}

function endsCell(byte: u8): bool {
  return byte == TAB || byte == LF;
}

/** What a backslash and this letter stand for, or 0. */
function unescaped(letter: u8): u8 {
  if (letter == BACKSLASH) return BACKSLASH;
  if (letter == 110) return LF;
  if (letter == 116) return TAB;
  return letter == 114 ? 13 : letter == 98 ? 8 : letter == 102 ? 12 : letter == 118 ? 11 : 0;
}

function utf8Length(at: usize): usize {
  const lead = load<u8>(at);
  const length: usize = lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
  const second = load<u8>(at, 1);
  if (second < (lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80)) return 0;
  if (second > (lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf)) return 0;
  for (let next: usize = 2; next < length; next++) if ((load<u8>(at + next) & 0xc0) != 0x80) return 0;
  return length;
}

/** Gives the end of the rows that are in order; `rowsChecked` then gives their count. */
export function checkRows(at: usize, end: usize, width: u32, utf8: bool, invalidBytes: bool): usize {
  let row = at;
  let tabs: u32 = 0;
  checked = 0;
  while (at < end) {
    const bytes = v128.load(at);
    const tabBits = i8x16.bitmask(equal(bytes, TAB));
    // As signed numbers, the bytes past ASCII are below 14 too.
    const marks =
      i8x16.bitmask(v128.or(i8x16.lt_s(bytes, i8x16.splat(14)), equal(bytes, BACKSLASH))) & ~tabBits;
    tabs += popcnt(tabBits & ((marks & -marks) - 1));
    if (marks == 0) {
      at += 16;
      continue;
    }
    at += ctz(marks);
    const byte = load<u8>(at);
    let step: usize = 1;
    if (byte == LF) {
      if (width == 0 ? at != row : tabs != width - 1) break;
      row = at + 1;
      checked++;
      tabs = 0;
    } else if (byte == BACKSLASH) {
      const letter = load<u8>(at, 1);
      const isNull =
        letter == LETTER_N && (at == row || load<u8>(at - 1) == TAB) && endsCell(load<u8>(at, 2));
      step = isNull || unescaped(letter) != 0 || (invalidBytes && letter == LETTER_X) ? 2 : 0;
    } else if (byte >= 0x80) step = utf8 ? utf8Length(at) : 0;
    else if (byte == 0 || byte >= 8) step = 0;
    if (step == 0) break;
    at += step;
  }
  return row;
}

export function rowsChecked(): u32 {
  return checked;
}

/** Copies up to a tab, line end, quote, backslash or `other`, and gives how many bytes that was. */
function copyOrdinary(at: usize, out: usize, other: u8): usize {
  let length: usize = 0;
  let marks = 0;
  do {
    const bytes = v128.load(at + length);
    v128.store(out + length, bytes);
    const ends = v128.or(equal(bytes, TAB), equal(bytes, LF));
    marks = i8x16.bitmask(
      v128.or(v128.or(ends, equal(bytes, other)), v128.or(equal(bytes, QUOTE), equal(bytes, BACKSLASH))),
    );
    length += 16;
  } while (marks == 0);
  return length - 16 + ctz(marks);
}

function needsQuotes(at: usize): bool {
  for (let byte = load<u8>(at); !endsCell(byte); byte = load<u8>(++at)) {
    if (byte == QUOTE || byte == COMMA) return true;
    if (byte != BACKSLASH) continue;
    const meant = unescaped(load<u8>(++at));
    if (meant == LF || meant == 13) return true;
  }
  return false;
}

/** Rules out the common cells that start like a formula: blank ones and negative whole or decimal numbers. */
function mayBeFormula(at: usize): bool {
  const start = at;
  while (load<u8>(at) == SPACE) at++;
  const first = load<u8>(at);
  if (first == BACKSLASH) return load<u8>(at, 1) != BACKSLASH && load<u8>(at, 1) != LETTER_N;
  if (first != MINUS || at > start) return first == MINUS || first == 43 || first == 61 || first == 64;
  for (let part = 0; part < 2; part++) {
    const digits = ++at;
    while (u8(load<u8>(at) - 48) < 10) at++;
    if (at == digits) return true;
    if (load<u8>(at) != DOT) break;
  }
  return !endsCell(load<u8>(at));
}

/** For rows of two cells or more. Gives the end of the output; `csvSuspect` then says if a formula may be in it. */
export function writeCsv(at: usize, end: usize, out: usize): usize {
  suspect = false;
  while (at < end) {
    const first = load<u8>(at);
    if (u8(first - 48) >= 10 && first < 97 && !suspect) suspect = mayBeFormula(at);
    let length = inline.always(copyOrdinary(at, out, COMMA));
    if (length > 0 && endsCell(load<u8>(at + length))) {
      at += length;
      out += length;
    } else if (first == BACKSLASH && load<u8>(at, 1) == LETTER_N) at += 2;
    else {
      const quoted = endsCell(first) || needsQuotes(at + length);
      if (quoted) store<u8>(out++, QUOTE);
      while (true) {
        length = inline.always(copyOrdinary(at, out, QUOTE));
        at += length;
        out += length;
        const byte = load<u8>(at);
        if (endsCell(byte)) break;
        at++;
        if (byte == QUOTE) store<u8>(out++, QUOTE);
        const meant: u8 = byte == BACKSLASH ? unescaped(load<u8>(at)) : 0;
        if (meant != 0) at++;
        store<u8>(out++, meant != 0 ? meant : byte);
      }
      if (quoted) store<u8>(out++, QUOTE);
    }
    store<u8>(out++, load<u8>(at++) == TAB ? COMMA : LF);
  }
  return out;
}

export function csvSuspect(): bool {
  return suspect;
}
