import { allocate, copyOf, toRaw } from '../base/bytes.ts';
import { allocatePiece, passOn } from '../base/spare-memory.ts';
import { bytesBefore, unlike } from './copy-check.ts';
import { BACKSLASH, LF, TAB } from './copy-text.ts';
import { kernelSteps } from './row-kernel.ts';

const QUOTE = 34;
const COMMA = 44;
const DOT = 46;
const CR = 13;
const LETTER_N = 78;
const UNESCAPED = new Uint8Array(256);
for (const [at, letter] of [...'\\bfnrtv'].entries())
  UNESCAPED[letter.charCodeAt(0)] = '\\\b\f\n\r\t\v'.charCodeAt(at);

const MAY_START_FORMULA = new Uint8Array(256);
for (const character of '=+-@ \t\r\n') MAY_START_FORMULA[character.charCodeAt(0)] = 1;

/** Whether a spreadsheet might run this text. A number with a sign is only a number. */
export function looksLikeFormula(text: string): boolean {
  return /^(\s*[=+\-@]|[\t\r])/.test(text) && !/^[+-]\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text);
}

/** Turns the bytes of raw batches into what `COPY ... (FORMAT csv)` writes, with no string for any cell. */
export class CsvWriter {
  sawFormula = false;

  constructor(private readonly width: number) {}

  /** The result shares no memory with `input`. */
  convert(input: Uint8Array): Uint8Array {
    if (this.width < 2) return this.convertPortably(input);
    let output = allocatePiece(input.length + (input.length >>> 2));
    let length = 0;
    for (const { rows, loaded } of kernelSteps(input)) {
      let part = loaded?.memory.subarray(loaded.out, loaded.run.writeCsv(loaded.at, loaded.end, loaded.out));
      // The kernel only suspects a formula; the portable path decides.
      if (!part || (!this.sawFormula && loaded?.run.csvSuspect())) part = this.convertPortably(rows);
      if (length + part.length > output.length) {
        const larger = allocate(2 * length + part.length);
        larger.set(output.subarray(0, length));
        output = larger;
      }
      output.set(part, length);
      length += part.length;
    }
    return passOn(output.subarray(0, length));
  }

  convertPortably(input: Uint8Array): Uint8Array {
    const { width } = this;
    const { length } = input;
    if (width === 0) return copyOf(input);
    // An empty cell grows most: from one byte to three. Pages that are not written cost nothing.
    const output = allocate(3 * length + 8);
    const source = new DataView(input.buffer, input.byteOffset, length);
    const target = new DataView(output.buffer, output.byteOffset, output.length);
    let to = 0;
    let cell = 0;
    let quoted = false;
    let isNull = false;
    for (let at = 0; at < length;) {
      while (at + 4 <= length) {
        const word = source.getInt32(at, true);
        target.setInt32(to, word, true);
        const low = word & 0x7f7f7f7f;
        const ordinary =
          (low + 0x75757575) & unlike(low, 0x22222222) & unlike(low, 0x2c2c2c2c) & unlike(low, 0x5c5c5c5c);
        const marks = ~(ordinary | word) & 0x80808080;
        const run = marks === 0 ? 4 : bytesBefore(marks);
        at += run;
        to += run;
        if (marks !== 0) break;
      }
      if (at === length) break;

      let byte = input[at++]!;
      if (byte === TAB || byte === LF) {
        if (!this.sawFormula && to > cell && MAY_START_FORMULA[output[quoted ? cell + 1 : cell]!]) {
          this.sawFormula = looksLikeFormula(toRaw(output, quoted ? cell + 1 : cell, to));
        }
        const isEndMarker =
          width === 1 && to === cell + 2 && output[cell] === BACKSLASH && output[cell + 1] === DOT;
        if (!quoted && (isEndMarker || (to === cell && !isNull))) {
          openQuote(output, cell, to++);
          quoted = true;
        }
        if (quoted) output[to++] = QUOTE;
        output[to++] = byte === TAB ? COMMA : LF;
        cell = to;
        quoted = isNull = false;
        continue;
      }
      if (byte === BACKSLASH) {
        const letter = input[at]!;
        isNull = letter === LETTER_N;
        if (isNull || UNESCAPED[letter]) at++;
        if (isNull) continue;
        byte = UNESCAPED[letter] || BACKSLASH;
      }
      if (!quoted && (byte === QUOTE || byte === COMMA || byte === LF || byte === CR)) {
        openQuote(output, cell, to++);
        quoted = true;
      }
      if (byte === QUOTE) output[to++] = QUOTE;
      output[to++] = byte;
    }
    return output.subarray(0, to);
  }
}

/** Makes room for a quote before the part of a cell that is written already. */
function openQuote(output: Uint8Array, start: number, end: number): void {
  if (end - start > 32) output.copyWithin(start + 1, start, end);
  else for (let at = end; at > start; at--) output[at] = output[at - 1]!;
  output[start] = QUOTE;
}
