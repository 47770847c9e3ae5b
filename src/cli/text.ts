import { fromUtf8, toUtf8 } from '../core/base/bytes.ts';
import type { DumpError } from '../core/base/errors.ts';
import { printable } from '../core/base/printable.ts';
import type { ByteStream } from '../core/base/streams.ts';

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

/** JSON leaves C1 controls as they are, and some terminals obey them. */
export function toJson(value: unknown, indent = 2): string {
  const escape = (character: string): string => `\\u00${character.charCodeAt(0).toString(16)}`;
  return `${JSON.stringify(value, null, indent).replace(/[\x7f-\x9f]/g, escape)}\n`;
}

/** How damage appears in every `--json` result. */
export function problemJson({ code, message, details }: DumpError): object {
  return { code, message, offset: details.offset, file: details.file, entry: details.entry?.id };
}

/** Each piece ends with a row, so no character is split. */
export async function* forTerminal(pieces: ByteStream): ByteStream {
  for await (const piece of pieces) yield toUtf8(fromUtf8(piece).replace(/[^\t\n]+/g, printable));
}
