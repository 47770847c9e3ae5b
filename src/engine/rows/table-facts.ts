import { catalogOf } from '../../core/catalog/catalog.ts';
import type { Table } from '../../core/catalog/model.ts';
import { fileNamer } from '../../core/features/export/file-names.ts';
import type { FileFormat, TableChoice, TableFacts, TableFile } from '../../protocol/rows.ts';
import type { Session } from '../session.ts';

function rowsAreInChildren(table: Table): boolean {
  return table.data.length === 0 && table.descendants.some((child) => child.data.length > 0);
}

function hasRows(table: Table): boolean {
  return table.data.length > 0 || rowsAreInChildren(table);
}

export function tableChoices({ archive }: Session): TableChoice[] {
  return catalogOf(archive)
    .tables.filter(hasRows)
    .map(({ id, qualifiedName, database }) => ({ id, name: qualifiedName, database }));
}

export function tableFacts(session: Session, entry: number): TableFacts | null {
  const table = catalogOf(session.archive).tableOf(session.entry(entry));
  if (!table) return null;
  return {
    id: table.id,
    name: table.qualifiedName,
    kind: table.kind,
    hasData: table.data.length > 0,
    childrenByDefault: rowsAreInChildren(table),
    partitioned: table.partitioned,
    descendants: table.descendants.length,
    generated: table.columns.filter((column) => column.generated !== undefined).map(({ name }) => name),
    refersTo: table.foreignKeys.map((key) => ({
      columns: key.columns,
      otherName: key.targetName,
      otherColumns: key.targetColumns,
      otherTable: key.target?.id,
    })),
    referredBy: table.referencedBy.map((key) => ({
      columns: key.targetColumns,
      otherName: key.table.qualifiedName,
      otherColumns: key.columns,
      otherTable: key.table.id,
    })),
  };
}

/** No row goes into two files: a parent takes its children's rows only when none of them is chosen too. */
export function tableFiles(session: Session, entries: number[] | undefined, format: FileFormat): TableFile[] {
  const catalog = catalogOf(session.archive);
  const chosen = new Set(
    entries?.flatMap((id) => catalog.tableOf(session.entry(id)) ?? []) ?? catalog.tables,
  );
  const fileNameOf = fileNamer(format);
  const tables = [...chosen].filter(hasRows).flatMap((table): Table[] => {
    if (table.data.length > 0 || !table.descendants.some((child) => chosen.has(child))) return [table];
    return table.descendants.filter((child) => child.data.length > 0);
  });
  return [...new Set(tables)].map((table) => ({
    set: { kind: 'table', table: table.id, withChildren: rowsAreInChildren(table) },
    name: table.qualifiedName,
    fileName: fileNameOf(table),
  }));
}
