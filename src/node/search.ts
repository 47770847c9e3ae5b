import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Archive } from '../core/archive/archive.ts';
import { unlessCancelled, type Job } from '../core/base/job.ts';
import { matchValues, type Match, type SearchQuery } from '../core/features/search/pattern.ts';
import { searchDump, type Finding, type SearchOptions } from '../core/features/search/search.ts';

const PROGRAM = `
  const { parentPort } = require('node:worker_threads');
  const matchValues = ${matchValues.toString()};
  parentPort.on('message', ({ expression, values }) => parentPort.postMessage(matchValues(expression, values)));
`;

/**
 * Searches so that the job can always be stopped. A user's regular expression can backtrack for years, and only
 * ending its thread interrupts that, so it gets a thread of its own.
 */
export async function* searchInterruptibly(
  archive: Archive,
  query: SearchQuery,
  options: SearchOptions,
  job: Job,
): AsyncGenerator<Finding> {
  let worker: Worker | undefined;
  const matcher = async (expression: RegExp, values: string[]): Promise<Match[]> => {
    worker ??= new Worker(PROGRAM, { eval: true, execArgv: [] });
    worker.postMessage({ expression, values });
    const [matches] = (await unlessCancelled(once(worker, 'message'), job)) as [Match[]];
    return matches;
  };
  try {
    yield* searchDump(archive, query, query.regex ? { ...options, matcher } : options, job);
  } finally {
    await worker?.terminate();
  }
}
