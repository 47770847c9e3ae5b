import type { Notice } from '../core/base/errors.ts';
import type { DumpAddress } from './dump.ts';
import type { RowSetKinds, RowSetSpec } from './rows.ts';
import type { Call } from './rpc.ts';

type Cell = string | null;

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
  columns: { name: string; old: Cell; new: Cell }[];
}

export interface Timeline {
  table: string;
  /** Such as `id = 42`. */
  row: string;
  steps: TimelineStep[];
  notices: Notice[];
}

export interface HistoryCalls {
  /** The one that was read last. */
  'history.timeline': Call<null, Timeline | null>;
}

export interface TrustedHistoryCalls {
  /** Names the row, and fails if it has no key by which other dumps could be searched. */
  'history.row': Call<HistoryRow, string>;
  /** Follows it through the editor's own dump and these. Those without a date go by the time of their files. */
  'history.read': Call<
    HistoryRow & { modified: number; others: (DumpAddress & { fileName: string; modified: number })[] },
    void
  >;
}
