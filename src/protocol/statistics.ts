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

/** Sums over the blocks measured so far. */
export interface BlockTotals {
  blockCount: number;
  storedBytes: number;
  rawBytes?: number;
  compressionRatio?: number;
  chunks?: number;
  framingBytes?: number;
  /** At index n, the number of chunks of 2^n to 2^(n+1) - 1 bytes. */
  histogram?: number[];
  bytesPerSecond: number;
  hasOffsets?: boolean;
  tocBytes?: number;
  secondTocOffset?: number;
  locating?: {
    methods: { label: string; blocks: number }[];
    bytesRead: number;
    reads: number;
    readThrough: number;
    soughtOver: number;
  };
  findings: { code: string; severity: 'info' | 'warning'; message: string }[];
}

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
    BlockTotals,
    { blocks: BlockFigures[]; totals: BlockTotals }
  >;
}
