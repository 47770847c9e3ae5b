import { closeSync, fstatSync, openSync, read, readSync, type BigIntStats } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { KiB } from '../core/base/bytes.ts';
import { DumpError } from '../core/base/errors.ts';
import type { ByteSource } from '../core/io/source.ts';
import { systemError } from './system-error.ts';

/** A trip through the thread pool costs more than a small read from the page cache. */
const SMALL_READ = 128 * KiB;
/** Storage slower than this is not the page cache: its reads go to the pool, where their waits overlap. */
const CACHED_READ_MS = 0.08;
const SLOW_READS_TO_SWITCH = 3;
const POOLED_READS_BEFORE_RETRY = 256;
/** Reading without ever yielding would keep a stop from being heard. */
const TURN_MS = 10;

let turnStarted = 0;

/** Changes when a file is written, replaced or touched. */
export function versionOf({ dev, ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return [dev, ino, size, mtimeNs, ctimeNs].join();
}

/** A file, opened read-only. */
export class FileSource implements ByteSource {
  readonly access = 'random';
  readonly size: number;
  readonly stats: BigIntStats;
  private slowReads = 0;
  private pooledReadsLeft = 0;
  private readonly pending = new Set<Promise<number>>();
  private closed = false;

  constructor(
    private readonly descriptor: number,
    readonly path: string,
    private readonly release: () => void | Promise<void> = () => closeSync(descriptor),
  ) {
    this.stats = fstatSync(descriptor, { bigint: true });
    this.size = Number(this.stats.size);
  }

  get version(): string {
    return versionOf(this.stats);
  }

  static open(path: string): FileSource {
    try {
      return new FileSource(openSync(path, 'r'), path);
    } catch (error) {
      throw systemError(error, `open ${path}`);
    }
  }

  async read(into: Uint8Array, offset: number): Promise<number> {
    const wanted = Math.max(0, Math.min(into.length, this.size - offset));
    try {
      for (let count = 0; count < wanted;) {
        const part = into.subarray(count, wanted);
        if (performance.now() - turnStarted > TURN_MS) {
          await nextTurn();
          turnStarted = performance.now();
        }
        if (this.closed) throw new DumpError('cancelled', 'The dump was closed.');
        const direct = part.length <= SMALL_READ && this.pooledReadsLeft-- <= 0;
        const got = direct
          ? this.readDirect(part, offset + count)
          : await this.readPooled(part, offset + count);
        if (got === 0) {
          throw new DumpError('io', 'The file shrank while it was being read.', { offset: offset + count });
        }
        count += got;
      }
    } catch (error) {
      throw systemError(error, `read ${this.path}`);
    }
    return wanted;
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    // The descriptor's number is reused once it is closed, so reads under way must end first.
    await Promise.allSettled(this.pending);
    await this.release();
  }

  private readDirect(into: Uint8Array, offset: number): number {
    const started = performance.now();
    const count = readSync(this.descriptor, into, 0, into.length, offset);
    this.slowReads = performance.now() - started > CACHED_READ_MS ? this.slowReads + 1 : 0;
    this.pooledReadsLeft = this.slowReads >= SLOW_READS_TO_SWITCH ? POOLED_READS_BEFORE_RETRY : 0;
    return count;
  }

  private readPooled(into: Uint8Array, offset: number): Promise<number> {
    const result = new Promise<number>((resolve, reject) => {
      read(this.descriptor, into, 0, into.length, offset, (error, count) => {
        this.pending.delete(result);
        turnStarted = performance.now();
        if (error) reject(error);
        else resolve(count);
      });
    });
    this.pending.add(result);
    return result;
  }
}
