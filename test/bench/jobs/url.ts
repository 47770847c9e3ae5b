import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, renameSync } from 'node:fs';
import { get } from 'node:http';
import { basename, dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { locate, obtain, TOOLS } from '../../../scripts/lib/tools.js';
import { FileServer, type ServerOptions } from '../../support/http-server.ts';
import { formatMs, inMiB, type Bench, type BenchJob } from '../job.ts';
import { dumpscope, shared, timed, type Command } from '../measure.ts';

const LATENCY_MS = 50;
/** 400 Mbit/s. Without a limit, loopback would outrun any decoder. */
const LINK = { latencyMs: LATENCY_MS, bytesPerSecond: 50e6 };

/** Unlike the usual way to run a command, this leaves our own thread free to serve it. Gives its output. */
async function run(command: Command, output: 'pipe' | 'ignore' = 'ignore'): Promise<string> {
  const [program, ...args] = command;
  const env = { ...process.env, no_proxy: '127.0.0.1' };
  const child = spawn(program, args, { env, stdio: ['ignore', output, 'ignore'] });
  const [[status], written] = await Promise.all([
    once(child, 'close'),
    child.stdout ? text(child.stdout) : '',
  ]);
  if (status !== 0) throw new Error(`${command.join(' ')} ended with status ${status}.`);
  return written;
}

async function serving<T>(
  path: string,
  options: ServerOptions,
  use: (url: string, server: FileServer) => Promise<T>,
): Promise<T> {
  const server = await FileServer.start(dirname(path), options);
  return use(server.url(basename(path)), server).finally(() => server.stop());
}

/** Makes a copy that is encrypted with `key`, beside the workload. */
async function insideAge(path: string, key: string): Promise<string> {
  const copy = `${path}.age`;
  if (existsSync(copy) && existsSync(key)) return copy;
  await obtain(TOOLS.age);
  const age = locate(TOOLS.age);
  if (!existsSync(key)) await run([join(dirname(age), 'age-keygen'), '-o', key]);
  await run([age, '--encrypt', '-i', key, '-o', `${copy}.part`, path]);
  renameSync(`${copy}.part`, copy);
  return copy;
}

function findMiddle(
  bench: Bench,
  workload: string,
  encrypted: boolean,
): Promise<{ requests: number; bytes: number; ms: number }> {
  return shared(`middle of ${workload}${encrypted ? '.age' : ''} by URL`, async () => {
    const path = await bench.workloads.path(workload);
    const key = `${path}.key`;
    const exporting = (source: string) => dumpscope('export', '-t', 'middle', `--identity=${key}`, source);
    const rows = await run(exporting(path), 'pipe');
    return serving(encrypted ? await insideAge(path, key) : path, LINK, async (url, server) => {
      const ms = await timed(async () => {
        if ((await run(exporting(url), 'pipe')) !== rows) throw new Error('The rows differ.');
      });
      return { requests: server.requests.length, bytes: server.bytesSent, ms };
    });
  });
}

function middleJobs(codec: string, encrypted = false): BenchJob[] {
  const job = (what: string, must: number, unit: string, pick: (found: Found) => number): BenchJob => ({
    id: `url-middle-${codec}${encrypted ? '-age' : ''}-${what}`,
    title: `Export middle of ${codec} mixed${encrypted ? ' inside age' : ''} over HTTP at ${LATENCY_MS} ms: ${what}`,
    must,
    unit,
    measure: async (bench) => ({ value: pick(await findMiddle(bench, `mixed-${codec}.dump`, encrypted)) }),
  });
  return [
    job('requests', 150, 'requests', ({ requests }) => requests),
    job('bytes', 32, 'MiB', ({ bytes }) => inMiB(bytes)),
    job('time', 5000, 'ms', ({ ms }) => ms),
  ];
}

type Found = Awaited<ReturnType<typeof findMiddle>>;

function download(url: string): Promise<void> {
  return new Promise((resolve, reject) =>
    get(url, (reply) => resolve(finished(reply.resume()))).on('error', reject),
  );
}

function streamJob(codec: string): BenchJob {
  return {
    id: `url-stream-${codec}`,
    title: `Speed of extracting ${codec} events at ${LATENCY_MS} ms and 50 MB/s, over a plain download's`,
    must: 0.8,
    atLeast: true,
    measure: async (bench) =>
      serving(await bench.workloads.path(`events-${codec}.dump`), LINK, async (url) => {
        const ours = dumpscope('sql', '-a', '-t', 'events', url);
        // The link sets the pace, so one round is enough.
        const [plainMs, ourMs] = [await timed(() => download(url)), await timed(() => run(ours))];
        return { value: plainMs / ourMs, detail: `${formatMs(ourMs)}; download ${formatMs(plainMs)}` };
      }),
  };
}

export const jobs: BenchJob[] = [
  ...middleJobs('gzip'),
  ...middleJobs('zstd'),
  ...middleJobs('gzip', true),
  ...middleJobs('zstd', true),
  streamJob('gzip'),
  streamJob('zstd'),
];
