import { mkdtempSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { ratio, type BenchJob } from '../job.ts';
import { dumpscope, observe, pgRestore, race, timed } from '../measure.ts';
import { restored } from '../restored.ts';

export const jobs: BenchJob[] = [
  {
    id: 'verify-gzip',
    title: '`verify` of gzip events',
    must: 1,
    async measure({ workloads, runs }) {
      const path = await workloads.path('events-gzip.dump');
      const verify = dumpscope('verify', path);
      const { peakBytes } = await observe(verify);
      const [ours, theirs] = await race([verify, pgRestore('-f', devNull, path)], runs);
      return { ...ratio(ours!, theirs!, 'pg_restore'), peakBytes };
    },
  },
  {
    id: 'verify-checks',
    title: '`verify` of gzip events against a report, with an age and required rows',
    must: 1.1,
    async measure({ workloads, runs }) {
      const path = await workloads.path('events-gzip.dump');
      const folder = mkdtempSync(join(tmpdir(), 'dumpscope-bench-'));
      const report = join(folder, 'yesterday.json');
      try {
        await observe(dumpscope('verify', path, '--json', '-f', report));
        const checks = ['--against', report, '--max-shrink=5%', '--max-age=999w', '--require-rows=events'];
        const [ours, plain] = await race(
          [dumpscope('verify', path, ...checks), dumpscope('verify', path)],
          runs,
        );
        return ratio(ours!, plain!, '`verify` alone');
      } finally {
        rmSync(folder, { recursive: true });
      }
    },
  },
  {
    id: 'verify-trial-restore',
    title: '`verify --trial-restore` of gzip events',
    must: 3,
    async measure(bench) {
      const ours = dumpscope('verify', await bench.workloads.path('events-gzip.dump'), '--trial-restore');
      let peakBytes = 0;
      const ms = await timed(async () => ({ peakBytes } = await observe(ours)));
      return { ...ratio(ms, (await restored(bench)).ms, 'pg_restore into a server'), peakBytes };
    },
  },
];
