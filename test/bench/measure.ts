import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { DIST } from '../../scripts/lib/paths.js';
import { postgresProgram } from '../support/postgres.ts';

/** A program and its arguments. */
export type Command = [string, ...string[]];
/** A process to run with its output thrown away, or work to do in this one. */
export type Contender = Command | (() => Promise<unknown>);

export interface Observation {
  outputHash: string;
  /** Only for a Node process. */
  peakBytes?: number;
  /** All that it read, its own code included. Only for a Node process on Linux. */
  bytesRead?: number;
}

const PROBE = join(import.meta.dirname, 'probe.cjs');
const hasRun = new Set<string>();
const results = new Map<string, Promise<unknown>>();
// Node parses extra certificates at every start, which takes longer than all the rest of its start-up.
const env = { ...process.env, TZ: 'UTC', NODE_EXTRA_CA_CERTS: undefined };

export function dumpscope(command: string, ...args: string[]): Command {
  return [process.execPath, join(DIST, 'cli.js'), command, '--no-cache', ...args];
}

export function pgRestore(...args: string[]): Command {
  return [postgresProgram('pg_restore'), ...args];
}

/** Sends the output through a pipe to a reader that throws it away, as a restore sends it to psql. */
export function intoPipe(command: Command): Command {
  return process.platform === 'win32'
    ? command
    : ['bash', '-o', 'pipefail', '-c', '"$@" | cat', 'bash', ...command];
}

/**
 * The median milliseconds of each contender, start-up included. They take turns, so that a change in the machine's
 * load falls on all alike. A first round warms up those that have not run yet.
 */
export async function race(
  contenders: Contender[],
  runs: number,
  beforeEach?: () => void,
): Promise<number[]> {
  const times = contenders.map((): number[] => []);
  for (let round = 0; round <= runs; round++) {
    for (const [at, contender] of contenders.entries()) {
      if (round === 0 && hasRun.has(String(contender)) && Array.isArray(contender)) continue;
      beforeEach?.();
      const ms = await timed(contender);
      if (round > 0) times[at]!.push(ms);
    }
  }
  return times.map(median);
}

export async function timed(work: Contender): Promise<number> {
  const started = performance.now();
  await (Array.isArray(work) ? runQuietly(work) : work());
  return performance.now() - started;
}

/** One untimed run, whose output goes through a pipe. */
export async function observe(command: Command): Promise<Observation> {
  return shared(`observe ${command}`, () => observeAgain(command));
}

/** Does slow work once, for all the jobs that need it. */
export function shared<T>(name: string, work: () => Promise<T>): Promise<T> {
  if (!results.has(name)) results.set(name, work());
  return results.get(name) as Promise<T>;
}

async function observeAgain(command: Command): Promise<Observation> {
  const [program, ...args] = command;
  const probe = isNode(command) ? ['--require', PROBE] : [];
  const child = spawn(program, [...probe, ...args], { env, stdio: ['ignore', 'pipe', 'inherit', 'pipe'] });
  const hash = createHash('sha256');
  child.stdout!.on('data', (bytes) => hash.update(bytes));
  const report = child.stdio[3] as Readable;
  const [[status], usage] = await Promise.all([
    once(child, 'close'),
    isNode(command) ? json(report).catch(() => undefined) : void report.resume(),
  ]);
  checkStatus(command, status);
  return { outputHash: hash.digest('hex'), ...(usage as object) };
}

/** Runs a Node process that is to refuse its input, and gives what it said. */
export function refusalOf(command: Command): {
  error: string;
  ms: number;
  processorMs: number;
  peakBytes: number;
} {
  const [program, ...args] = command;
  const started = performance.now();
  const { status, output } = spawnSync(program, ['--require', PROBE, ...args], {
    env,
    stdio: ['ignore', 'ignore', 'pipe', 'pipe'],
  });
  const [ms, error] = [performance.now() - started, String(output[2])];
  if (status === null) throw new Error(`${command.join(' ')} crashed. ${error}`);
  return { error, ms, ...JSON.parse(String(output[3])) };
}

/** The heap of a Node process after a full collection: the median over the second half of its run. */
export function liveHeap(command: Command): number {
  const [program, ...args] = command;
  const probe = ['--expose-gc', '--require', join(import.meta.dirname, 'live-probe.cjs')];
  const { status, output } = spawnSync(program, [...probe, ...args], {
    env,
    stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
  });
  checkStatus(command, status);
  const samples: number[] = JSON.parse(String(output[3]));
  return median(samples.slice(samples.length >> 1));
}

/** Drops one file from the page cache, or returns false where that cannot be done. */
export function evict(path: string): boolean {
  const quietly = { stdio: 'ignore' } as const;
  // Pages that are not yet written out cannot be dropped.
  spawnSync('sync', [path], quietly);
  return spawnSync('dd', [`if=${path}`, 'iflag=nocache', 'count=0'], quietly).status === 0;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

function isNode(contender: Contender): boolean {
  return Array.isArray(contender) && contender[0] === process.execPath;
}

function runQuietly(command: Command): void {
  const [program, ...args] = command;
  const result = spawnSync(program, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
  if (result.error) throw result.error;
  if (result.status !== 0) process.stderr.write(result.stderr);
  checkStatus(command, result.status);
}

function checkStatus(command: Command, status: number | null): void {
  if (status !== 0) throw new Error(`${command.join(' ')} ended with status ${status}.`);
  hasRun.add(String(command));
}
