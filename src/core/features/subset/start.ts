import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { storedColumns } from '../../rows/columns.ts';
import { createFilter, type Condition } from '../../rows/filter.ts';
import { dataEntries, noRowsError } from '../../rows/read.ts';
import type { RawBatch } from '../../rows/row.ts';

/** The rows to start from. */
export interface Start {
  table: Table;
  where?: readonly Condition[];
  /** Adds the tables that inherit from it. Its partitions are always part of it. */
  withChildren?: boolean;
  /** Only the rows at these places in the table, counted from 0 through its entries in file order. */
  places?: ReadonlySet<number>;
}

/** Reports a wrong condition before anything is read, and even if there is no row to try it on. */
export function checkConditions(archive: Archive, { table, where = [] }: Start): void {
  if (table.definition) createFilter(catalogOf(archive), table, storedColumns(table), where);
}

/** Picks the rows to start from. It must see all batches of `entries`, in order. */
export class Chooser {
  readonly entries: Entry[];
  private seen = 0;

  constructor(
    private readonly archive: Archive,
    private readonly start: Start,
  ) {
    const { table, withChildren } = start;
    this.entries = dataEntries(archive, table, { withChildren: withChildren || table.partitioned });
    if (this.entries.length === 0) throw noRowsError(table);
    checkConditions(archive, start);
  }

  /** Positions in the batch. */
  choose({ bytes, columns, count }: RawBatch): number[] {
    const { table, where = [], places } = this.start;
    const { positions } = createFilter(catalogOf(this.archive), table, columns, where)(bytes);
    const chosen = places ? positions.filter((position) => places.has(this.seen + position)) : positions;
    this.seen += count;
    return chosen;
  }
}
