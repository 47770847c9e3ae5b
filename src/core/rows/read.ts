import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { DumpError, isDamage } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { Column, Table } from '../catalog/model.ts';
import { columnsNamed, statedNames, storedColumns } from './columns.ts';
import { decodeRows, pickColumns } from './copy-text.ts';
import type { RawBatch, RowBatch } from './row.ts';
import { RowScan } from './scan.ts';

export interface RowOptions extends Job {
  /** Adds the rows of partitions and child tables, with the parent's columns. */
  withChildren?: boolean;
}

/** The entries that hold a table's rows, in file order. */
export function dataEntries(archive: Archive, table: Table, { withChildren }: RowOptions = {}): Entry[] {
  if (!withChildren || table.children.length === 0) return [...table.data];
  const wanted = new Set([table, ...table.descendants].flatMap(({ data }) => data.map(({ id }) => id)));
  return archive.entries.filter((entry) => wanted.has(entry.id));
}

/** The columns of a table's rows, unless its first row is needed to tell. */
export function statedColumns(table: Table, { withChildren }: RowOptions = {}): Column[] | undefined {
  const [entry] = table.data;
  if (!entry || (withChildren && table.children.length > 0)) return storedColumns(table);
  const names = statedNames(table, entry);
  return names && columnsNamed(table, names);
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

/** A table's rows without a string for each cell. Damage is thrown after the rows that came before it. */
export async function* readRaw(
  archive: Archive,
  table: Table,
  options: RowOptions = {},
): AsyncGenerator<RawBatch> {
  let columns: readonly Column[] | undefined = statedColumns(table, options);
  let firstRow = 0;
  for (const entry of dataEntries(archive, table, options)) {
    const { signal, onProgress } = options;
    for await (const batch of new RowScan(archive, entry, { signal, onProgress, ahead: true }).batches()) {
      yield withColumns({ ...batch, firstRow }, (columns ??= batch.columns));
      firstRow += batch.count;
    }
  }
}

export async function* readRows(
  archive: Archive,
  table: Table,
  options: RowOptions = {},
): AsyncGenerator<RowBatch> {
  for await (const { bytes, columns, firstRow, origin } of readRaw(archive, table, options)) {
    yield { rows: decodeRows(bytes, columns.length), columns, firstRow, origin };
  }
}
