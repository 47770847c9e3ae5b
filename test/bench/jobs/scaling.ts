import { formatMs, inMiB, LAST_TABLE, type Bench, type BenchJob } from '../job.ts';
import { dumpscope, observe, race, type Command } from '../measure.ts';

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

function memoryJob(command: string, workload: string): BenchJob {
  return {
    id: `scaling-memory-${command}`,
    title: `Ten times the size: peak memory of \`${command}\` on ${workload}`,
    // A longer run fills the young heap and compiles more, whatever it reads.
    must: 1.25,
    unit: 'times',
    async measure(bench) {
      const peaks = [];
      for (const run of await pair(bench, workload, command)) peaks.push((await observe(run)).peakBytes!);
      const [large, small] = peaks as [number, number];
      return { value: large / small, detail: `a tenth ${inMiB(small).toFixed(0)} MiB`, peakBytes: large };
    },
  };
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
  memoryJob('sql', 'eight-lz4.dump'),
  // Compressed, the tables of the small one are not worth a second thread, whose memory would pass for growth.
  memoryJob('tables', 'eight-none.dump'),
];
