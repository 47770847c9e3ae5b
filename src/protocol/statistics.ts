import type { ArchiveStats } from '../core/features/stats/model.ts';
import type { EntryLabel } from './dump.ts';
import type { Failure } from './rpc.ts';

/** The data of one entry. Figures are absent until they are known, and where they do not apply. */
export interface BlockFigures extends EntryLabel {
  offset?: number;
  file?: string;
  storedBytes?: number;
  rawBytes?: number;
  chunks?: number;
  framingBytes?: number;
  failure?: Failure;
}

export type { ArchiveStats };

/** The args of the Statistics view: one entry, or else the whole dump. */
export interface StatisticsArgs {
  entry?: number;
}
