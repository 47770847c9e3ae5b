import type { Compression, Format } from '../../base/results.ts';

/** How the blocks of a custom archive were found, and what finding and walking them has cost since it was opened. */
export interface LocatingStats {
  /** `label` completes "located …". */
  methods: { method: string; label: string; blocks: number }[];
  bytesRead: number;
  reads: number;
  ms: number;
  /** Bytes of the file that the scan read through, and sought over. */
  readThrough: number;
  soughtOver: number;
}

/** The sums over some blocks. It is plain JSON. */
export interface ArchiveStats {
  format: Format;
  compression: Compression;
  size?: number;
  /** The header and the TOC of a custom archive. */
  tocBytes?: number;
  secondTocOffset?: number;
  hasOffsets?: boolean;
  blockCount: number;
  storedBytes: number;
  /** Absent unless it is known for every sound block. */
  rawBytes?: number;
  compressionRatio?: number;
  chunks?: number;
  framingBytes?: number;
  /** At index n, the number of chunks of 2^n to 2^(n+1) - 1 bytes. */
  histogram?: number[];
  /** The time that measuring took, and the stored bytes that it covered in a second. */
  ms: number;
  bytesPerSecond: number;
  locating?: LocatingStats;
  findings: Finding[];
}

/** What follows from the numbers, in plain words. */
export interface Finding {
  code: 'damage' | 'no-offsets' | 'offsets' | 'tiny-chunks' | 'one-large-table' | 'compression' | 'layout';
  severity: 'info' | 'warning';
  message: string;
}
