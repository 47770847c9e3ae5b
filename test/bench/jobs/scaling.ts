import { formatMs, inMiB, LAST_TABLE, type Bench, type BenchJob } from '../job.ts';
import { dumpscope, liveHeap, observe, race, type Command } from '../measure.ts';

/** The command on the workload, and on one a tenth of its size. */
async function pair(
  { workloads }: Bench,
  name: string,
  command: string,
  ...args: string[]
): Promise<Command[]> {
  const paths = [await workloads.path(name), await workloads.tenth.path(name)];
  return paths.map((path) => dumpscope(command, ...args, path));
}

function timeJob(
  id: string,
  what: string,
  must: number | undefined,
  ...run: [string, string, ...string[]]
): BenchJob {
  return {
    id,
    title: `Ten times the size: time ${what}`,
    must,
    unit: 'times',
    async measure(bench) {
      const [large, small] = await race(await pair(bench, ...run), bench.runs);
      return { value: large! / small!, detail: `${formatMs(large!)}; a tenth ${formatMs(small!)}` };
    },
  };
}

const GAUGES = {
  'live heap': liveHeap,
  'peak memory': async (command: Command): Promise<number> => (await observe(command)).peakBytes!,
};

/** A tenth of a workload is over before the process has its working memory, so this goes the other way. */
function memoryJobs(command: string): BenchJob[] {
  return Object.entries(GAUGES).map(([kind, gauge]) => ({
    id: `scaling-memory-${kind.split(' ')[0]}-${command}`,
    title: `Ten times the size: ${kind} of \`${command}\``,
    unit: 'times',
    async measure({ workloads }) {
      const on = async (name: string): Promise<number> =>
        inMiB(await gauge(dumpscope(command, await workloads.path(name))));
      const [small, large] = [await on('events-none.dump'), await on('events-tenfold.dump')];
      return { value: large / small, detail: `${small.toFixed(1)} to ${large.toFixed(1)} MiB` };
    },
  }));
}

export const jobs: BenchJob[] = [
  timeJob('scaling-time-sql', 'of `sql` on gzip events', 10, 'events-gzip.dump', 'sql'),
  timeJob(
    'scaling-time-last',
    'to the last table of pgbench',
    undefined,
    'pgbench-none.dump',
    'sql',
    ...LAST_TABLE,
  ),
  ...['sql', 'tables', 'verify'].flatMap(memoryJobs),
];
