import { statSync } from 'node:fs';
import { formatMs, type BenchJob } from '../job.ts';
import { dumpscope, observe, race } from '../measure.ts';

export const jobs: BenchJob[] = [
  {
    id: 'plain-index',
    title: 'Index plain SQL events',
    must: 500,
    atLeast: true,
    unit: 'MB/s',
    async measure({ workloads, runs }) {
      if (process.platform === 'win32') return 'needs wc';
      const path = await workloads.path('events.sql');
      const list = dumpscope('list', path);
      const { peakBytes } = await observe(list);
      const [ours, wc] = await race([list, ['wc', '-l', path]], runs);
      const detail = `${formatMs(ours!)}; wc -l ${formatMs(wc!)}`;
      return { value: statSync(path).size / 1000 / ours!, detail, peakBytes };
    },
  },
];
