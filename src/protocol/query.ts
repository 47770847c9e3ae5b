import type { Engine, Vocabulary } from '../core/base/engines.ts';
import type { Notice } from '../core/base/errors.ts';
import type { Span } from '../core/base/text.ts';
import type { Profile } from '../core/features/query/profile-model.ts';
import type { Column } from './rows.ts';

export type { Profile, Span, Vocabulary };

export type QueryOutcome =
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
