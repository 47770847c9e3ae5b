import { printable } from '../core/base/printable.ts';
import { quoteLiteral } from '../core/base/quoting.ts';
import type { RowDelta } from '../core/base/results.ts';
import type { Cell } from '../core/rows/row.ts';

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
