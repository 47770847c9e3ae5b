import { catalogOf } from '../../../src/core/catalog/catalog.ts';
import { MarkBudget } from '../../../src/core/rows/marks.ts';
import { RowIndex } from '../../../src/core/rows/row-index.ts';
import { openPath } from '../../../src/node/open.ts';
import { formatMs, type BenchJob, type Result } from '../job.ts';
import { median, timed } from '../measure.ts';
import { CODECS } from '../workloads.ts';

const JUMPS = 40;
const PAGE = 100;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

async function slowestJump(path: string): Promise<Result> {
  const dump = await openPath(path, { cache: false });
  try {
    const { archive } = dump;
    const data = archive.entries.find(({ hasData, name }) => hasData && name === 'events')!;
    const index = await RowIndex.open(archive, catalogOf(archive).tableOf(data)!, {
      budget: new MarkBudget(),
    });
    const buildMs = await timed(() => index.build());
    const times = [];
    for (let jump = 1; jump <= JUMPS; jump++) {
      // Each lands far from the one before, and they cover the table evenly.
      const row = Math.floor(((jump * GOLDEN_RATIO) % 1) * (index.rows - PAGE));
      times.push(
        await timed(async () => {
          const { rows } = await index.page(row, PAGE);
          if (rows.length !== PAGE) throw new Error(`The page at row ${row} has ${rows.length} rows.`);
        }),
      );
    }
    return {
      value: Math.max(...times),
      detail: `median ${formatMs(median(times))}; indexing took ${formatMs(buildMs)}`,
    };
  } finally {
    await dump.close();
  }
}

export const jobs: BenchJob[] = CODECS.map((codec) => ({
  id: `jump-${codec}`,
  title: `Jump to any row of indexed events, ${codec}, the slowest of ${JUMPS}`,
  must: 150,
  unit: 'ms',
  measure: async ({ workloads }) => slowestJump(await workloads.path(`events-${codec}.dump`)),
}));
