import { readdirSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { pgRestore } from '../support/postgres.ts';
import { inMiB, type Bench, type BenchJob } from './job.ts';
import { dropRestored } from './restored.ts';
import { Workloads } from './workloads.ts';

interface Options {
  only: string[];
  runs: number;
  scale: number;
  baseline?: string;
  list?: boolean;
  prepare?: boolean;
}

const COLUMNS = ['Job', 'Must', 'Measured', 'Null device', 'Verdict', 'From', 'Peak memory'];

export async function main({ only, runs, scale, baseline, list, prepare }: Options): Promise<void> {
  const jobs = (await allJobs()).filter(
    (job) => only.length === 0 || only.some((text) => job.id.includes(text)),
  );
  if (jobs.length === 0) throw new Error('No job matches --only; --list prints their ids.');
  if (list) return console.log(jobs.map((job) => `${job.id.padEnd(28)} ${job.title}`).join('\n'));

  const workloads = new Workloads(scale);
  // Making them all first keeps the server, and the writing it causes, out of the timed runs.
  if (prepare || only.length === 0) for (const set of [workloads, workloads.tenth]) await set.makeAll();
  if (prepare) return console.log(workloads.folder);

  console.log(
    `${describeMachine()}\nScale ${scale}, medians of ${runs} interleaved runs, index cache off.\n`,
  );
  printRow(COLUMNS);
  printRow(COLUMNS.map(() => '---'));
  for (const job of jobs) {
    const must = job.must === undefined ? '' : `${job.atLeast ? 'at least ' : ''}${withUnit(job.must, job)}`;
    printRow([job.title, must, ...(await measure(job, { workloads, runs, baseline }))]);
  }
  dropRestored();
}

async function allJobs(): Promise<BenchJob[]> {
  const folder = new URL('jobs/', import.meta.url);
  const files = readdirSync(folder).sort();
  const modules = await Promise.all(files.map((name) => import(new URL(name, folder).href)));
  return modules.flatMap((module) => module.jobs);
}

async function measure(job: BenchJob, bench: Bench): Promise<string[]> {
  try {
    const result = await job.measure(bench);
    if (typeof result === 'string') return ['', '', 'not measured', result, ''];
    const { value, toNull, detail = '', peakBytes } = result;
    const verdict =
      job.must === undefined
        ? ''
        : (job.atLeast ? value >= job.must : value <= job.must)
          ? 'met'
          : '**missed**';
    const memory = peakBytes ? `${inMiB(peakBytes).toFixed(0)} MiB` : '';
    return [withUnit(rounded(value), job), toNull ? `${rounded(toNull)}` : '', verdict, detail, memory];
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
    return ['', '', '**failed**', '', ''];
  }
}

function rounded(value: number): number {
  return value < 100 ? Number(value.toPrecision(value < 1 ? 2 : 3)) : Math.round(value);
}

function withUnit(value: number, job: BenchJob): string {
  return job.unit ? `${value} ${job.unit}` : `${value}`;
}

function printRow(cells: string[]): void {
  console.log(`| ${cells.join(' | ')} |`);
}

function describeMachine(): string {
  const memory = Math.round(inMiB(totalmem()) / 1024);
  const peer = pgRestore('--version').toString().trim();
  return `${cpus()[0]?.model}, ${availableParallelism()} cores, ${memory} GiB, ${process.platform}. Node ${process.versions.node}, ${peer}.`;
}
