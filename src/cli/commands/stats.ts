import { formatBytes, formatCount, fullName, plural } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import { inFileOrder, summarizeBlocks } from '../../core/features/stats/archive-stats.ts';
import { measureBlocks, type BlockStats } from '../../core/features/stats/block-stats.ts';
import type { ArchiveStats } from '../../core/features/stats/model.ts';
import { problemOf } from '../../library/reports.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, JSON_OPTION } from '../common-options.ts';
import { alignColumns, toJson } from '../text.ts';
import { announceFullRead, withFile } from '../with-dump.ts';

const BAR_WIDTH = 30;

export const command = defineCommand({
  arguments: ['FILE'],
  description: 'Measures each block of data and its chunks, and says what follows for a restore.',
  options: {
    'no-decode': { help: 'Read only the framing: quicker, but compressed data gets no raw size' },
    ...DUMP_OPTIONS,
    ...JSON_OPTION,
  },
  run: ([path], options, console) =>
    withFile(path!, options, console, async (dump) => {
      const { archive } = dump;
      announceFullRead(dump, console);
      const started = performance.now();
      const measured: BlockStats[] = [];
      for await (const block of measureBlocks(archive, { decode: !options['no-decode'] }, console.job))
        measured.push(block);
      const blocks = inFileOrder(archive, measured);
      const stats = summarizeBlocks(archive, blocks, performance.now() - started);
      await console.output(
        options.json
          ? toJson({
              ...stats,
              blocks: blocks.map((block) => ({ ...block, error: block.error && problemOf(block.error) })),
            })
          : [blockTable(blocks), histogram(stats), totals(stats), findings(stats)].filter(Boolean).join('\n'),
      );
      const problems = [...archive.problems, ...blocks.flatMap((block) => block.error ?? [])];
      for (const problem of problems) console.warn(problem.describe());
      return problems.length > 0 ? 1 : 0;
    }),
});

function known(value: number | undefined, format: (value: number) => string): string {
  return value === undefined ? '-' : format(value);
}

function blockTable(blocks: readonly BlockStats[]): string {
  const rows = blocks.map((block) => [
    String(block.id),
    known(block.offset, String),
    formatBytes(block.storedBytes),
    known(block.rawBytes, formatBytes),
    known(block.storedBytes > 0 ? block.rawBytes : undefined, (raw) => (raw / block.storedBytes).toFixed(1)),
    known(block.chunks, formatCount),
    known(block.framingBytes, formatBytes),
    block.type === 'BLOBS' ? `large objects ${block.name}` : fullName(block),
    block.error?.code ?? '',
  ]);
  return alignColumns(
    [['Id', 'Offset', 'Stored', 'Raw', 'Ratio', 'Chunks', 'Framing', 'Entry'], ...rows],
    [0, 1, 2, 3, 4, 5, 6],
  );
}

function histogram({ histogram = [] }: ArchiveStats): string {
  const most = Math.max(...histogram);
  const rows = histogram.flatMap((count, sizeClass) =>
    count > 0
      ? [[formatBytes(2 ** sizeClass), formatCount(count), '#'.repeat(Math.ceil((count / most) * BAR_WIDTH))]]
      : [],
  );
  return rows.length > 0 ? alignColumns([['Size from', 'Chunks'], ...rows], [0, 1]) : '';
}

function totals(stats: ArchiveStats): string {
  const { locating, hasOffsets } = stats;
  const rows = [
    ['Stored:', `${formatBytes(stats.storedBytes)} in ${plural(stats.blockCount, 'block')}`],
    ['Raw:', known(stats.rawBytes, formatBytes)],
    ['Scan speed:', `${formatBytes(stats.bytesPerSecond)}/s`],
  ];
  if (locating && hasOffsets !== undefined) {
    rows.push(
      ['Data offsets:', hasOffsets ? 'present' : 'missing'],
      ['Located:', locating.methods.map(({ blocks, label }) => `${formatCount(blocks)} ${label}`).join(', ')],
      ['That took:', `${formatBytes(locating.bytesRead)} in ${plural(locating.reads, 'read')}`],
    );
  }
  return alignColumns(rows);
}

function findings(stats: ArchiveStats): string {
  return stats.findings.map(({ message }) => `${printable(message)}\n`).join('');
}
