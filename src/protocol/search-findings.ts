import type { Excerpt } from '../core/features/search/excerpt.ts';
import type { EntryLabel } from './dump.ts';
import type { Failure } from './rpc.ts';

export type { Excerpt };

export interface SearchRequest {
  text: string;
  ignoreCase: boolean;
  exact: boolean;
  regex: boolean;
  rows: boolean;
  definitions: boolean;
  /** Inside `bytea` values and large objects too. */
  binary?: boolean;
}

export interface CellMatch {
  /** From 0. */
  row: number;
  column: string;
  excerpt: Excerpt;
}

export type SearchFinding =
  /** `counts` is by column, and includes matches that are too many to list. */
  | { kind: 'cells'; table: EntryLabel; matches: CellMatch[]; counts: [column: string, count: number][] }
  | { kind: 'definition'; entry: EntryLabel; excerpt: Excerpt }
  | { kind: 'largeObject'; oid: number; excerpt: Excerpt }
  | { kind: 'damage'; table?: EntryLabel; failure: Failure };

export interface SearchOutcome {
  /** How many matching definitions and large objects were too many to list. */
  unlisted: { definition: number; largeObject: number };
  /** What `binary` would have searched too, such as "large objects". */
  skipped?: string;
  /** Why nothing may have matched. */
  hint?: string;
}
