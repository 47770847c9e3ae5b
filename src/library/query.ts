import type { SourcedDump } from '../core/archive/source.ts';
import type { DuckDb } from '../core/features/query/duckdb.ts';
import { DuckDbQueries } from '../core/features/query/duckdb-queries.ts';
import type { Engine } from '../core/base/engines.ts';
import { resultRows } from '../core/features/query/output.ts';
import { runQuery } from '../core/features/query/query.ts';
import type { RowStream } from '../core/rows/writer.ts';
import { openDuckDbFor } from '../node/duckdb/database.ts';
import type { QueryOptions } from './types.ts';

/** Runs a query, and passes on what `use` makes of its rows. */
export async function* withResultOf<T>(
  dump: SourcedDump,
  sql: string,
  { memory, allowSpill, engine, timeZone, ...job }: QueryOptions,
  use: (rows: RowStream, engine: Engine) => AsyncIterable<T>,
): AsyncGenerator<T> {
  let database: DuckDb | undefined;
  const duckDb = async (): Promise<DuckDbQueries> =>
    new DuckDbQueries(
      dump.archive,
      (database ??= await openDuckDbFor(dump.archive, { memory, allowSpill })),
      { once: true },
    );
  try {
    const result = await runQuery(dump, duckDb, sql, { engine, timeZone }, job);
    for (const notice of result.notices) job.onNotice?.(notice);
    yield* use(resultRows(result.batches(job), { columns: result.columns }), result.engine);
  } finally {
    await database?.close();
  }
}
