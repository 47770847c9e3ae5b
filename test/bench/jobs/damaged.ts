import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { corpusPath } from '../../support/corpus.ts';
import { inMiB, type BenchJob, type Result } from '../job.ts';
import { dumpscope, shared } from '../measure.ts';

interface Run {
  file: string;
  cpuMs: number;
  peakBytes: number;
}

const PROBE = ['--require', join(import.meta.dirname, '../probe.cjs')];
/** Makes the processor time the last line of standard error. */
const CPU_PROBE = [
  '--import',
  'data:text/javascript,process.on("exit", () => console.error(JSON.stringify(process.cpuUsage())))',
];
const HANG_MS = 60_000;

function verify(file: string): Run {
  const [node, ...args] = dumpscope('verify', '--json', corpusPath('damaged', file));
  const { output, error } = spawnSync(node, [...PROBE, ...CPU_PROBE, ...args], {
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    encoding: 'utf8',
    timeout: HANG_MS,
  });
  const [, report, messages, usage] = output;
  if (error || !JSON.parse(report!).verdict) throw new Error(`${file} got no verdict.`, { cause: error });
  const { user, system } = JSON.parse(messages!.trimEnd().split('\n').at(-1)!);
  return { file, cpuMs: (user + system) / 1000, peakBytes: JSON.parse(usage!).peakBytes };
}

async function worst(valueOf: (run: Run) => number): Promise<Result> {
  const cases: { file: string }[] = JSON.parse(readFileSync(corpusPath('damaged/cases.json'), 'utf8'));
  const all = await shared('damaged', () => Promise.resolve(cases.map(({ file }) => verify(file))));
  const [run] = all.toSorted((a, b) => valueOf(b) - valueOf(a));
  return { value: valueOf(run!), detail: `${run!.file}, of ${all.length}` };
}

export const jobs: BenchJob[] = [
  {
    id: 'damaged-time',
    title: 'Processor time of `verify` on the worst damaged file of the corpus',
    must: 2000,
    unit: 'ms',
    measure: () => worst(({ cpuMs }) => cpuMs),
  },
  {
    id: 'damaged-memory',
    title: 'Peak memory of `verify` on the worst damaged file of the corpus',
    must: 256,
    unit: 'MiB',
    measure: () => worst(({ peakBytes }) => inMiB(peakBytes)),
  },
];
