import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Archive } from '../core/archive/archive.ts';
import { CustomArchive } from '../core/archive/custom/custom-archive.ts';
import type { DataTask, TaskResult, TaskThread } from '../core/archive/data-tasks.ts';
import type { Entry } from '../core/archive/entry.ts';
import { DumpError, type ErrorCode, type ErrorDetails } from '../core/base/errors.ts';
import { unlessCancelled, type Job, type Progress } from '../core/base/job.ts';

/** Each thread costs some 55 MiB for its own TOC and buffers, and a whole pass is to stay within 256. */
const MAX_THREADS = 2;
/** A larger nursery only keeps more dead buffers alive. */
const NURSERY_MB = 8;

export interface WorkerStart {
  path: string;
  encoding: string | undefined;
  identity: string;
}

export interface WorkerRequest {
  task: string;
  id: number;
  args: unknown;
  /** In a custom archive, so that the thread need not search for the block. */
  start?: number;
}

export type WorkerReply =
  | { progress: Progress }
  | { result: object; error?: { code: ErrorCode; message: string; details: ErrorDetails }; end?: number };

/** Tells whether a thread has opened the same dump, and not one that has replaced it meanwhile. */
export function identityOf({ header, size, entries }: Archive): string {
  return JSON.stringify([header, size, entries.length]);
}

/** A thread for each further core. None is started before it gets work. */
export function threadsFor(archive: Archive, path: string): TaskThread[] {
  const start = { path, encoding: archive.context.encoding, identity: identityOf(archive) };
  return Array.from(
    { length: Math.min(availableParallelism() - 1, MAX_THREADS) },
    () => new WorkerThread(archive, start),
  );
}

class WorkerThread implements TaskThread {
  private worker: Worker | undefined;
  private broken = false;
  private closed = false;

  constructor(
    private readonly archive: Archive,
    private readonly start: WorkerStart,
  ) {}

  async run<Args, Result extends TaskResult>(
    task: DataTask<Args, Result>,
    entry: Entry,
    args: Args,
    job: Job,
  ): Promise<Result | undefined> {
    // Work can come late, after another lane has failed. A thread started for it would never be ended.
    if (this.closed) throw new DumpError('cancelled', 'Stopped.');
    const block = this.archive instanceof CustomArchive ? this.archive.blockOf(entry) : undefined;
    const reply = await unlessCancelled(
      this.ask({ task: task.name, id: entry.id, args, start: block?.start }, job),
      job,
    );
    if (!reply) return undefined;
    if (block) block.end ??= reply.end;
    const { result, error } = reply;
    return { ...result, error: error && new DumpError(error.code, error.message, error.details) } as Result;
  }

  async close(): Promise<void> {
    this.closed = true;
    await this.worker?.terminate();
  }

  /** A thread that fails gives nothing: the caller then meets the same fault itself, or none. */
  private ask(
    request: WorkerRequest,
    job: Job,
  ): Promise<Extract<WorkerReply, { result: object }> | undefined> {
    if (this.broken) return Promise.resolve(undefined);
    const worker = (this.worker ??= new Worker(new URL('./worker.js', import.meta.url), {
      workerData: this.start,
      resourceLimits: { maxYoungGenerationSizeMb: NURSERY_MB },
    }));
    return new Promise((resolve) => {
      const fail = (): void => {
        this.broken = true;
        resolve(undefined);
      };
      worker.removeAllListeners('message').removeAllListeners('error').on('error', fail);
      worker.on('message', (reply: WorkerReply) =>
        'progress' in reply ? job.onProgress?.(reply.progress) : resolve(reply),
      );
      worker.postMessage(request);
    });
  }
}
