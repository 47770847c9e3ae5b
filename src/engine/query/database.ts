import type { Database } from '../../core/features/query/database.ts';
import { QuerySession } from '../../core/features/query/session.ts';
import { openDatabase } from '../../node/duckdb/database.ts';
import { sessionState } from '../session-state.ts';
import type { Session } from '../session.ts';

const stateOf = sessionState(
  (): { started?: Promise<QuerySession> } => ({}),
  async ({ started }) => (await started)?.database.close(),
);

/** Starts DuckDB on first use. A start that failed is tried again. */
export function queriesOf(session: Session): Promise<QuerySession> {
  const state = stateOf(session);
  return (state.started ??= openDatabase({ memory: session.options.memory }).then(
    (database) => new QuerySession(session.archive, database),
    (error: unknown) => {
      state.started = undefined;
      throw error;
    },
  ));
}

/** One for all features, so that they share one memory limit. */
export async function databaseOf(session: Session): Promise<Database> {
  return (await queriesOf(session)).database;
}
