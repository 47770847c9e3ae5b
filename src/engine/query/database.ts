import type { DuckDb } from '../../core/features/query/duckdb.ts';
import { DuckDbQueries } from '../../core/features/query/duckdb-queries.ts';
import { openDuckDbFor } from '../../node/duckdb/database.ts';
import { sessionState, type DumpSession } from '../dump-session.ts';

const stateOf = sessionState(
  (): { started?: Promise<DuckDbQueries> } => ({}),
  async ({ started }) => (await started)?.database.close(),
);

/** Starts DuckDB on first use. A start that failed is tried again. */
export function queriesOf(session: DumpSession): Promise<DuckDbQueries> {
  const state = stateOf(session);
  return (state.started ??= openDuckDbFor(session.archive, session.options).then(
    (database) => new DuckDbQueries(session.archive, database),
    (error: unknown) => {
      state.started = undefined;
      throw error;
    },
  ));
}

/** One for all features, so that they share one memory limit. */
export async function databaseOf(session: DumpSession): Promise<DuckDb> {
  return (await queriesOf(session)).database;
}
