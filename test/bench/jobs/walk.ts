import { walkChunks } from '../custom-archive.ts';
import { formatMs, lastTableOfPgbench, ratio, type BenchJob } from '../job.ts';
import { dumpscope, evict, observe, race } from '../measure.ts';

/** `stats` visits every chunk, as pg_restore does on its way to the last table. */
function walkPgbench(peer: 'pg_restore' | 'cat'): BenchJob['measure'] {
  return async (bench) => {
    const path = await bench.workloads.path('pgbench-none.dump');
    const stats = dumpscope('stats', path);
    const { peakBytes } = await observe(stats);
    const [ours, cat] = await race([stats, ['cat', path]], bench.runs);
    return {
      ...ratio(ours!, peer === 'cat' ? cat! : (await lastTableOfPgbench(bench)).theirs, peer),
      peakBytes,
    };
  };
}

export const jobs: BenchJob[] = [
  {
    id: 'walk-pgbench-pg-restore',
    title: 'Walk every chunk of pgbench, none',
    must: 0.2,
    measure: walkPgbench('pg_restore'),
  },
  {
    id: 'walk-pgbench-cat',
    title: 'Walk every chunk of pgbench, none, over cat',
    must: 2,
    measure: walkPgbench('cat'),
  },
  ...['warm', 'cold'].map((cache): BenchJob => ({
    id: `walk-128k-${cache}`,
    title: `Walk 128 KiB chunks, ${cache}, over the better of always-read and always-seek`,
    must: 1.3,
    async measure({ workloads, runs }) {
      const path = await workloads.path('chunks-128k.dump');
      const chill = cache === 'cold' ? () => evict(path) : undefined;
      if (chill && !chill()) return 'needs GNU dd to empty the page cache';
      const contenders = ([undefined, 'read', 'seek'] as const).map(
        (mode) => () => walkChunks(path, { mode }),
      );
      const [chosen, read, seek] = await race(contenders, runs, chill);
      return {
        value: chosen! / Math.min(read!, seek!),
        detail: `${formatMs(chosen!)}; read ${formatMs(read!)}; seek ${formatMs(seek!)}`,
      };
    },
  })),
];
