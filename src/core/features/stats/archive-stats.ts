import type { Archive, FramedArchive } from '../../archive/archive.ts';
import type { LocatingMethod } from '../../archive/custom/block.ts';
import { hasOffsets } from '../../archive/describe.ts';
import { MiB } from '../../base/bytes.ts';
import { formatBytes, plural } from '../../base/format.ts';
import { groupBy } from '../../base/lists.ts';
import type { BlockStats } from './block-stats.ts';
import type { ArchiveStats, Finding, LocatingStats } from './model.ts';

const METHOD_LABELS: Record<LocatingMethod, string> = {
  toc: 'by the offsets in the table of contents',
  cache: 'by the index cache',
  'second-toc': 'by the second table of contents',
  bisection: 'by bisection',
  search: 'by the fingerprints of their chunks',
  scan: 'by scanning',
  recovery: 'by searching past damage',
};

const TINY_CHUNK = 1024;
/** A smaller dump restores quickly whatever its layout. */
const LARGE_ENOUGH_TO_MATTER = 1 * MiB;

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
    ...(archive.framed && {
      tocBytes: archive.framed.toc.end,
      secondTocOffset: archive.framed.locator.secondTocStart,
      chunks: sum('chunks'),
      framingBytes: sum('framingBytes'),
      histogram: sumOfHistograms(blocks),
      locating: locatingStats(archive.framed),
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

function locatingStats({ locator }: FramedArchive): LocatingStats {
  const located = locator.map.blocks.filter(({ method, start }) => method && start !== undefined);
  const groups = groupBy(located, ({ method }) => method!);
  return {
    methods: [...groups].map(([method, { length: blocks }]) => ({
      method,
      label: METHOD_LABELS[method],
      blocks,
    })),
    bytesRead: locator.source.bytesRead,
    reads: locator.source.reads,
    ms: locator.ms,
    readThrough: locator.chooser.bytesCovered.read,
    soughtOver: locator.chooser.bytesCovered.seek,
  };
}

export function inFileOrder(archive: Archive, blocks: readonly BlockStats[]): BlockStats[] {
  const byId = new Map(blocks.map((block) => [block.id, block]));
  return archive.entries.flatMap((entry) => byId.get(entry.id) ?? []);
}

function findingsOf(archive: Archive, stats: ArchiveStats, blocks: readonly BlockStats[]): Finding[] {
  const whole = blocks.length === archive.entries.filter((entry) => entry.hasData).length;
  return [
    damage(blocks),
    archive.framed ? offsets(stats, whole ? blocks : []) : layout(archive),
    tinyChunks(stats),
    whole && oneLargeTable(archive, stats, blocks),
    compression(stats),
  ].filter((finding) => !!finding);
}

const info = (code: Finding['code'], message: string): Finding => ({ code, severity: 'info', message });
const warning = (code: Finding['code'], message: string): Finding => ({ code, severity: 'warning', message });

function nameOf({ type, schema, name }: BlockStats): string {
  return type === 'BLOBS' ? 'the large objects' : schema ? `${schema}.${name}` : name;
}

function percent(part: number, whole: number): string {
  return `${((part / whole) * 100).toFixed(part < whole / 10 ? 1 : 0)}%`;
}

function damage(blocks: readonly BlockStats[]): Finding | undefined {
  const [first, ...others] = blocks.filter((block) => block.error);
  if (!first) return undefined;
  const more = others.length > 0 ? ` and of ${plural(others.length, 'other entry', 'other entries')}` : '';
  return warning('damage', `The data of ${nameOf(first)}${more} is damaged or missing.`);
}

function layout({ hasToc, hasDataFiles }: Archive): Finding {
  const message = hasDataFiles
    ? 'Each table has its own file, so pg_restore reaches any of them at once, and can restore in parallel.'
    : hasToc
      ? 'pg_restore reads a tar archive in order, and cannot restore it in parallel.'
      : 'psql runs plain SQL from top to bottom: it cannot pick a table or restore in parallel.';
  return info('layout', message);
}

function offsets(stats: ArchiveStats, allBlocks: readonly BlockStats[]): Finding | undefined {
  if (stats.hasOffsets === undefined) return undefined;
  if (stats.hasOffsets) {
    return info('offsets', 'Data offsets are present, so pg_restore seeks straight to any table.');
  }
  const cause = stats.secondTocOffset === undefined ? 'written to a pipe' : 'saved with > rather than -f';
  const last = allBlocks.findLastIndex((block) => block.type !== 'BLOBS');
  const before = allBlocks.slice(0, Math.max(last, 0));
  const chunks = before.reduce((sum, block) => sum + (block.chunks ?? 0), 0);
  const bytes = before.reduce((sum, block) => sum + block.storedBytes, 0);
  const hops =
    chunks > 0
      ? `${plural(chunks, 'chunk')} (${formatBytes(bytes)}) to reach the last table, ${nameOf(allBlocks[last]!)}`
      : 'every chunk before a table to reach it';
  const message = `There are no data offsets, as in any dump ${cause}. pg_restore has to hop over ${hops}, and with -j each worker does so.`;
  return warning('no-offsets', message);
}

function tinyChunks({ chunks, framingBytes = 0, storedBytes }: ArchiveStats): Finding | undefined {
  if (!chunks || storedBytes < LARGE_ENOUGH_TO_MATTER || storedBytes / chunks >= TINY_CHUNK) return undefined;
  const average = formatBytes((storedBytes - framingBytes) / chunks);
  const message = `Chunks average ${average}, so framing takes ${percent(framingBytes, storedBytes)} of the data, and hopping over them is slow.`;
  return warning('tiny-chunks', message);
}

function oneLargeTable(
  { framed, hasDataFiles }: Archive,
  { storedBytes }: ArchiveStats,
  blocks: readonly BlockStats[],
): Finding | undefined {
  const largest = blocks.find((block) => block.storedBytes > storedBytes / 2);
  if (!largest || blocks.length < 2 || storedBytes < LARGE_ENOUGH_TO_MATTER) return undefined;
  const share = `${percent(largest.storedBytes, storedBytes)} of the data is in ${nameOf(largest)}.`;
  const parallel =
    framed || hasDataFiles ? ' pg_restore loads it in one worker, however many -j allows.' : '';
  return info('one-large-table', share + parallel);
}

function compression({
  compression,
  compressionRatio,
  rawBytes,
  storedBytes,
}: ArchiveStats): Finding | undefined {
  if (compression === 'none' || !compressionRatio || !rawBytes || rawBytes <= storedBytes) return undefined;
  const message = `${compression} packs ${formatBytes(rawBytes)} into ${formatBytes(storedBytes)}: ${compressionRatio.toFixed(1)} to 1.`;
  return info('compression', message);
}
