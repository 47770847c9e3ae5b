import { setImmediate as nextTurn, setTimeout as pause } from 'node:timers/promises';
import { paceInSlices } from '../core/base/job.ts';

/** The longest that work runs before messages, such as Stop, are heard. */
const SLICE_MS = 8;
/** How long background work pauses after each slice. It never stops: a read may be waiting for it. */
const BACKGROUND_PAUSE_MS = 24;
/** A call that has run this long is a search rather than a read, and often waits for background work. */
const URGENT_MS = 1000;

/** Gives reads for what is on screen priority over background work, on the engine's one thread. */
export class Scheduler {
  private readonly running = new Set<Promise<unknown>>();
  private readonly urgent = new Set<{ until: number }>();

  async foreground<T>(job: { signal: AbortSignal }, work: () => Promise<T>): Promise<T> {
    const claim = { until: performance.now() + URGENT_MS };
    this.urgent.add(claim);
    try {
      return await this.run(job.signal, work, nextTurn);
    } finally {
      this.urgent.delete(claim);
    }
  }

  background<T>(job: { signal: AbortSignal }, work: () => Promise<T>): Promise<T> {
    return this.run(job.signal, work, async () => {
      await nextTurn();
      const now = performance.now();
      if ([...this.urgent].some(({ until }) => now < until)) await pause(BACKGROUND_PAUSE_MS);
    });
  }

  async drained(): Promise<void> {
    await Promise.allSettled(this.running);
  }

  private async run<T>(signal: AbortSignal, work: () => Promise<T>, rest: () => Promise<void>): Promise<T> {
    paceInSlices(signal, SLICE_MS, rest);
    const result = work();
    this.running.add(result);
    try {
      return await result;
    } finally {
      this.running.delete(result);
    }
  }
}
