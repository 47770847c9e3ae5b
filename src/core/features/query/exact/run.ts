import type { Job } from '../../../base/job.ts';
import { dropTable, storedColumn } from '../duckdb.ts';
import type { Relation } from '../relation.ts';
import { resultRelation } from '../result-columns.ts';
import type { StoredTable } from '../stored-table.ts';
import { inFileOrder, type TableStore } from '../table-store.ts';
import type { ExactQuery, ExactSource } from './compile.ts';

/**
 * Where a query leaves the order of its rows open, any order is right. But on small tables a server nearly always
 * gives the same one, which people come to expect, and the embedded server is quick enough to give it too.
 */
const MIN_ROWS_FOR_ANY_ORDER = 100_000;

export interface QueryOptions {
  /** No second query will come, so only the columns that the first uses are stored. */
  once?: boolean;
  minRowsForAnyOrder?: number;
}

/** Gives nothing if the values in the tables rule an exact answer out. */
export async function runExact(
  query: ExactQuery,
  tables: TableStore,
  { once, minRowsForAnyOrder = MIN_ROWS_FOR_ANY_ORDER }: QueryOptions,
  job: Job,
): Promise<Relation | undefined> {
  const { archive, database } = tables;
  const loaded = new Map<ExactSource['table'], StoredTable>();
  try {
    const wanted = query.sources.map(({ table }) => ({ table, withChildren: true }));
    for (const rows of inFileOrder(archive, wanted)) {
      if (loaded.has(rows.table)) continue;
      const used = query.sources.flatMap(({ table, columns }) => (table === rows.table ? columns : []));
      const choose = (columns: readonly { name: string }[]): number[] =>
        columns.flatMap((column, at) => (used.some(({ name }) => name === column.name) ? at : []));
      loaded.set(rows.table, await (once ? tables.read(rows, job, { choose }) : tables.get(rows, job)));
    }

    const definitions: string[] = [];
    for (const source of query.sources) {
      const stored = loaded.get(source.table)!;
      const columns = source.columns.map(({ name, converted }, at) => ({
        position: stored.columns.findIndex((column) => column.name === name),
        name: `v${at}`,
        converted,
      }));
      if (stored.notices.length > 0 || columns.some(({ position }) => position < 0)) return undefined;
      const { sql, notices } = await stored.select(columns, job);
      if (notices.length > 0) return undefined;
      definitions.push(`${source.name} AS NOT MATERIALIZED (${sql})`);
    }
    const table = database.newName();
    const names = query.columns.map((_, at) => storedColumn(at));
    const create = `CREATE TABLE ${table} (${names.join()}) AS WITH ${definitions.join()} ${query.sql}`;
    const rows = Number((await database.run(create, job, 'Running the query'))[0]![0]);

    const read = [...loaded.values()].map(({ stored }) => stored);
    const longRows = read.some((stored) => stored.longRows);
    const result = await resultRelation(database, { table, rows, longRows }, query.columns, job);
    const isLarge = read.some((stored) => stored.rows >= minRowsForAnyOrder);
    if (query.ordered || isLarge || (rows < 2 && !query.limited)) return result;
    await result.drop();
    return undefined;
  } finally {
    for (const { stored } of once ? loaded.values() : []) await dropTable(database, stored.table);
  }
}
