import { FILE_FORMATS, type FileFormat, type RowFormat, type RowRange } from '../../protocol/rows.ts';
import { host, pick } from '../app/host.ts';
import type { Rows } from './use-rows.ts';

// The engine makes all of these from whole values: the grid holds only the start of a long one.

/** One cell is copied as it is; several are copied for a spreadsheet. */
export function copySelection(rows: Rows): Promise<unknown> {
  const { start, end, columns } = rows.grid.range;
  const oneCell = end === start + 1 && columns.length === 1 && rows.grid.rowCount > 0;
  return oneCell ? deliverValue(rows, 'clipboard') : copyAs(rows, 'tsv', false);
}

export function copyAs({ set, name, grid }: Rows, format: RowFormat, header = true): Promise<unknown> {
  return host.call('deliver', {
    output: { name: 'rows.export', params: { set, format, header, range: grid.range } },
    to: 'clipboard',
    title: `Copy from ${name}`,
    fileName: `${name}.txt`,
    canSalvage: true,
  });
}

export function deliverValue(
  { set, name, grid }: Rows,
  to: 'clipboard' | 'file',
  extension = 'txt',
): Promise<unknown> {
  const { row, column } = grid.selection.active;
  const columnName = grid.columns[column]?.name ?? '';
  return host.call('deliver', {
    output: { name: 'rows.value', params: { set, row, column } },
    to,
    title: `${to === 'file' ? 'Save' : 'Copy'} ${columnName}`,
    fileName: `${name}.${columnName}.${grid.rowNumber(row) ?? row + 1}.${extension}`,
  });
}

/** Asks for the format, and exports the range or else every row and column. */
export async function exportRows({ set, name }: Rows, what: string, range?: RowRange): Promise<void> {
  const title = `Export ${what} of ${name}`;
  const formats = Object.keys(FILE_FORMATS) as FileFormat[];
  const format = await pick(title, formats, (one) => FILE_FORMATS[one]);
  if (!format) return;
  await host.call('deliver', {
    output: { name: 'rows.export', params: { set, format, range } },
    to: 'file',
    title,
    fileName: `${name}.${FILE_FORMATS[format].extension}`,
    canSalvage: true,
  });
}
