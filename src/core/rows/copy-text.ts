import { fromRaw, fromUtf8, indexOf, KiB, toRaw, toUtf8, type Raw } from '../base/bytes.ts';
import type { Cell, Row } from './row.ts';

// A field is a cell as a raw batch spells it: see `RawBatch`.

export const NULL_FIELD = '\\N';
export const TAB = 9;
export const LF = 10;
export const BACKSLASH = 92;

const ESCAPES: Record<string, string> = {
  '\\': '\\\\',
  '\b': '\\b',
  '\f': '\\f',
  '\n': '\\n',
  '\r': '\\r',
  '\t': '\\t',
  '\v': '\\v',
};
const UNESCAPED = Object.fromEntries(Object.entries(ESCAPES).map(([plain, escape]) => [escape, plain]));

export function toField(cell: Cell): string {
  return cell === null ? NULL_FIELD : cell.replace(/[\\\b\f\n\r\t\v]/g, (plain) => ESCAPES[plain]!);
}

/** A stray byte stays as `\xNN`. */
export function toCell(field: string): Cell {
  if (!field.includes('\\')) return field;
  return field === NULL_FIELD ? null : field.replace(/\\[\\bfnrtv]/g, (escape) => UNESCAPED[escape]!);
}

/** Whether a field has `\xNN` for a byte that is not text, which its cell no longer tells from those characters. */
export function hasStrayByte(field: string): boolean {
  return field.includes('\\x') && field.replaceAll('\\\\', '').includes('\\x');
}

/** Most text is ASCII, which needs no decoding. */
export function rawToText(raw: Raw): string {
  return /[\x80-\xff]/.test(raw) ? fromUtf8(fromRaw(raw)) : raw;
}

export function rawToCell(field: Raw): Cell {
  return toCell(rawToText(field));
}

/** A batch as runs of whole lines. One string for all of it would stay in memory until a full collection. */
export function* rawSlices(bytes: Uint8Array): Generator<Raw> {
  for (let start = 0, end; start < bytes.length; start = end) {
    end = indexOf(bytes, LF, start + 32 * KiB) + 1 || bytes.length;
    yield toRaw(bytes, start, end);
  }
}

export function splitLines(text: string): string[] {
  const lines = text.split('\n');
  lines.pop();
  return lines;
}

export function joinLines(lines: readonly string[]): string {
  return lines.length > 0 ? `${lines.join('\n')}\n` : '';
}

/** `width` tells a row of no cells from a row of one empty cell. */
export function decodeFields(bytes: Uint8Array, width: number): string[][] {
  return splitLines(fromUtf8(bytes)).map((line) => (width === 0 ? [] : line.split('\t')));
}

export function decodeRows(bytes: Uint8Array, width: number): Row[] {
  const rows: Row[] = decodeFields(bytes, width);
  for (const row of rows) for (let at = 0; at < row.length; at++) row[at] = toCell(row[at]!);
  return rows;
}

export function encodeFields(rows: readonly (readonly string[])[]): Uint8Array {
  return toUtf8(joinLines(rows.map((fields) => fields.join('\t'))));
}

export function encodeRows(rows: readonly (readonly Cell[])[]): Uint8Array {
  return encodeFields(rows.map((row) => row.map(toField)));
}

/** Where the line starts that lies `count` lines after the one at `from`. */
export function skipLines(bytes: Uint8Array, count: number, from = 0): number {
  let at = from;
  for (let line = 0; line < count && at < bytes.length; line++)
    at = bytes.indexOf(LF, at) + 1 || bytes.length;
  return at;
}

export function sliceRows(bytes: Uint8Array, first: number, count: number): Uint8Array {
  const start = skipLines(bytes, first);
  return bytes.subarray(start, skipLines(bytes, count, start));
}

/** Keeps the cells at these positions, in this order. */
export function pickColumns(bytes: Uint8Array, positions: readonly number[]): Uint8Array {
  const needed = Math.max(-1, ...positions) + 1;
  const lines = splitLines(toRaw(bytes)).map((line) => {
    const fields = line.split('\t', needed);
    return positions.map((position) => fields[position]).join('\t');
  });
  return fromRaw(joinLines(lines));
}

/** Keeps the rows at these positions. */
export function pickRows(bytes: Uint8Array, positions: readonly number[]): Uint8Array {
  const lines = splitLines(toRaw(bytes));
  return fromRaw(joinLines(positions.map((position) => lines[position]!)));
}
