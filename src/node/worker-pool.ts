import { availableParallelism, totalmem } from 'node:os';
import { isMainThread } from 'node:worker_threads';
import type { DumpSource } from '../core/archive/source.ts';
import { MiB } from '../core/base/bytes.ts';
import type { Match } from '../core/features/search/pattern.ts';
import type { Call, Caller, Failure } from '../protocol/rpc.ts';
import type { DecoderCalls } from './decoder-service.ts';
import { WorkerPeer } from './worker-peer.ts';

interface WorkerCalls extends DecoderCalls {
  ready: Call<null, void>;
  /** Fails unless the source still has that version, so that two dumps are never mixed. */
  'dump.open': Call<{ source: DumpSource; version: string }, void>;
  'dump.close': Call<null, void>;
  /** `start` and `end` are those of the entry's block in a custom archive, so that nobody searches for them twice. */
  'task.run': Call<
    { task: string; id: number; args: unknown; start?: number },
    { result: object; failure?: Failure; end?: number }
  >;
  'search.match': Call<{ expression: RegExp; values: string[] }, Match[]>;
}

export interface WorkerSide {
  calls: WorkerCalls;
  events: Record<never, never>;
}

export interface PoolSide extends Caller {
  events: {
    /** A decoded piece was taken, which makes room for another, and may bring memory for it. */
    taken: { spare?: Uint8Array; transfer?: ArrayBuffer[] };
  };
}

export type PooledWorker = WorkerPeer<PoolSide, WorkerSide>;

/** A worker's heap, its copy of a TOC, and its buffers. */
const MEMORY_PER_WORKER = 64 * MiB;
/** Dumps are often read on the database's own server, which needs the rest. */
const SHARE_OF_MEMORY = 1 / 16;
/** A larger nursery only keeps more dead buffers alive. */
const NURSERY_MB = 8;
const IDLE_MS = 5000;

/** One worker for each core beside the main thread's, as far as the memory budget goes. */
export function poolSize(cores: number, memory: number): number {
  return Math.min(cores - 1, Math.max(1, Math.floor((memory * SHARE_OF_MEMORY) / MEMORY_PER_WORKER)));
}

/** Worker threads that are started on demand, lent to one user at a time, and ended when left idle. */
export class WorkerPool {
  /** In the order of their release, each with the timer that ends it. */
  private readonly idle = new Map<PooledWorker, NodeJS.Timeout>();
  private leased = 0;
  private warmUpFailed = false;

  constructor(
    public program: URL,
    /** How many workers are worth keeping busy at once. */
    readonly size: number,
  ) {}

  /** A worker for the caller alone, until `release`. Callers that want several ask for at most `size`. */
  lease(): PooledWorker {
    this.leased++;
    for (const [worker, timer] of this.idle) {
      this.idle.delete(worker);
      clearTimeout(timer);
      if (worker.isRunning) return worker;
    }
    return new WorkerPeer(this.program, {}, { resourceLimits: { maxYoungGenerationSizeMb: NURSERY_MB } });
  }

  /** For work that can go on in place: gives a worker only if one is ready, and else starts one for the next call. */
  leaseIfReady(): PooledWorker | undefined {
    if (this.leased >= this.size || this.warmUpFailed) return undefined;
    if (this.idle.size > 0) return this.lease();
    const worker = this.lease();
    void worker
      .callInBackground('ready', null)
      .catch(() => (this.warmUpFailed = true))
      .finally(() => this.release(worker));
    return undefined;
  }

  /** Terminate a worker first if it may still be busy. */
  release(worker: PooledWorker): void {
    this.leased--;
    if (!worker.isRunning) return;
    const end = (): void => {
      this.idle.delete(worker);
      void worker.terminate();
    };
    this.idle.set(worker, setTimeout(end, IDLE_MS).unref());
  }
}

export const workerPool = new WorkerPool(
  new URL('./worker.js', import.meta.url),
  // A worker's siblings keep the other cores busy already.
  isMainThread
    ? poolSize(availableParallelism(), Math.min(totalmem(), process.constrainedMemory() || Infinity))
    : 0,
);
