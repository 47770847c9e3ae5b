import { inMiB, type BenchJob } from '../job.ts';
import { dumpscope, observe } from '../measure.ts';
import { CODECS } from '../workloads.ts';

const WORKLOADS = [...CODECS.map((codec) => `eight-${codec}.dump`), 'pgbench-none.dump'];

export const jobs: BenchJob[] = [
  { command: 'sql', workloads: WORKLOADS },
  { command: 'tables', workloads: [...WORKLOADS, 'events.sql'] },
].map(({ command, workloads }) => ({
  id: `memory-${command}`,
  title: `Peak memory of \`${command}\` over a whole archive, the worst of ${workloads.length}`,
  must: 256,
  unit: 'MiB',
  async measure(bench) {
    let worst = { value: 0, detail: '' };
    for (const name of workloads) {
      const { peakBytes } = await observe(dumpscope(command, await bench.workloads.path(name)));
      if (inMiB(peakBytes!) > worst.value) worst = { value: inMiB(peakBytes!), detail: name };
    }
    return worst;
  },
}));
