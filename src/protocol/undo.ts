import type { Notice } from '../core/base/errors.ts';
import type { SubsetStart } from './subset.ts';

/** The differences in one table of a comparison: all, or those of a stretch of its lines. */
export interface ChosenChanges {
  run: number;
  index: number;
  lines?: { start: number; end?: number };
}

export type UndoRows = { start: SubsetStart } | { changes: ChosenChanges };

/** What the user had selected. */
export type UndoSubject = UndoRows & { columns?: string[] };

/** Without `columns` it undoes a DELETE. */
export type UndoRequest = UndoSubject & { ifNow?: string };

export interface UndoChoices {
  table: string;
  /** Those that can be put back. A comparison knows in how many rows each has changed. */
  columns: { name: string; changed?: number }[];
  /** How many rows a comparison has found removed. */
  removed?: number;
}

export interface UndoPreview {
  counts: { name: string; chosen: number; cascade: number; link: number }[];
  notices: Notice[];
}
