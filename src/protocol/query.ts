import type { Notice } from '../core/base/errors.ts';
import type { Profile } from '../core/features/query/profile-model.ts';
import type { Span } from '../core/base/text-position.ts';
import type { Column, RowSetKinds, RowSetSpec } from './rows.ts';
import type { Call } from './rpc.ts';

export type { Profile, Span };

type QueryOutcome =
  | { columns: Column[]; notices: Notice[] }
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

/** The words of the DuckDB that is running. */
export interface Vocabulary {
  keywords: string[];
  functions: string[];
}

export interface QueryCalls {
  /** Starts DuckDB, or fails with the reason. Gives its version and its memory limit in MiB. */
  'query.start': Call<null, { version: string; memory: number }>;
  /** For completion. */
  'query.tables': Call<null, QueryTable[]>;
  'query.vocabulary': Call<null, Vocabulary>;
  /** The rows are then those of the row set of that name. */
  'query.run': Call<RowSetKinds['query'], QueryOutcome>;
  'query.profile': Call<{ set: RowSetSpec; column: number }, Profile & { notice?: Notice }>;
}
