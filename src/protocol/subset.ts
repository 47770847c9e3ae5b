import type { RowSetKinds, RowSetSpec } from './rows.ts';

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
