import type { SourcedDump } from '../core/archive/source.ts';
import { DuckDbQueries } from '../core/features/query/duckdb-queries.ts';
import type { RowStream } from '../core/rows/writer.ts';
import { openDuckDb } from '../node/duckdb/database.ts';
import type { QueryOptions } from './types.ts';

/** Runs a query, and passes on what `use` makes of its rows. */
export async function* withResultOf<T>(
  { archive }: SourcedDump,
  sql: string,
  { memory, ...job }: QueryOptions,
  use: (rows: RowStream) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const database = await openDuckDb({ memory });
  try {
    const { result, notices } = await new DuckDbQueries(archive, database, { once: true }).query(sql, job);
    for (const notice of notices) job.onNotice?.(notice);
    async function* batches(): RowStream['batches'] {
      for await (const bytes of result.raw(job)) yield { bytes };
    }
    yield* use({ subject: 'the result', columns: result.columns, batches: batches() });
  } finally {
    await database.close();
  }
}
