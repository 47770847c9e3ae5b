import type { Archive } from '../core/archive/archive.ts';
import type { Job } from '../core/base/job.ts';
import type { Matcher, SearchQuery } from '../core/features/search/pattern.ts';
import { searchDump, type Finding, type SearchOptions } from '../core/features/search/search-dump.ts';
import { workerPool } from './worker-pool.ts';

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
  if (!query.regex) return void (yield* searchDump(archive, query, options, job));
  const worker = workerPool.lease();
  const matcher: Matcher = (expression, values) =>
    worker.call('search.match', { expression, values }, { signal: job.signal });
  try {
    yield* searchDump(archive, query, { ...options, matcher }, job);
  } finally {
    await worker.terminate();
    workerPool.release(worker);
  }
}
