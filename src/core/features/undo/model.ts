import type { Archive } from '../../archive/archive.ts';
import type { Encoding } from '../../base/encoding.ts';
import type { Notice } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { Table } from '../../catalog/model.ts';

/**
 * Why a row of the dump is in the script: it was `chosen`, a `cascade` can have removed it, or a `link` of it can have
 * been cleared. What really happened to it, only the live database can tell.
 */
export type Role = 'chosen' | 'cascade' | 'link';
export const ROLES = ['chosen', 'cascade', 'link'] as const;

/** Rows of one table of the dump, as a raw batch spells their fields. */
export interface RowSource {
  table: Table;
  counts: Record<Role, number>;
  read(columns: readonly string[], job: Job): AsyncIterable<{ role: Role; rows: string[][] }>;
}

export interface ColumnsUndo {
  kind: 'columns';
  columns: readonly string[];
  /** Conditions in SQL that a live row must meet. */
  ifNow: readonly string[];
  /** The table whose name they may use. */
  table: Table;
  /** Whether all rows of the table are chosen, so that any other live row is newer than the dump. */
  isWholeTable?: boolean;
  /** Each row ends in the values that the incident gave `columns`, and a cell that has another by now stays. */
  hasNewValues?: boolean;
}

export interface DeleteUndo {
  kind: 'deleted';
  /** Whether some rows may have the role `cascade` without referring to a chosen one, at any remove. */
  isApproximate: boolean;
}

/** What the dump can say about an incident. */
export interface Undo {
  archive: Archive;
  change: ColumnsUndo | DeleteUndo;
  /** Empty if no row was chosen. */
  sources: RowSource[];
  /** What the rows are read with. */
  lossless: Encoding | undefined;
  notices: Notice[];
}

export interface UndoScriptOptions {
  /** The script reports, and then rolls back. */
  dryRun?: boolean;
  noTriggers?: boolean;
  /** A live schema that differs from the dump's is a warning, and not an error. */
  allowDrift?: boolean;
}
