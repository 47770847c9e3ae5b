import type { Gait } from '../../../src/core/archive/custom/hops.ts';
import { withCustomArchive } from '../custom-archive.ts';
import { formatMs, ratio, type BenchJob } from '../job.ts';
import { dumpscope, evict, observe, pgRestore, race, type Command } from '../measure.ts';

/** `stats` visits every chunk, as pg_restore does on its way to the last table. */
function walkPgbench(peer: string, command: (path: string) => Command): BenchJob['measure'] {
  return async ({ workloads, runs }) => {
    const path = await workloads.path('pgbench-none.dump');
    const stats = dumpscope('stats', path);
    const [ours, theirs] = await race([stats, command(path)], runs);
    return { ...ratio(ours!, theirs!, peer), peakBytes: (await observe(stats)).peakBytes };
  };
}

function walk(path: string, gait: Gait | undefined): Promise<void> {
  return withCustomArchive(path, { gait }, async (archive, data) => {
    for (const entry of data) await archive.locator.tally(archive.blockOf(entry), {});
  });
}

export const jobs: BenchJob[] = [
  {
    id: 'walk-pgbench-pg-restore',
    title: 'Walk every chunk of pgbench, none',
    must: 0.2,
    measure: walkPgbench('pg_restore', (path) => pgRestore('-a', '-t', 'zedtable', '-f', '-', path)),
  },
  {
    id: 'walk-pgbench-cat',
    title: 'Walk every chunk of pgbench, none, over cat',
    must: 2,
    measure: walkPgbench('cat', (path) => ['cat', path]),
  },
  ...['warm', 'cold'].map((cache): BenchJob => ({
    id: `walk-128k-${cache}`,
    title: `Walk 128 KiB chunks, ${cache}, over the better of always-read and always-seek`,
    must: 1.3,
    async measure({ workloads, runs }) {
      const path = await workloads.path('chunks-128k.dump');
      const chill = cache === 'cold' ? () => evict(path) : undefined;
      if (chill && !chill()) return 'needs GNU dd to empty the page cache';
      const contenders = ([undefined, 'read', 'seek'] as const).map((gait) => () => walk(path, gait));
      const [chosen, read, seek] = await race(contenders, runs, chill);
      return {
        value: chosen! / Math.min(read!, seek!),
        detail: `${formatMs(chosen!)}; read ${formatMs(read!)}; seek ${formatMs(seek!)}`,
      };
    },
  })),
];
