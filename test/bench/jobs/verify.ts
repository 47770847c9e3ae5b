import { devNull } from 'node:os';
import { ratio, type BenchJob } from '../job.ts';
import { dumpscope, observe, pgRestore, race } from '../measure.ts';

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
];
