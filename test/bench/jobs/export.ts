import { devNull } from 'node:os';
import { formatMs, type BenchJob } from '../job.ts';
import { dumpscope, observe, race, timed } from '../measure.ts';
import { restored } from '../restored.ts';

export const jobs: BenchJob[] = [
  {
    id: 'export-csv',
    title: 'Export gzip events as CSV, over a restore and COPY',
    must: 0.5,
    async measure(bench) {
      const command = dumpscope('export', '-t', 'events', await bench.workloads.path('events-gzip.dump'));
      const { peakBytes } = await observe(command);
      const [ours] = await race([command], bench.runs);
      const { server, database, ms } = await restored(bench);
      const copy = 'COPY events TO STDOUT (FORMAT csv, HEADER)';
      const copyMs = await timed(async () => server.psql(database, copy, '-o', devNull));
      const detail = `${formatMs(ours!)}; restore ${formatMs(ms)}, COPY ${formatMs(copyMs)}, one run each`;
      return { value: ours! / (ms + copyMs), detail, peakBytes };
    },
  },
];
