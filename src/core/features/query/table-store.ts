import type { Archive } from '../../archive/archive.ts';
import { fromRaw, toRaw } from '../../base/bytes.ts';
import { undecodedNotice } from '../../base/encoding.ts';
import type { DumpError, Notice } from '../../base/errors.ts';
import { throwIfCancelled, unlessCancelled, type Job } from '../../base/job.ts';
import { Lock } from '../../base/lock.ts';
import type { ByteStream } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Column, Table } from '../../catalog/model.ts';
import type { Scope } from '../../catalog/names.ts';
import { untypedNotice } from '../../postgres/column-types.ts';
import { storedColumns } from '../../rows/columns.ts';
import { joinLines, splitLines } from '../../rows/copy-text.ts';
import { spoilsOneTable } from '../../rows/counts.ts';
import type { Matches } from '../../rows/filter.ts';
import { dataEntries, noRowsError, readRaw, statedColumns } from '../../rows/read.ts';
import type { RawBatch } from '../../rows/row.ts';
import { createFilter, type FilterOptions } from '../filter/filter.ts';
import type { DuckDb } from './duckdb.ts';
import { StoredTable, type DeclaredColumn } from './stored-table.ts';

export interface TableRows {
  table: Table;
  withChildren: boolean;
}

export function declaredColumns(
  archive: Archive,
  scope: Scope,
  columns: readonly Column[],
): DeclaredColumn[] {
  return columns.map(({ name, type }) => ({ name, type, base: catalogOf(archive).baseType(type, scope) }));
}

/** Refuses a table whose rows the dump does not hold, so that it never passes for an empty one. */
export function requireRows(archive: Archive, rows: TableRows): void {
  const { table } = rows;
  const [problem] = archive.problems;
  // Where the list of entries is damaged, a partition or its rows may be missing from it.
  if (problem && (table.data.length === 0 || rowlessChildren(rows).length > 0)) throw problem;
  if (dataEntries(archive, table, rows).length > 0) return;
  if (table.partitioned && rowlessChildren(rows).length === 0) return;
  throw noRowsError(table);
}

function rowlessChildren({ table, withChildren }: TableRows): Table[] {
  return withChildren
    ? [table, ...table.descendants].filter((part) => !part.partitioned && part.data.length === 0)
    : [];
}

/** So that a pipe will do. */
export function inFileOrder<T extends TableRows>(archive: Archive, tables: readonly T[]): T[] {
  const place = (rows: T): number => archive.entries.indexOf(dataEntries(archive, rows.table, rows)[0]!);
  return tables.toSorted((a, b) => place(a) - place(b));
}

/** Picks the positions of the columns that are worth storing. */
export type ColumnChoice = (columns: readonly Column[]) => number[];

export interface ReadOptions {
  /** The other columns are never available. */
  choose?: ColumnChoice;
  /** Keeps what can be read of a damaged table, and records the damage with the rows. */
  salvage?: boolean;
}

/** The tables of a dump that have been read into a database. Each is read once. */
export class TableStore {
  private readonly slots = new Map<string, { lock: Lock; table?: StoredTable }>();

  constructor(
    readonly archive: Archive,
    readonly database: DuckDb,
  ) {}

  async get(rows: TableRows, job: Job, options: ReadOptions = {}): Promise<StoredTable> {
    const key =
      dataEntries(this.archive, rows.table, rows)
        .map(({ id }) => id)
        .join() + ` of ${rows.table.id}`;
    const slot = this.slots.get(key) ?? { lock: new Lock() };
    this.slots.set(key, slot);
    // If the caller who is reading it stops, the next in line starts again.
    const table = await unlessCancelled(
      slot.lock.run(async () => (slot.table ??= await this.read(rows, job, options))),
      job,
    );
    if (table.stored.damage && !options.salvage) throw table.stored.damage;
    return table;
  }

  /** A new table, which the caller drops. With conditions, one more stored column has each row's number. */
  async read(
    rows: TableRows,
    job: Job,
    { choose, salvage, ...conditions }: ReadOptions & FilterOptions,
  ): Promise<StoredTable> {
    throwIfCancelled(job);
    const { archive, database } = this;
    const { table, withChildren } = rows;
    const name = table.qualifiedName;
    requireRows(archive, rows);

    const onProgress: Job['onProgress'] = (progress) =>
      job.onProgress?.({ ...progress, task: `Reading ${name}` });
    let damage: DumpError | undefined;
    async function* readable(): AsyncGenerator<RawBatch> {
      try {
        yield* readRaw(archive, table, {
          withChildren,
          signal: job.signal,
          onProgress,
          skipsBadRows: salvage,
        });
      } catch (error) {
        if (!salvage || !spoilsOneTable(error)) throw error;
        damage = error;
      }
    }
    const batches = readable();
    try {
      const first = await batches.next();
      const columns = first.done ? (statedColumns(table, rows) ?? storedColumns(table)) : first.value.columns;
      const filter = await createFilter(archive, table, columns, conditions, job);
      let undecoded = false;
      async function* bytes(): ByteStream {
        for (let next = first; !next.done; next = await batches.next()) {
          undecoded ||= next.value.undecoded;
          yield filter ? numberedMatches(next.value, await filter(next.value.bytes, job)) : next.value.bytes;
        }
      }
      const stored = await database.load(bytes(), columns.length + (filter ? 1 : 0), job, choose?.(columns));
      const declared = declaredColumns(archive, table, columns);
      return new StoredTable(
        database,
        name,
        declared,
        { ...stored, damage },
        noticesOf(rows, columns, undecoded),
      );
    } finally {
      await batches.return(undefined);
    }
  }
}

function numberedMatches(batch: RawBatch, { bytes, positions }: Matches): Uint8Array {
  return fromRaw(
    joinLines(splitLines(toRaw(bytes)).map((line, at) => `${line}\t${batch.firstRow + positions[at]!}`)),
  );
}

function noticesOf(rows: TableRows, columns: readonly Column[], undecoded: boolean): Notice[] {
  const name = rows.table.qualifiedName;
  const notices: Notice[] = [];
  const rowless = rowlessChildren(rows).map((child) => child.qualifiedName);
  if (rowless.length > 0) {
    const some = rowless.slice(0, 5).join(', ') + (rowless.length > 5 ? ', …' : '');
    notices.push({ code: 'children', message: `${name} may lack rows: the dump holds none for ${some}.` });
  }
  if (columns.some((column) => column.type === undefined))
    notices.push(untypedNotice({ qualifiedName: name }));
  if (undecoded) notices.push(undecodedNotice(rows.table.qualifiedName));
  return notices;
}
