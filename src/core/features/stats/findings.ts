import type { Archive } from '../../archive/archive.ts';
import { MiB } from '../../base/bytes.ts';
import { formatBytes, plural } from '../../base/format.ts';
import type { ArchiveStats } from './archive-stats.ts';
import type { BlockStats } from './block-stats.ts';

/** What follows from the numbers, in plain words. */
export interface Finding {
  code: 'damage' | 'no-offsets' | 'offsets' | 'tiny-chunks' | 'one-large-table' | 'compression' | 'layout';
  severity: 'info' | 'warning';
  message: string;
}

const TINY_CHUNK = 1024;
/** Below this, nothing about the layout makes anyone wait. */
const LARGE_ENOUGH_TO_MATTER = 1 * MiB;

const LAYOUTS = {
  directory:
    'Each table has its own file, so pg_restore reaches any of them at once, and can restore in parallel.',
  tar: 'pg_restore reads a tar archive in order, and cannot restore it in parallel.',
  plain: 'psql runs plain SQL from top to bottom: it cannot pick a table or restore in parallel.',
};

export function findingsOf(archive: Archive, stats: ArchiveStats, blocks: readonly BlockStats[]): Finding[] {
  const whole = blocks.length === archive.entries.filter((entry) => entry.hasData).length;
  return [
    damage(blocks),
    access(stats, whole ? blocks : []),
    tinyChunks(stats),
    whole && oneLargeTable(stats, blocks),
    compression(stats),
  ].filter((finding) => !!finding);
}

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
  return {
    code: 'damage',
    severity: 'warning',
    message: `The data of ${nameOf(first)}${more} is damaged or missing.`,
  };
}

function access(stats: ArchiveStats, allBlocks: readonly BlockStats[]): Finding | undefined {
  if (stats.format !== 'custom') return { code: 'layout', severity: 'info', message: LAYOUTS[stats.format] };
  if (stats.hasOffsets === undefined) return undefined;
  if (stats.hasOffsets) {
    return {
      code: 'offsets',
      severity: 'info',
      message: 'Data offsets are present, so pg_restore seeks straight to any table.',
    };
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
  return { code: 'no-offsets', severity: 'warning', message };
}

function tinyChunks({ chunks, framingBytes = 0, storedBytes }: ArchiveStats): Finding | undefined {
  if (!chunks || storedBytes < LARGE_ENOUGH_TO_MATTER || storedBytes / chunks >= TINY_CHUNK) return undefined;
  const average = formatBytes((storedBytes - framingBytes) / chunks);
  const message = `Chunks average ${average}, so framing takes ${percent(framingBytes, storedBytes)} of the data, and hopping over them is slow.`;
  return { code: 'tiny-chunks', severity: 'warning', message };
}

function oneLargeTable(
  { storedBytes, format }: ArchiveStats,
  blocks: readonly BlockStats[],
): Finding | undefined {
  const largest = blocks.find((block) => block.storedBytes > storedBytes / 2);
  if (!largest || blocks.length < 2 || storedBytes < LARGE_ENOUGH_TO_MATTER) return undefined;
  const share = `${percent(largest.storedBytes, storedBytes)} of the data is in ${nameOf(largest)}.`;
  const parallel =
    format === 'custom' || format === 'directory'
      ? ' pg_restore loads it in one worker, however many -j allows.'
      : '';
  return { code: 'one-large-table', severity: 'info', message: share + parallel };
}

function compression({
  compression,
  compressionRatio,
  rawBytes,
  storedBytes,
}: ArchiveStats): Finding | undefined {
  if (compression === 'none' || !compressionRatio || !rawBytes || rawBytes <= storedBytes) return undefined;
  const message = `${compression} packs ${formatBytes(rawBytes)} into ${formatBytes(storedBytes)}: ${compressionRatio.toFixed(1)} to 1.`;
  return { code: 'compression', severity: 'info', message };
}
