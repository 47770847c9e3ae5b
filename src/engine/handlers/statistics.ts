import type { Extent } from '../../core/archive/archive.ts';
import type { Entry } from '../../core/archive/entry.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import { inFileOrder, summarizeBlocks } from '../../core/features/stats/archive-stats.ts';
import { measureBlocks, type BlockStats } from '../../core/features/stats/block-stats.ts';
import { dataEntries } from '../../core/rows/read.ts';
import { toFailure } from '../../protocol/rpc.ts';
import type { ArchiveStats, BlockFigures } from '../../protocol/statistics.ts';
import { inBatches } from '../batches.ts';
import { findSizes, totalOf, MAX_AUTO_DECODE_BYTES } from '../block-sizes.ts';
import type { DumpSession } from '../dump-session.ts';
import type { CallHandlers } from '../handler.ts';
import { labelOf } from '../summary.ts';

export const statisticsCalls: CallHandlers<'statistics'> = {
  async 'statistics.measure'(session, params, job) {
    const { archive } = session;
    await archive.load(job);
    const entries = blocksOf(session, params.entry);
    const measured: BlockStats[] = [];
    let started = performance.now();
    const totals = (): ArchiveStats =>
      summarizeBlocks(archive, inFileOrder(archive, measured), performance.now() - started);

    await inBatches<BlockFigures, void>(
      (blocks) => job.onPart({ blocks, totals: totals() }),
      async (report) => {
        for (const entry of entries) report(placed(entry, archive.knownExtent(entry)));
        const sizes = await findSizes(
          session,
          entries,
          (entry, extent) => report(placed(entry, extent)),
          job,
        );
        const decode = params.decode || totalOf(sizes) <= MAX_AUTO_DECODE_BYTES;
        const ids = params.entry === undefined ? undefined : entries.map((entry) => entry.id);
        started = performance.now();
        for await (const block of measureBlocks(archive, { decode, ids }, job)) {
          measured.push(block);
          session.noteDamage(block.error);
          report(figuresOf(block));
        }
      },
    );
    return totals();
  },
};

/** The data of the whole dump, of one entry, or of the table that an entry belongs to. */
function blocksOf(session: DumpSession, id: number | undefined): Entry[] {
  const { archive } = session;
  if (id === undefined) return archive.entries.filter((entry) => entry.hasData);
  const entry = session.entry(id);
  if (entry.hasData) return [entry];
  const catalog = catalogOf(archive);
  const table = catalog.tableOf(entry);
  if (table) return dataEntries(archive, table, { withChildren: true });
  return catalog.dependants(entry).filter((other) => other.hasData);
}

function placed(entry: Entry, extent: Extent | undefined): BlockFigures {
  return { ...labelOf(entry), offset: extent?.offset, file: extent?.file, storedBytes: extent?.length };
}

function figuresOf({ error, ...block }: BlockStats): BlockFigures {
  // A view shows only the sum of the histograms.
  const figures = { ...block, histogram: undefined };
  return { ...figures, failure: error && toFailure(error) };
}
