import type { Archive } from '../archive/archive.ts';
import { DumpError } from '../base/errors.ts';
import { quoteName } from '../base/quoting.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Column, Table } from '../catalog/model.ts';
import { findColumn, statedNames, storedColumns } from './columns.ts';

export interface NamedColumn {
  table: Table;
  column: string;
}

/** The columns that the rows of a table have, also in a dump without definitions. */
export function columnsOf(table: Table): Column[] {
  const [entry] = table.data;
  if (table.definition || !entry) return storedColumns(table);
  return (statedNames(table, entry) ?? []).map((name) => ({ name, type: undefined }));
}

/** Reads `table.column` or `schema.table.column`. There is one for each database of a pg_dumpall file that has the table. */
export function findColumns(archive: Archive, name: string): NamedColumn[] {
  const catalog = catalogOf(archive);
  const splits = [...name.matchAll(/\./g)].map(({ index }) =>
    [name.slice(0, index), name.slice(index + 1)].map(withoutQuotes),
  );
  if (splits.length === 0) throw new DumpError('usage', `"${name}" is not of the form table.column.`);
  const [tableName, column] = (splits.findLast(([table]) => catalog.matching({ table: table! }).length > 0) ??
    splits.at(-1)) as [string, string];
  const tables = catalog.matching({ table: tableName });
  if (tables.length === 0) catalog.find({ table: tableName });
  const candidates = [...new Set(tables.map((table) => table.qualifiedName))];
  if (candidates.length > 1) {
    throw new DumpError('ambiguous', `"${tableName}" names ${candidates.length} tables.`, {
      candidates,
      hint: 'Write schema.table.column.',
    });
  }
  return tables.map((table) => {
    if (table.kind.endsWith('view'))
      throw new DumpError('usage', `${table.qualifiedName} is a view. Name a table that it reads.`);
    const columns = columnsOf(table);
    return { table, column: columns[findColumn(table, columns, column)]!.name };
  });
}

/** With its schema only where another table has its name. */
export function shortName(archive: Archive, table: Table): string {
  const alike = catalogOf(archive).matching({ table: table.name });
  return alike.every(({ schema }) => schema === table.schema) ? table.name : table.qualifiedName;
}

/** What `findColumns` reads. */
export function columnName(archive: Archive, { table, column }: NamedColumn): string {
  return [shortName(archive, table), column]
    .map((name) => (name.includes('"') ? quoteName(name) : name))
    .join('.');
}

function withoutQuotes(name: string): string {
  return name.replace(/"((?:[^"]|"")*)"/g, (_, inner: string) => inner.replaceAll('""', '"'));
}
