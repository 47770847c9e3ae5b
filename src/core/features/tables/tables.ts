import type { Archive } from '../../archive/archive.ts';
import { mapData } from '../../archive/data-tasks.ts';
import type { Entry } from '../../archive/entry.ts';
import type { Job } from '../../base/job.ts';
import type { TableSummary } from '../../base/results.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { columnsNamed, storedColumns } from '../../rows/columns.ts';
import { COUNT_ROWS, knownCount, rememberCount, saveCounts, type RowCount } from '../../rows/counts.ts';
import { statedColumns } from '../../rows/read.ts';

export interface ListOptions {
  wanted?: (entry: Entry) => boolean;
  /** False leaves `columns` empty: parsing the definition of a small table takes longer than counting its rows. */
  withColumns?: boolean;
}

function total(counts: readonly RowCount[], field: 'rows' | 'rawBytes' | 'storedBytes'): number {
  return counts.reduce((sum, count) => sum + count[field], 0);
}

function columnsOf(table: Table, names: string[] | undefined): TableSummary['columns'] {
  const columns = statedColumns(table) ?? (names ? columnsNamed(table, names) : storedColumns(table));
  table.release();
  return columns.map(({ name, type }) => ({ name, type: type ?? null }));
}

function summarize(table: Table, counts: ReadonlyMap<number, RowCount>, withColumns: boolean): TableSummary {
  const countsOf = ({ data }: Table): RowCount[] => data.flatMap((entry) => counts.get(entry.id) ?? []);
  const own = countsOf(table);
  const error = own.find((count) => count.error)?.error;
  const { descendants, database, schema, name } = table;
  const below = descendants.flatMap(countsOf);
  return {
    id: table.data[0]?.id ?? table.id,
    database,
    schema,
    name,
    columns: withColumns ? columnsOf(table, own[0]?.names) : [],
    rows: error ? null : total(own, 'rows'),
    storedBytes: total(own, 'storedBytes'),
    rawBytes: error ? null : total(own, 'rawBytes'),
    ...(descendants.length > 0 && {
      children: {
        tables: descendants.length,
        rows: below.some((count) => count.error) ? null : total(below, 'rows'),
      },
    }),
    ...(error && { error, readableRows: total(own, 'rows') }),
  };
}

/** Every table that has data, and the parents of those that have. It takes one forward pass at most. */
export async function listTables(
  archive: Archive,
  job: Job = {},
  { wanted = () => true, withColumns = true }: ListOptions = {},
): Promise<TableSummary[]> {
  const counts = new Map<number, RowCount>();
  const uncounted = async (entry: Entry): Promise<boolean> => {
    if (entry.type !== 'TABLE DATA' || !wanted(entry)) return false;
    const known = await knownCount(archive, entry);
    if (known) counts.set(entry.id, known);
    return !known;
  };
  try {
    for await (const [entry, count] of mapData(
      archive,
      { task: COUNT_ROWS, args: undefined, wanted: uncounted },
      job,
    )) {
      counts.set(entry.id, count);
      await rememberCount(archive, entry, count);
    }
  } finally {
    await saveCounts(archive);
  }
  const counted = ({ data }: Table): boolean => data.some((entry) => counts.has(entry.id));
  return catalogOf(archive)
    .tables.filter((table) => counted(table) || (table.data.length === 0 && table.descendants.some(counted)))
    .map((table) => summarize(table, counts, withColumns));
}
