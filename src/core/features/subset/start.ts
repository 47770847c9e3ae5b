import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import { fromUtf8 } from '../../base/bytes.ts';
import type { Job } from '../../base/job.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { storedColumns } from '../../rows/columns.ts';
import { pickColumns, splitLines } from '../../rows/copy-text.ts';
import type { RowFilter } from '../../rows/filter.ts';
import { dataEntries, noRowsError } from '../../rows/read.ts';
import type { RawBatch } from '../../rows/row.ts';
import { createFilter, type FilterOptions } from '../filter/filter.ts';
import { positionsOf } from './keys.ts';

/** The rows to start from. */
export interface Start extends FilterOptions {
  table: Table;
  /** Adds the tables that inherit from it. Its partitions are always part of it. */
  withChildren?: boolean;
  /** Only the rows at these places in the table, counted from 0 through its entries in file order. */
  places?: ReadonlySet<number>;
  /** Only the rows for which `fieldsIn` these columns gives one of these lines. */
  having?: { columns: readonly string[]; lines: ReadonlySet<string> };
}

/** For each row, its fields in some columns, joined by tabs. */
export function fieldsIn(table: Table, batch: RawBatch, columns: readonly string[]): string[] {
  return splitLines(fromUtf8(pickColumns(batch.bytes, positionsOf(table, batch.columns, columns))));
}

/** Reports a wrong condition before anything is read, and even if there is no row to try it on. */
export async function checkConditions(archive: Archive, start: Start, job: Job): Promise<void> {
  const { table } = start;
  if (table.definition) await createFilter(archive, table, storedColumns(table), start, job);
}

/** Picks the rows to start from. It must see all batches of `entries`, in order. */
export class Chooser {
  readonly entries: Entry[];
  private seen = 0;
  /** By the names of the columns, which partitions can have in different orders. */
  private readonly filters = new Map<string, Promise<RowFilter | undefined>>();

  constructor(
    private readonly archive: Archive,
    private readonly start: Start,
  ) {
    const { table, withChildren } = start;
    this.entries = dataEntries(archive, table, { withChildren: withChildren || table.partitioned });
    if (this.entries.length === 0) throw noRowsError(table);
  }

  /** Positions in the batch. */
  async choose(batch: RawBatch, job: Job): Promise<number[]> {
    const { table, places, having } = this.start;
    const matches = await (await this.filterFor(batch.columns, job))?.(batch.bytes, job);
    const lines = having && fieldsIn(table, batch, having.columns);
    let chosen = matches?.positions ?? Array.from({ length: batch.count }, (_, at) => at);
    if (places) chosen = chosen.filter((at) => places.has(this.seen + at));
    if (lines) chosen = chosen.filter((at) => having.lines.has(lines[at]!));
    this.seen += batch.count;
    return chosen;
  }

  private filterFor(columns: readonly Column[], job: Job): Promise<RowFilter | undefined> {
    const { archive, start, filters } = this;
    const key = JSON.stringify(columns.map(({ name }) => name));
    // The check has given the notices of a table that has a definition.
    const onNotice = start.table.definition ? undefined : job.onNotice;
    if (!filters.has(key))
      filters.set(key, createFilter(archive, start.table, columns, start, { ...job, onNotice }));
    return filters.get(key)!;
  }
}
