import { MiB } from '../base/bytes.ts';
import { yieldToForeground, type Job } from '../base/job.ts';
import { Lock } from '../base/lock.ts';
import type { ByteStream } from '../base/streams.ts';
import { notSeekable, type ByteSource } from './source.ts';

/** Enough to look at the head of a file twice, and to re-read what a scanner had buffered. */
export const KEPT_BEHIND = 8 * MiB;

/** A forward-only stream as a source. */
export class StreamSource implements ByteSource {
  readonly access = 'once';
  size: number | undefined;
  private readonly iterator: AsyncIterator<Uint8Array>;
  private readonly lock = new Lock();
  private readonly kept: Uint8Array[] = [];
  /** The stretch that can be read without waiting for the stream. */
  keptFrom: number;
  keptTo: number;
  failure: Error | undefined;

  constructor(stream: ByteStream, start = 0) {
    this.keptFrom = this.keptTo = start;
    this.iterator = stream[Symbol.asyncIterator]();
  }

  read(into: Uint8Array, offset: number): Promise<number> {
    return this.lock.run(async () => {
      if (offset < this.keptFrom)
        throw notSeekable('This job has to go back in the dump, which a pipe cannot do.', offset);
      while (this.keptTo < offset + into.length && (await this.pull())) this.dropBefore(offset - KEPT_BEHIND);
      if (offset >= this.keptTo && this.failure) throw this.failure;
      return this.copy(into, offset);
    });
  }

  async reach(offset: number, job: Job): Promise<void> {
    while (this.keptTo < offset && (await this.lock.run(() => this.pull()))) {
      await this.lock.run(() => Promise.resolve(this.dropBefore(this.keptTo - KEPT_BEHIND)));
      job.onProgress?.({ task: 'Reading up to the data', done: this.keptTo, total: offset });
      await yieldToForeground(job);
    }
  }

  async close(): Promise<void> {
    await this.iterator.return?.();
  }

  private async pull(): Promise<boolean> {
    if (this.size !== undefined || this.failure) return false;
    try {
      const next = await this.iterator.next();
      if (next.done) this.size = this.keptTo;
      else {
        this.kept.push(next.value);
        this.keptTo += next.value.length;
      }
      return !next.done;
    } catch (error) {
      this.failure = error as Error;
      return false;
    }
  }

  private dropBefore(offset: number): void {
    while (this.kept[0] && this.keptFrom + this.kept[0].length <= offset)
      this.keptFrom += this.kept.shift()!.length;
  }

  /** Goes from the newest piece back, since most reads are near it. */
  private copy(into: Uint8Array, offset: number): number {
    const end = Math.min(offset + into.length, this.keptTo);
    for (let index = this.kept.length - 1, pieceEnd = this.keptTo; pieceEnd > offset; index--) {
      const piece = this.kept[index]!;
      const pieceStart = pieceEnd - piece.length;
      const from = Math.max(offset, pieceStart);
      if (from < end) into.set(piece.subarray(from - pieceStart, end - pieceStart), from - offset);
      pieceEnd = pieceStart;
    }
    return Math.max(0, end - offset);
  }
}
