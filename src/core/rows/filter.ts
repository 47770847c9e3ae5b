import type { Job } from '../base/job.ts';

export type Operator = '=' | '!=' | '<' | '<=' | '>' | '>=' | '~' | 'is null' | 'is not null';

/** Compares one column with a value. `~` means "contains". */
export interface ColumnTest {
  column: string;
  operator: Operator;
  value?: string;
}

/** Text is as the user typed it: a condition in PostgreSQL's SQL, or a column test whose value needs no quotes. */
export type Condition = string | ColumnTest;

/** The rows of a raw batch that passed, and their positions in it. */
export interface Matches {
  bytes: Uint8Array;
  positions: number[];
}

export type RowFilter = (bytes: Uint8Array, job: Job) => Promise<Matches>;
