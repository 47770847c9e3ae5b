import type { Archive, Compression, Format } from '../../archive/archive.ts';
import type { LocatingMethod } from '../../archive/custom/block.ts';
import { CustomArchive } from '../../archive/custom/custom-archive.ts';
import { hasOffsets } from '../../archive/describe.ts';
import type { BlockStats } from './block-stats.ts';
import { findingsOf, type Finding } from './findings.ts';

/** How the blocks of a custom archive were found, and what finding and walking them has cost since it was opened. */
export interface LocatingStats {
  /** `label` completes "located …". */
  methods: { method: LocatingMethod; label: string; blocks: number }[];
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
  histogram?: number[];
  /** The time that measuring took, and the stored bytes that it covered in a second. */
  ms: number;
  bytesPerSecond: number;
  locating?: LocatingStats;
  findings: Finding[];
}

const METHOD_LABELS: Record<LocatingMethod, string> = {
  toc: 'by the offsets in the table of contents',
  cache: 'by the index cache',
  'second-toc': 'by the second table of contents',
  bisection: 'by bisection',
  'from-end': 'from the end of the file',
  scan: 'by scanning',
  recovery: 'by searching past damage',
};

export function summarizeBlocks(archive: Archive, blocks: readonly BlockStats[], ms: number): ArchiveStats {
  const sum = (field: 'storedBytes' | 'rawBytes' | 'chunks' | 'framingBytes'): number =>
    blocks.reduce((total, block) => total + (block[field] ?? 0), 0);
  const storedBytes = sum('storedBytes');
  const rawBytes = blocks.every((block) => block.rawBytes !== undefined || block.error)
    ? sum('rawBytes')
    : undefined;
  const stats: ArchiveStats = {
    format: archive.header.format,
    compression: archive.header.compression,
    size: archive.size,
    hasOffsets: hasOffsets(archive),
    blockCount: blocks.length,
    storedBytes,
    rawBytes,
    compressionRatio: rawBytes !== undefined && storedBytes > 0 ? rawBytes / storedBytes : undefined,
    ms,
    bytesPerSecond: ms > 0 ? (storedBytes / ms) * 1000 : 0,
    ...(archive instanceof CustomArchive && {
      tocBytes: archive.toc.end,
      secondTocOffset: archive.locator.secondTocStart,
      chunks: sum('chunks'),
      framingBytes: sum('framingBytes'),
      histogram: sumOfHistograms(blocks),
      locating: locatingStats(archive),
    }),
    findings: [],
  };
  return { ...stats, findings: findingsOf(archive, stats, inFileOrder(archive, blocks)) };
}

function sumOfHistograms(blocks: readonly BlockStats[]): number[] {
  const sum: number[] = [];
  for (const block of blocks)
    block.histogram?.forEach((count, sizeClass) => (sum[sizeClass] = (sum[sizeClass] ?? 0) + count));
  return sum;
}

function locatingStats({ locator }: CustomArchive): LocatingStats {
  const counts = new Map<LocatingMethod, number>();
  for (const { method, start } of locator.map.blocks) {
    if (method && start !== undefined) counts.set(method, (counts.get(method) ?? 0) + 1);
  }
  return {
    methods: [...counts].map(([method, blocks]) => ({ method, label: METHOD_LABELS[method], blocks })),
    bytesRead: locator.source.bytesRead,
    reads: locator.source.reads,
    ms: locator.ms,
    readThrough: locator.gauge.bytesCovered.read,
    soughtOver: locator.gauge.bytesCovered.seek,
  };
}

export function inFileOrder(archive: Archive, blocks: readonly BlockStats[]): BlockStats[] {
  const byId = new Map(blocks.map((block) => [block.id, block]));
  return archive.entries.flatMap((entry) => byId.get(entry.id) ?? []);
}
