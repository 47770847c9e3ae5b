import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import type { Job } from '../../base/job.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { storedColumns } from '../../rows/columns.ts';
import type { RowFilter } from '../../rows/filter.ts';
import { dataEntries, noRowsError } from '../../rows/read.ts';
import type { RawBatch } from '../../rows/row.ts';
import { createFilter, type FilterOptions } from '../filter/filter.ts';

/** The rows to start from. */
export interface Start extends FilterOptions {
  table: Table;
  /** Adds the tables that inherit from it. Its partitions are always part of it. */
  withChildren?: boolean;
  /** Only the rows at these places in the table, counted from 0 through its entries in file order. */
  places?: ReadonlySet<number>;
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
  async choose({ bytes, columns, count }: RawBatch, job: Job): Promise<number[]> {
    const { places } = this.start;
    const matches = await (await this.filterFor(columns, job))?.(bytes, job);
    const positions = matches?.positions ?? Array.from({ length: count }, (_, at) => at);
    const chosen = places ? positions.filter((position) => places.has(this.seen + position)) : positions;
    this.seen += count;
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
