import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { formatMs, LAST_TABLE, lastTableOfPgbench, ratio, type Bench, type BenchJob } from '../job.ts';
import { dumpscope, pgRestore, race, shared, timed, type Command } from '../measure.ts';

function measureRepair({ workloads, runs }: Bench, workload: string) {
  return shared(`repair ${workload}`, async () => {
    const path = await workloads.path(workload);
    const copy = join(workloads.folder, 'copy.partial');
    const remove = (): void => {
      rmSync(copy, { force: true });
      // Or the next contender's flush would pay for freeing this one's blocks.
      spawnSync('sync');
    };
    const repair = dumpscope('repair', '-f', copy, path);
    const cpAndSync: Command = ['sh', '-c', 'cp "$1" "$2" && sync "$2"', 'sh', path, copy];
    try {
      const [ours, cp, synced] = await race([repair, ['cp', path, copy], cpAndSync], runs, remove);
      remove();
      await timed(repair);
      const [after] = await race([pgRestore(...LAST_TABLE, '-f', '-', copy)], runs);
      return { ours: ours!, cp: cp!, synced: synced!, after: after! };
    } finally {
      remove();
    }
  });
}

function offsetsJob(id: string, what: string, workload: string): BenchJob {
  return {
    id,
    title: `Add offsets to ${what} with \`repair\`, over \`cp\``,
    must: 1.5,
    async measure(bench) {
      if (process.platform === 'win32') return 'needs cp and sync';
      const { ours, cp, synced } = await measureRepair(bench, workload);
      const detail = `${formatMs(ours)}; cp ${formatMs(cp)}; cp and sync ${formatMs(synced)}`;
      return { value: ours / cp, detail };
    },
  };
}

export const jobs: BenchJob[] = [
  offsetsJob('repair-offsets', 'pgbench', 'pgbench-none.dump'),
  // Too large for cp to leave in memory and return.
  offsetsJob('repair-tenfold', 'tenfold events', 'events-tenfold.dump'),
  {
    id: 'repair-last-table',
    title: "pg_restore's time to the last table after `repair`, over before",
    async measure(bench) {
      if (process.platform === 'win32') return 'needs cp and sync';
      return ratio(
        (await measureRepair(bench, 'pgbench-none.dump')).after,
        (await lastTableOfPgbench(bench)).theirs,
        'before',
      );
    },
  },
];
