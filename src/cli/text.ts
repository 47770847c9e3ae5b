import { toUtf8 } from '../core/base/bytes.ts';
import type { DumpError } from '../core/base/errors.ts';
import { printable } from '../core/base/printable.ts';
import { quoteLiteral } from '../core/base/quoting.ts';
import type { RowDelta } from '../core/base/results.ts';
import type { ByteStream } from '../core/base/streams.ts';
import type { Cell } from '../core/rows/row.ts';

/** Lines of cells in columns, safe for a terminal. The columns in `rightAligned` hold numbers. */
export function alignColumns(
  rows: readonly (readonly string[])[],
  rightAligned: readonly number[] = [],
): string {
  const shown = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of shown)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  const pad = (cell: string, column: number): string =>
    rightAligned.includes(column) ? cell.padStart(widths[column]!) : cell.padEnd(widths[column]!);
  return shown.map((row) => `${row.map(pad).join('  ').trimEnd()}\n`).join('');
}

/** JSON leaves C1 controls and direction marks as they are, and terminals obey them. */
export function toJson(value: unknown, indent = 2): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value, null, indent).replace(/[\x7f-\x9f\p{Bidi_Control}\u2028\u2029]/gu, escape)}\n`;
}

export function jsonLine(value: unknown): string {
  return toJson(value, 0).trimEnd();
}

export function errorLines(error: DumpError, hint = error.details.hint): string[] {
  const candidates = (error.details.candidates ?? []).map((name) => `  ${name}`);
  return [`error: ${error.describe()} [${error.code}]`, ...candidates, ...(hint ? [hint] : [])];
}

/** Shows control characters as escapes, so that no text from a dump can drive the terminal. */
export async function* forTerminal(pieces: ByteStream): ByteStream {
  const decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  for await (const piece of pieces)
    yield toUtf8(decoder.decode(piece, { stream: true }).replace(/[^\t\n]+/g, printable));
}

function shown(cell: Cell): string {
  if (cell === null) return 'NULL';
  return /^-?\d+(\.\d+)?$/.test(cell) ? cell : quoteLiteral(cell);
}

/** A line for the row, and one for each of its values. Without a key, the first line has only `word`. */
export function deltaText({ change, key, columns }: RowDelta, word: string = change): string {
  const name = Object.entries(key).map(([column, cell]) => `${column} = ${shown(cell)}`);
  const values = Object.entries(columns).flatMap(([column, cells]) => {
    if (change === 'changed') return `${column}: ${shown(cells.old)} → ${shown(cells.new)}`;
    return Object.hasOwn(key, column) ? [] : `${column}: ${shown(cells.old ?? cells.new)}`;
  });
  const lines = [`  ${word}  ${name.join(', ')}`.trimEnd(), ...values.map((value) => `    ${value}`)];
  return lines.map((line) => `${printable(line)}\n`).join('');
}
