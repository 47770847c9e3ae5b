import { MiB } from '../../src/core/base/bytes.ts';
import { dumpscope, intoPipe, observe, pgRestore, race, shared, type Command } from './measure.ts';
import type { Workloads } from './workloads.ts';

export interface Bench {
  workloads: Workloads;
  runs: number;
  /** The command line of an earlier release. */
  baseline?: string;
}

export interface Result {
  /** Compared with the job's limit. */
  value: number;
  /** The same ratio with the output going to the null device, where the value is for a pipe. */
  toNull?: number;
  /** What the value was worked out from. */
  detail?: string;
  peakBytes?: number;
}

/** One row of the table. Each file in jobs/ exports a list of them as `jobs`. */
export interface BenchJob {
  id: string;
  title: string;
  /** The highest value that meets the target; absent for a figure that is only reported. */
  must?: number;
  /** Makes `must` the lowest value instead. */
  atLeast?: boolean;
  /** Absent for a ratio. */
  unit?: string;
  /** A string says why the job cannot be measured here. */
  measure(bench: Bench): Promise<Result | string>;
}

export const inMiB = (bytes: number): number => bytes / MiB;

export function formatMs(ms: number): string {
  return ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(2)} s`;
}

export function ratio(ours: number, theirs: number, peer: string): Result {
  return { value: ours / theirs, detail: `${formatMs(ours)}; ${peer} ${formatMs(theirs)}` };
}

/** Times both into a pipe, and to the null device. */
export async function timeBesidePgRestore(
  bench: Bench,
  ours: Command,
  theirs: Command,
): Promise<Result & { theirs: number }> {
  const { peakBytes } = await observe(ours);
  const [ourMs, theirMs, ourNull, theirNull] = await race(
    [intoPipe(ours), intoPipe(theirs), ours, theirs],
    bench.runs,
  );
  return {
    ...ratio(ourMs!, theirMs!, 'pg_restore'),
    toNull: ourNull! / theirNull!,
    peakBytes,
    theirs: theirMs!,
  };
}

/** Times `list` or `sql` beside pg_restore, once it has been seen to write the same bytes. */
export async function againstPgRestore(
  bench: Bench,
  command: 'list' | 'sql',
  workload: string,
  ...options: string[]
): Promise<Result & { theirs: number }> {
  const path = await bench.workloads.path(workload);
  const args = command === 'sql' ? ['--restrict-key=bench', ...options, path] : [...options, path];
  const ours = dumpscope(command, ...args);
  const theirs = pgRestore(...(command === 'sql' ? ['-f', '-'] : ['-l']), ...args);

  if ((await observe(ours)).outputHash !== (await observe(theirs)).outputHash)
    throw new Error("The output is not pg_restore's.");
  return timeBesidePgRestore(bench, ours, theirs);
}

export const LAST_TABLE = ['-a', '-t', 'zedtable'];

export function lastTableOfPgbench(bench: Bench): ReturnType<typeof againstPgRestore> {
  return shared('last table', () => againstPgRestore(bench, 'sql', 'pgbench-none.dump', ...LAST_TABLE));
}
