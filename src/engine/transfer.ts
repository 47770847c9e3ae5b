import { MiB } from '../core/base/bytes.ts';
import type { Job } from '../core/base/job.ts';
import type { Transfer } from '../core/base/url.ts';

/** What a view may fetch from a server of its own accord. */
const MAX_UNASKED = 4 * MiB;
/** A dump that is hardly more than the limit and its read-ahead is treated as a local one. */
const SMALL_DUMP = 2 * MAX_UNASKED;
const CHECK_MS = 5;
const REPORT_MS = 300;

/** Reports the count at once and as it grows, until `signal` fires. */
export function watchTransfer(
  transfer: Transfer,
  report: (transfer: Transfer) => void,
  signal: AbortSignal,
): void {
  let reported: number | undefined;
  function look(): void {
    if (transfer.bytes !== reported) report({ ...transfer });
    reported = transfer.bytes;
  }
  look();
  const timer = setInterval(look, REPORT_MS).unref();
  signal.addEventListener('abort', () => clearInterval(timer));
}

/** Stops work that the user did not ask for once it has fetched its share. Its view then offers to go on. */
export async function withFetchLimit<T, J extends Job>(
  transfer: Transfer | undefined,
  job: J,
  work: (job: J) => Promise<T>,
): Promise<T> {
  if (!transfer || (transfer.size ?? Infinity) <= SMALL_DUMP) return work(job);
  const limit = transfer.bytes + MAX_UNASKED;
  const stop = new AbortController();
  const timer = setInterval(() => (transfer.bytes > limit || job.signal?.aborted) && stop.abort(), CHECK_MS);
  return work({ ...job, signal: stop.signal }).finally(() => clearInterval(timer));
}
