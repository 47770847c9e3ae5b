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
type PacedSignal = AbortSignal & { pacer?: Pacer };

/** Lets a front end pause work. The pacer is kept on the signal, because every layer passes that on. */
export function pace(signal: PacedSignal, pacer: Pacer): void {
  signal.pacer = pacer;
}

/** Makes work wait for `rest` whenever it has run for `sliceMs`. */
export function paceInSlices(signal: AbortSignal, sliceMs: number, rest: () => Promise<void>): void {
  let sliceEnd = performance.now() + sliceMs;
  const startSlice = (): void => void (sliceEnd = performance.now() + sliceMs);
  pace(signal, () => (performance.now() < sliceEnd ? undefined : rest().then(startSlice)));
}

/** A place where long work can be held up or stopped. */
export async function yieldToForeground(job: Job): Promise<void> {
  const signal: PacedSignal | undefined = job.signal;
  await signal?.pacer?.();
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

/** The same job, which `signal` stops too. */
export function withSignal(job: Job, signal: AbortSignal): Job {
  return { ...job, signal: job.signal ? AbortSignal.any([job.signal, signal]) : signal };
}

/** The same job, told each notice only once. */
export function withoutRepeats(job: Job): Job {
  const told = new Set<string>();
  const onNotice = (notice: Notice): void => {
    if (!told.has(notice.message)) job.onNotice?.(notice);
    told.add(notice.message);
  };
  return { ...job, onNotice };
}
