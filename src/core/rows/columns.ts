import type { Entry } from '../archive/entry.ts';
import { DumpError } from '../base/errors.ts';
import { copyColumnNames } from '../catalog/declarations.ts';
import type { Column, Table } from '../catalog/model.ts';

export function isCopyData(entry: Entry): boolean {
  return !!entry.raw('copySql');
}

function isStored(column: Column): boolean {
  return column.generated === undefined;
}

/** The columns whose values, by the definition, a dump holds. */
export function storedColumns(table: Table): Column[] {
  return table.columns.filter(isStored);
}

/** The columns of an entry's rows, unless only its first row can tell. */
export function statedNames(table: Table, entry: Entry): string[] | undefined {
  if (!isCopyData(entry)) return undefined;
  const listed = copyColumnNames(entry);
  if (listed || !table.definition) return listed;
  return table
    .columnsBefore(entry)
    .filter(isStored)
    .map((column) => column.name);
}

export function columnsNamed(table: Table, names: readonly string[]): Column[] {
  const defined = new Map(table.columns.map((column) => [column.name, column]));
  return names.map((name) => defined.get(name) ?? { name, type: undefined });
}

/** The position of a column that the user named. Case matters only where it tells two apart. */
export function findColumn(table: Table, columns: readonly Column[], name: string): number {
  const exact = columns.findIndex((column) => column.name === name);
  if (exact >= 0) return exact;
  const alike = columns.filter((column) => column.name.toLowerCase() === name.toLowerCase());
  if (alike.length === 1) return columns.indexOf(alike[0]!);
  const generated = table.columns.some((column) => column.name === name && column.generated !== undefined);
  const message = generated
    ? `"${name}" is a generated column, so the dump does not hold its values.`
    : `${table.qualifiedName} has no column "${name}".`;
  throw new DumpError('not-found', message, {
    hint: `Its columns are: ${columns.map((column) => column.name).join(', ')}.`,
  });
}
