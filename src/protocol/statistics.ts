import type { ArchiveStats } from '../core/features/stats/model.ts';
import type { EntryLabel } from './dump.ts';
import type { Call, Failure } from './rpc.ts';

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

export interface StatisticsCalls {
  /**
   * Lists the blocks in file order, then sends each again as it is placed and as it is measured. Unless
   * `decode` insists, a large dump is not decoded for its raw sizes.
   */
  'statistics.measure': Call<
    StatisticsArgs & { decode: boolean },
    ArchiveStats,
    { blocks: BlockFigures[]; totals: ArchiveStats }
  >;
}
