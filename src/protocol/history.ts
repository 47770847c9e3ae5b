import type { Notice } from '../core/base/errors.ts';
import type { RowSetKinds, RowSetSpec } from './rows.ts';

/** One row of a grid. */
export interface HistoryRow extends Pick<RowSetKinds['table'], 'table' | 'withChildren'> {
  set: RowSetSpec;
  row: number;
}

export interface TimelineStep {
  file: string;
  created?: string;
  /** Whether it is the dump of this editor. */
  isOwn: boolean;
  /** `first` is the earliest dump that has the row, if none before it could be read. */
  state: 'first' | 'added' | 'changed' | 'removed' | 'unchanged' | 'absent' | 'gap';
  /** Why there is a gap, or what was not compared. */
  note?: string;
  /** Long values are cut. */
  columns: { name: string; old: string | null; new: string | null }[];
}

export interface Timeline {
  table: string;
  /** Such as `id = 42`. */
  row: string;
  steps: TimelineStep[];
  notices: Notice[];
}
