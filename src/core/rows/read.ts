import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { fromRaw, toRaw, toUtf8 } from '../base/bytes.ts';
import { DumpError, isDamage } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Column, Table } from '../catalog/model.ts';
import { lineage } from '../catalog/relations.ts';
import { isOnlyBadRows } from './bad-rows.ts';
import { columnsNamed, statedNames, storedColumns } from './columns.ts';
import { pickColumns } from './copy-text.ts';
import { InsertColumns } from './insert-columns.ts';
import type { RawBatch } from './row.ts';
import { RowScan, type ScanOptions } from './scan.ts';

export interface RowOptions
  extends Job, Pick<ScanOptions, 'lossless' | 'isUsed' | 'skipsBadRows' | 'keepsNothing'> {
  /** Adds the rows of partitions and child tables, with the parent's columns. */
  withChildren?: boolean;
}

/** The entries that hold a table's rows, in file order. */
export function dataEntries(archive: Archive, table: Table, { withChildren }: RowOptions = {}): Entry[] {
  if (!withChildren || table.children.length === 0) return [...table.data];
  const wanted = new Set([table, ...table.descendants].flatMap(({ data }) => data.map(({ id }) => id)));
  return archive.entries.filter((entry) => wanted.has(entry.id));
}

/** For a table without `dataEntries`, which must never pass for an empty one. */
export function noRowsError({ kind, qualifiedName }: Table): DumpError {
  const what = kind === 'table' ? 'only the definition of' : `no rows for the ${kind}`;
  return new DumpError('not-found', `The dump holds ${what} ${qualifiedName}.`);
}

/** The columns of a table's rows, unless its first row is needed to tell. */
export function statedColumns(table: Table, { withChildren }: RowOptions = {}): Column[] | undefined {
  const [entry] = table.data;
  if (!entry || (withChildren && table.children.length > 0)) return storedColumns(table);
  const names = statedNames(table, entry);
  if (!names || table.data.length === 1) return names && columnsNamed(table, names);
  const first = new Set(table.columnsBefore(entry).map(({ name }) => name));
  const added = storedColumns(table).flatMap(({ name }) => (first.has(name) ? [] : name));
  return columnsNamed(table, [
    ...new Set([...table.data.flatMap((part) => statedNames(table, part) ?? []), ...added]),
  ]);
}

/** The columns of a table's rows. This may read the first row, so on a pipe use those of a batch instead. */
export async function rowColumns(
  archive: Archive,
  table: Table,
  options: RowOptions = {},
): Promise<readonly Column[]> {
  const stated = statedColumns(table, options);
  if (stated) return stated;
  try {
    for await (const { columns } of readRaw(archive, table, options)) return columns;
  } catch (error) {
    // Whoever reads the rows meets the same fault.
    if (!isDamage(error)) throw error;
  }
  return storedColumns(table);
}

/** Gives a batch these columns, matching its own by name. */
export function withColumns<T extends RawBatch>(batch: T, columns: readonly Column[]): T {
  const own = batch.columns;
  if (own.length === columns.length && own.every((column, at) => column.name === columns[at]!.name)) {
    return { ...batch, columns };
  }
  const places = new Map(own.map((column, at) => [column.name, at]));
  const positions = columns.map(({ name }) => {
    const position = places.get(name);
    if (position !== undefined) return position;
    const { entry } = batch.origin;
    throw new DumpError('unsupported', `The rows of ${entry.qualifiedName} have no column "${name}".`, {
      entry: entry.reference,
      hint: 'Read that table by itself.',
    });
  });
  return { ...batch, columns, bytes: pickColumns(batch.bytes, positions) };
}

/** As `withColumns`, for a script whose statements fill different columns of `table`: none is lost in silence. */
export function withColumnsOf<T extends RawBatch>(
  archive: Archive,
  table: Table,
  batch: T,
  columns: readonly Column[],
): T {
  const { entry } = batch.origin;
  const isOwn =
    table.data.length > 1 && batch.columns !== columns && catalogOf(archive).tableOf(entry) === table;
  if (!isOwn) return withColumns(batch, columns);
  const lacking = (some: readonly Column[], all: readonly Column[]): Column[] => {
    const names = new Set(some.map(({ name }) => name));
    return all.filter(({ name }) => !names.has(name));
  };
  const missing = lacking(batch.columns, columns);
  const defaults = missing.map(({ name }) => new InsertColumns(archive, entry).defaultField(name));
  const odd = lacking(columns, batch.columns)[0] ?? missing.find((_, at) => defaults[at] === undefined);
  if (odd) {
    const message = `Only some of the rows of ${table.qualifiedName} have a value for "${odd.name}".`;
    throw new DumpError('unsupported', message, {
      entry: entry.reference,
      hint: 'Its statements can still be extracted as SQL.',
    });
  }
  if (missing.length === 0) return withColumns(batch, columns);
  const ending = toRaw(toUtf8(`${batch.columns.length > 0 ? '\t' : ''}${defaults.join('\t')}\n`));
  const bytes = fromRaw(toRaw(batch.bytes).replaceAll('\n', () => ending));
  return withColumns({ ...batch, bytes, columns: [...batch.columns, ...missing] }, columns);
}

/** The entries that hold a table's rows, also those that the pass over a plain dump has yet to come to. */
export async function* followEntries(
  archive: Archive,
  table: Table,
  options: RowOptions = {},
): AsyncGenerator<Entry> {
  if (archive.loaded) return yield* dataEntries(archive, table, options);
  const catalog = catalogOf(archive);
  for await (const entry of archive.walk(options)) {
    const owner = entry.type === 'TABLE DATA' ? catalog.tableOf(entry) : undefined;
    if (owner === table || (owner && options.withChildren && isBelow(owner, table))) yield entry;
  }
}

function isBelow(table: Table, ancestor: Table): boolean {
  return table !== ancestor && lineage(table, ({ parents }) => parents).has(ancestor);
}

/** A table's rows without a string for each cell. Damage is thrown after the rows that came before it. */
export async function* readRaw(
  archive: Archive,
  table: Table,
  options: RowOptions = {},
): AsyncGenerator<RawBatch> {
  let columns: readonly Column[] | undefined = statedColumns(table, options);
  let firstRow = 0;
  let badRows: DumpError | undefined;
  const { signal, onProgress, isUsed, skipsBadRows, lossless, keepsNothing } = options;
  for (const entry of dataEntries(archive, table, options)) {
    const scan = new RowScan(archive, entry, {
      signal,
      onProgress,
      isUsed,
      skipsBadRows,
      lossless,
      keepsNothing,
      ahead: true,
    });
    try {
      for await (const batch of scan.batches()) {
        yield withColumnsOf(archive, table, { ...batch, firstRow }, (columns ??= batch.columns));
        firstRow += batch.count;
      }
    } catch (error) {
      if (!skipsBadRows || !isOnlyBadRows(error)) throw error;
      badRows ??= error;
    }
  }
  if (badRows) throw badRows;
}
