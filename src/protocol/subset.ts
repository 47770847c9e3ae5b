import type { Notice } from '../core/base/errors.ts';
import type { RowSetKinds, RowSetSpec } from './rows.ts';
import type { Call } from './rpc.ts';

/** A stretch of rows in a grid, which may show the table in another order. */
export interface SelectedRows {
  set: RowSetSpec;
  start: number;
  end?: number;
}

/** The rows to start from: those of a table that pass its filter, or some of them. */
export type SubsetStart = RowSetKinds['table'] & { selected?: SelectedRows };

export interface SubsetCount {
  name: string;
  rows: number;
  chosen: number;
  referring: number;
  needed: number;
}

export interface SubsetCalls {
  /** The table that an entry is or belongs to, and a column that tells its rows apart. */
  'subset.table': Call<{ entry: number }, { id: number; name: string; keyColumn?: string }>;
  /** Checks a condition as `--where` takes it, and gives what the user should know about it. */
  'subset.condition': Call<{ table: number; text: string }, Notice[]>;
  'subset.count': Call<SubsetStart, { counts: SubsetCount[]; notices: Notice[] }>;
}

export interface SubsetOutputs {
  'subset.sql': { start: SubsetStart; dataOnly: boolean };
}
