import type { Archive, TaskThread } from '../core/archive/archive.ts';
import type { Entry } from '../core/archive/entry.ts';
import type { DumpSource } from '../core/archive/source.ts';
import { throwIfCancelled, type Job } from '../core/base/job.ts';
import { fromFailure } from '../protocol/rpc.ts';
import { workerPool, type PooledWorker } from './worker-pool.ts';

/** As many as the pool has room for. None takes a worker before it gets work. */
export function taskThreads(archive: Archive, source: DumpSource, version: string): TaskThread[] {
  return Array.from({ length: workerPool.size }, () => new PooledTaskThread(archive, { source, version }));
}

class PooledTaskThread implements TaskThread {
  private worker: PooledWorker | undefined;
  private isBusy = false;
  private isClosed = false;

  constructor(
    private readonly archive: Archive,
    private readonly dump: { source: DumpSource; version: string },
  ) {}

  async run<Result>(task: string, entry: Entry, args: unknown, job: Job): Promise<Result | undefined> {
    // Work can come late, after another thread has failed. A worker leased for it would never be released.
    if (this.isClosed) return undefined;
    const block = this.archive.framed?.blockOf(entry);
    this.isBusy = true;
    try {
      if (!this.worker) await (this.worker = workerPool.lease()).call('dump.open', this.dump, job);
      const request = { task, id: entry.id, args, start: block?.start };
      const { result, failure, end } = await this.worker.call('task.run', request, job);
      this.isBusy = false;
      if (block) block.end ??= end;
      return { ...result, error: failure && fromFailure(failure) } as Result;
    } catch {
      // The caller does the work itself, and then meets the same fault or none.
      await this.close();
      throwIfCancelled(job);
      return undefined;
    }
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    const { worker } = this;
    if (!worker) return;
    if (this.isBusy) await worker.terminate();
    else await worker.call('dump.close', null).catch(() => worker.terminate());
    workerPool.release(worker);
  }
}
