import type { Excerpt } from '../core/features/search/excerpt.ts';
import type { EntryLabel } from './dump.ts';
import type { Call, Failure } from './rpc.ts';

export type { Excerpt };

export interface SearchRequest {
  text: string;
  ignoreCase: boolean;
  exact: boolean;
  regex: boolean;
  rows: boolean;
  definitions: boolean;
}

export interface CellMatch {
  /** From 0. */
  row: number;
  column: string;
  excerpt: Excerpt;
}

export type SearchFinding =
  /** `more` says that the table has further matches, which are not sent. */
  | { kind: 'cells'; table: EntryLabel; matches: CellMatch[]; more: boolean }
  | { kind: 'definition'; entry: EntryLabel; excerpt: Excerpt }
  | { kind: 'damage'; table?: EntryLabel; failure: Failure };

export interface SearchCalls {
  /** `complete` is false if the search ended early because there were too many matches to show. */
  'search.run': Call<SearchRequest, { complete: boolean }, SearchFinding[]>;
}
