import { DumpError, type Notice } from './errors.ts';

export interface Progress {
  /** What is going on, such as "Counting rows of public.orders". */
  task: string;
  /** Stored bytes, unless `unit` says otherwise. */
  done: number;
  total?: number;
  unit?: string;
}

/** How a caller follows and stops long work. Progress may be reported often: the front end thins it. */
export interface Job {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  onNotice?: (notice: Notice) => void;
}

export function throwIfCancelled(job: Job): void {
  if (job.signal?.aborted) throw new DumpError('cancelled', 'Stopped.');
}

type Pacer = () => Promise<void> | undefined;
const pacers = new WeakMap<AbortSignal, Pacer>();

/** Lets a front end hold up the work that carries this signal. The signal is all of a job that every layer passes on. */
export function pace(signal: AbortSignal, pacer: Pacer): void {
  pacers.set(signal, pacer);
}

/** A place where long work can be held up or stopped. */
export async function yieldToForeground(job: Job): Promise<void> {
  await (job.signal && pacers.get(job.signal)?.());
  throwIfCancelled(job);
}

/** Waits for work that others share, and leaves it running if this job is cancelled. */
export function unlessCancelled<T>(shared: Promise<T>, job: Job): Promise<T> {
  const { signal } = job;
  if (!signal) return shared;
  return new Promise((resolve, reject) => {
    const stop = (): void => reject(new DumpError('cancelled', 'Stopped.'));
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop, { once: true });
    void shared.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop));
  });
}
