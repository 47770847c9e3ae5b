import { plural } from '../../core/base/format.ts';
import type { DataFigures, TableListing } from '../../protocol/overview.ts';
import type { Failure } from '../../protocol/rpc.ts';

export interface TableRow extends TableListing {
  /** Its own; for a partitioned table, those of its partitions. Absent until all are known. */
  rows?: number;
  storedBytes?: number;
  failure?: Failure;
  /** Where its rows are, if not all in itself. */
  note?: string;
}

function sumOf(parts: (number | undefined)[]): number | undefined {
  const known = parts.length > 0 && parts.every((part) => part !== undefined);
  return known ? parts.reduce((sum, part) => sum + part, 0) : undefined;
}

/** Joins the tables with what has been learnt of their data. */
export function tableRows(
  tables: readonly TableListing[],
  figures: ReadonlyMap<number, DataFigures>,
  problems: readonly Failure[],
): TableRow[] {
  const byId = new Map(tables.map((table) => [table.id, table]));
  const damage = new Map(problems.map((problem) => [problem.details?.entry?.id, problem]));
  return tables.map((table) => {
    const holders = (table.descendants ?? [])
      .flatMap((id) => byId.get(id) ?? [])
      .filter((child) => !child.partitioned);
    const data = table.partitioned ? holders.flatMap((child) => child.data) : table.data;
    const rows = sumOf(data.map((id) => figures.get(id)?.rows));
    const storedBytes = sumOf(data.map((id) => figures.get(id)?.storedBytes));
    const failure = data.map((id) => figures.get(id)?.failure ?? damage.get(id)).find(Boolean);
    return {
      ...table,
      rows,
      // Data that is missing has no size, and must not look like an empty table.
      storedBytes: failure && !storedBytes ? undefined : storedBytes,
      failure,
      note: noteOn(table, holders.length, rows),
    };
  });
}

function noteOn(table: TableListing, children: number, rows: number | undefined): string | undefined {
  if (table.partitioned)
    return children > 0 ? `rows are in ${plural(children, 'partition')}` : 'no partitions';
  if (children > 0) return `${rows ? 'more rows' : 'rows'} are in ${plural(children, 'child table')}`;
  return table.data.length === 0 ? 'definition only' : undefined;
}

/** The rows of all tables, each counted once; absent until all are known. */
export function totalRows(rows: readonly TableRow[]): number | undefined {
  return sumOf(rows.filter((row) => row.data.length > 0).map((row) => (row.failure ? undefined : row.rows)));
}
