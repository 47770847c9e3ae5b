import { catalogOf } from '../../core/catalog/catalog.ts';
import type { ForeignKey, Table } from '../../core/catalog/model.ts';
import { fileNamer } from '../../core/features/export/plan.ts';
import type { Selection } from '../../protocol/extract.ts';
import type { FileFormat, TableChoice, TableFacts, TableFile, TableSet } from '../../protocol/rows.ts';
import type { DumpSession } from '../dump-session.ts';
import { hasRows } from '../tree/targets.ts';

function hasData(table: Table): boolean {
  return table.data.length > 0;
}

function rowsAreInChildren(table: Table): boolean {
  return !hasData(table) && table.descendants.some(hasData);
}

export function tableChoices({ archive }: DumpSession): TableChoice[] {
  return catalogOf(archive)
    .tables.filter(hasRows)
    .map(({ id, qualifiedName, database }) => ({ id, name: qualifiedName, database }));
}

function generatedColumn(key: ForeignKey): string | undefined {
  const among = (table: Table | undefined, names: string[]): string | undefined => {
    const found = table?.columns.find(
      ({ name, generated }) => generated !== undefined && names.includes(name),
    );
    return found && `${table!.qualifiedName}.${found.name}`;
  };
  return among(key.table, key.columns) ?? among(key.target, key.targetColumns);
}

export function tableFacts(session: DumpSession, entry: number): TableFacts | null {
  const table = session.findTable(entry);
  if (!table) return null;
  return {
    id: table.id,
    name: table.qualifiedName,
    kind: table.kind,
    hasData: hasData(table),
    childrenByDefault: rowsAreInChildren(table),
    partitioned: table.partitioned,
    descendants: table.descendants.length,
    generated: table.columns.filter((column) => column.generated !== undefined).map(({ name }) => name),
    refersTo: table.foreignKeys.map((key) => ({
      columns: key.columns,
      otherName: key.targetName,
      otherColumns: key.targetColumns,
      otherTable: key.target?.id,
      generated: generatedColumn(key),
    })),
    referredBy: table.referencedBy.map((key) => ({
      columns: key.targetColumns,
      otherName: key.table.qualifiedName,
      otherColumns: key.columns,
      otherTable: key.table.id,
      generated: generatedColumn(key),
    })),
  };
}

export function tableSet(session: DumpSession, entry: number, withChildren?: boolean): TableSet | undefined {
  const table = session.findTable(entry);
  if (!table || !hasRows(table)) return undefined;
  return { kind: 'table', table: table.id, withChildren: withChildren ?? rowsAreInChildren(table) };
}

function chosenTables(session: DumpSession, { ids, schemas, database }: Selection): Set<Table> {
  const inDatabase = catalogOf(session.archive).tables.filter(
    (table) => database === undefined || table.database === database,
  );
  if (!ids?.length && !schemas?.length) return new Set(inDatabase);
  return new Set([
    ...inDatabase.filter((table) => schemas?.includes(table.schema)),
    ...(ids ?? []).flatMap((id) => session.findTable(id) ?? []),
  ]);
}

/** No row goes into two files: a parent takes its children's rows only when none of them is chosen too. */
export function tableFiles(session: DumpSession, selection: Selection, format: FileFormat): TableFile[] {
  const chosen = chosenTables(session, selection);
  const holders = (table: Table): Table[] =>
    rowsAreInChildren(table) && table.descendants.some((child) => chosen.has(child))
      ? table.descendants.filter(hasData)
      : [table];
  const tables = new Set([...chosen].filter(hasRows).flatMap(holders));
  const fileNameOf = fileNamer(format);
  return [...tables].map((table) => ({
    set: { kind: 'table', table: table.id, withChildren: rowsAreInChildren(table) },
    name: table.qualifiedName,
    fileName: fileNameOf(table),
    lacksChildren: hasData(table) && table.descendants.some((child) => hasData(child) && !tables.has(child)),
  }));
}
