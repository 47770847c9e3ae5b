import { BACKSLASH, LF, TAB } from './copy-text.ts';
import { kernelSteps } from './row-kernel.ts';

export interface CheckOptions {
  width: number;
  /** Whether bytes past ASCII may be UTF-8. */
  utf8: boolean;
  /** Whether `\xNN` is a stray byte, rather than an escape that is yet to be undone. */
  invalidBytes: boolean;
}

interface Checked {
  end: number;
  count: number;
}

const HIGH_BITS = 0x80808080 | 0;
const LETTER_N = 78;
const LETTER_X = 120;
const SHORT_ESCAPES = new Uint8Array(256);
for (const letter of '\\bfnrtv') SHORT_ESCAPES[letter.charCodeAt(0)] = 1;

/** Sets the high bit of each ASCII byte of `word` that differs from the one repeated in `pattern`. */
export function unlike(word: number, pattern: number): number {
  return ((word ^ pattern) + 0x7f7f7f7f) | 0;
}

/** How many bytes of a little-endian word come before the first whose high bit is set. */
export function bytesBefore(marks: number): number {
  return (31 - Math.clz32(marks & -marks)) >> 3;
}

/** The length of the UTF-8 character of two bytes or more that starts here, or 0 if there is none. */
function utf8Length(bytes: Uint8Array, at: number): number {
  const lead = bytes[at]!;
  const length = lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
  if (length === 0 || at + length > bytes.length) return 0;
  // These bounds rule out overlong forms, surrogates and what lies past U+10FFFF.
  const lowest = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
  const highest = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
  if (bytes[at + 1]! < lowest || bytes[at + 1]! > highest) return 0;
  for (let next = 2; next < length; next++) if ((bytes[at + next]! & 0xc0) !== 0x80) return 0;
  return length;
}

function endsCell(byte: number | undefined): boolean {
  return byte === TAB || byte === LF;
}

/** Finds how far `bytes` holds rows that are already as a raw batch spells them. */
export function checkRows(bytes: Uint8Array, options: CheckOptions): Checked {
  const { width, utf8, invalidBytes } = options;
  const total = { end: 0, count: 0 };
  for (const { rows, loaded } of kernelSteps(bytes)) {
    const { end, count } = loaded
      ? {
          end: loaded.run.checkRows(loaded.at, loaded.end, width, utf8, invalidBytes) - loaded.at,
          count: loaded.run.rowsChecked(),
        }
      : checkRowsPortably(rows, options);
    total.end += end;
    total.count += count;
    if (end < rows.length) break;
  }
  return total;
}

/** Looks at four bytes at a time, and counts tabs without a branch. */
export function checkRowsPortably(bytes: Uint8Array, options: CheckOptions): Checked {
  const { width, utf8, invalidBytes } = options;
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const { length } = bytes;
  let end = 0;
  let count = 0;
  let tabs = 0;
  for (let at = 0; at < length;) {
    while (at + 4 <= length) {
      const word = words.getInt32(at, true);
      const notTab = unlike(word, 0x09090909);
      const control = ~(word + 0x72727272) & notTab; // Below 0x0e.
      const marks = (word | control | ~unlike(word, 0x5c5c5c5c)) & HIGH_BITS;
      const tabBits = ~notTab & HIGH_BITS & ((marks & -marks) - 1);
      tabs += Math.imul(tabBits >>> 7, 0x01010101) >>> 24;
      if (marks !== 0) {
        at += bytesBefore(marks);
        break;
      }
      at += 4;
    }
    if (at === length) break;

    const byte = bytes[at]!;
    let step = 1;
    if (byte === LF) {
      if (width === 0 ? at !== end : tabs !== width - 1) break;
      end = at + 1;
      count++;
      tabs = 0;
    } else if (byte === BACKSLASH) {
      const letter = bytes[at + 1] ?? 0;
      const isNull = letter === LETTER_N && (at === end || bytes[at - 1] === TAB) && endsCell(bytes[at + 2]);
      step = isNull || SHORT_ESCAPES[letter] || (invalidBytes && letter === LETTER_X) ? 2 : 0;
    } else if (byte === TAB) tabs++;
    else if (byte >= 0x80) step = utf8 ? utf8Length(bytes, at) : 0;
    else if (byte === 0 || (byte >= 8 && byte <= 13)) step = 0;
    if (step === 0) break;
    at += step;
  }
  return { end, count };
}
