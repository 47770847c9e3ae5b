import type { Archive } from '../../../archive/archive.ts';
import type { Job } from '../../../base/job.ts';
import { project, type ColumnSql } from '../column-sql.ts';
import { dropTable, storedColumn, type DuckDb } from '../duckdb.ts';
import type { Relation } from '../relation.ts';
import { resultRelation } from '../result-columns.ts';
import type { StoredTable } from '../stored-table.ts';
import { inFileOrder, type TableStore } from '../table-store.ts';
import type { ExactQuery, ExactSource } from './compile.ts';

/**
 * Where a query leaves the order of its rows open, any order is right. But on small tables a server nearly always
 * gives the same one, which people come to expect, and the embedded server is quick enough to give it too.
 */
export const MIN_ROWS_FOR_ANY_ORDER = 100_000;

export interface ExactContext {
  archive: Archive;
  database: DuckDb;
  tables: TableStore;
  /** Stores only the columns that the query uses, and only while it runs. */
  once?: boolean;
  minRowsForAnyOrder?: number;
}

/** Gives nothing if the values in the tables rule an exact answer out. */
export async function runExact(
  query: ExactQuery,
  context: ExactContext,
  job: Job,
): Promise<Relation | undefined> {
  const { archive, database, tables, once, minRowsForAnyOrder = MIN_ROWS_FOR_ANY_ORDER } = context;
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
      const sql = await sourceQuery(source, loaded.get(source.table)!, job);
      if (sql === undefined) return undefined;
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

async function sourceQuery(
  { columns }: ExactSource,
  table: StoredTable,
  job: Job,
): Promise<string | undefined> {
  const positions = columns.map(({ name }) => table.columns.findIndex((column) => column.name === name));
  if (table.notices.length > 0 || positions.includes(-1)) return undefined;
  const values = await table.values(
    positions.filter((_, at) => columns[at]!.converted),
    job,
  );
  if (values.some(({ notice }) => notice)) return undefined;
  const texts = await table.texts(
    positions.filter((_, at) => !columns[at]!.converted),
    job,
  );
  const chosen = columns.map(({ converted }): ColumnSql =>
    converted ? values.shift()!.value : texts.shift()!,
  );
  const { list, from } = project(chosen, table.stored.table);
  return `SELECT ${list.map((sql, at) => `${sql} AS v${at}`).join() || 'NULL'} ${from}`;
}
