import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { formatMs, LAST_TABLE, lastTableOfPgbench, ratio, type Bench, type BenchJob } from '../job.ts';
import { dumpscope, pgRestore, race, shared, timed, type Command } from '../measure.ts';

function measureRepair({ workloads, runs }: Bench) {
  return shared('repair', async () => {
    const path = await workloads.path('pgbench-none.dump');
    const copy = join(workloads.folder, 'copy.partial');
    const remove = (): void => rmSync(copy, { force: true });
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

export const jobs: BenchJob[] = [
  {
    id: 'repair-offsets',
    title: 'Add offsets to pgbench with `repair`, over `cp`',
    must: 1.5,
    async measure(bench) {
      if (process.platform === 'win32') return 'needs cp and sync';
      const { ours, cp, synced } = await measureRepair(bench);
      const detail = `${formatMs(ours)}; cp ${formatMs(cp)}; cp and sync ${formatMs(synced)}`;
      return { value: ours / cp, detail };
    },
  },
  {
    id: 'repair-last-table',
    title: "pg_restore's time to the last table after `repair`, over before",
    async measure(bench) {
      if (process.platform === 'win32') return 'needs cp and sync';
      return ratio((await measureRepair(bench)).after, (await lastTableOfPgbench(bench)).theirs, 'before');
    },
  },
];
