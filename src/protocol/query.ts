import type { Engine, Vocabulary } from '../core/base/engines.ts';
import type { Notice } from '../core/base/errors.ts';
import type { Profile } from '../core/features/query/profile-model.ts';
import type { Span } from '../core/base/text-position.ts';
import type { Column, RowSetKinds, RowSetSpec } from './rows.ts';
import type { Call } from './rpc.ts';

export type { Profile, Span, Vocabulary };

type QueryOutcome =
  | { engine: Engine; columns: Column[]; notices: Notice[] }
  /** A fault of the query itself. Any other fails the call. */
  | { fault: string; hint?: string; span?: Span };

export interface QueryTable {
  id: number;
  /** Its database in a pg_dumpall file, its schema and its name. */
  path: string[];
  /** As a query would write it. */
  written: string;
  isView: boolean;
  columns: { name: string; type: string }[];
}

export interface QueryCalls {
  /** Starts DuckDB, which holds every result, or fails with the reason. Gives the memory limit in MiB. */
  'query.start': Call<null, { memory: number }>;
  /** The one that the dump names, if any. */
  'query.timeZone': Call<null, string | null>;
  /** For completion. */
  'query.tables': Call<null, QueryTable[]>;
  /** It starts that engine, which is then ready for the first query. */
  'query.vocabulary': Call<{ engine: Engine }, Vocabulary>;
  /** The rows are then those of the row set of that name. */
  'query.run': Call<RowSetKinds['query'], QueryOutcome>;
  'query.profile': Call<{ set: RowSetSpec; column: number }, Profile & { notices: Notice[] }>;
}
