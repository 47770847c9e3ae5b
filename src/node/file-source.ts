import { closeSync, constants, fstatSync, openSync, read, readSync } from 'node:fs';
import { basename, resolve as resolvePath } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { KiB } from '../core/base/bytes.ts';
import { DumpError } from '../core/base/errors.ts';
import { throwIfCancelled } from '../core/base/job.ts';
import { changedOnDisk, type ByteSource } from '../core/io/source.ts';
import { FileStamp } from './file-stamp.ts';
import { errnoOf, systemError } from './system-error.ts';

/** A trip through the thread pool costs more than a small read from the page cache. */
const SMALL_READ = 128 * KiB;
/** Storage slower than this is not the page cache: its reads go to the pool, where their waits overlap. */
const CACHED_READ_MS = 0.08;
const SLOW_READS_TO_SWITCH = 3;
const POOLED_READS_BEFORE_RETRY = 256;
/** Reading without ever yielding would keep a stop from being heard. */
const TURN_MS = 10;
/** A file that nobody has read for this long is closed, if it was opened with `closesWhenIdle`. */
const IDLE_MS = 1000;

let turnStarted = 0;

export interface FileSourceOptions {
  /** An open file blocks a rename over it on Windows, and keeps its disk space after it is deleted elsewhere. */
  closesWhenIdle?: boolean;
  /** For a descriptor that belongs to someone else. */
  release?: () => Promise<void>;
}

/** A file, opened read-only. A read fails if the file has been overwritten, so old and new bytes are never mixed. */
export class FileSource implements ByteSource {
  readonly access = 'random';
  readonly size: number;
  private slowReads = 0;
  private pooledReadsLeft = 0;
  private readonly pending = new Set<Promise<number>>();
  private readers = 0;
  private idleTimer: NodeJS.Timeout | undefined;
  private closed = false;

  /** Without a descriptor, the file is opened by the first read. */
  constructor(
    readonly stamp: FileStamp,
    private descriptor?: number,
    private readonly options: FileSourceOptions = {},
  ) {
    this.size = stamp.size;
  }

  static open(path: string, options?: FileSourceOptions): FileSource {
    let descriptor: number | undefined;
    try {
      descriptor = openSync(path, 'r');
      const stamp = new FileStamp(resolvePath(path), fstatSync(descriptor, { bigint: true }));
      stamp.allowGrowth(descriptor);
      return new FileSource(stamp, descriptor, options);
    } catch (error) {
      if (descriptor !== undefined) closeSync(descriptor);
      throw systemError(error, `open ${path}`);
    }
  }

  async read(into: Uint8Array, offset: number, signal?: AbortSignal): Promise<number> {
    const wanted = Math.max(0, Math.min(into.length, this.size - offset));
    this.readers++;
    try {
      for (let count = 0; count < wanted;) {
        const part = into.subarray(count, wanted);
        if (performance.now() - turnStarted > TURN_MS) {
          await nextTurn();
          turnStarted = performance.now();
        }
        if (this.closed) throw new DumpError('cancelled', 'The dump was closed.');
        throwIfCancelled({ signal });
        const descriptor = (this.descriptor ??= this.reopen());
        const direct = part.length <= SMALL_READ && this.pooledReadsLeft-- <= 0;
        const got = direct
          ? this.readDirect(descriptor, part, offset + count)
          : await this.readPooled(descriptor, part, offset + count);
        if (this.closed) throw new DumpError('cancelled', 'The dump was closed.');
        // A write moves the file's times before it changes a byte, so looking after the read misses none.
        if (got === 0 || this.stamp.stateOf(descriptor) === 'changed') {
          const hasShrunk = fstatSync(descriptor).size < this.size;
          throw changedOnDisk(basename(this.stamp.path), hasShrunk ? 'it shrank' : undefined);
        }
        count += got;
      }
    } catch (error) {
      throw systemError(error, `read ${this.stamp.path}`);
    } finally {
      this.readers--;
      if (this.options.closesWhenIdle && !this.closed)
        (this.idleTimer ??= setTimeout(
          () => this.readers === 0 && this.closeDescriptor(),
          IDLE_MS,
        ).unref()).refresh();
    }
    return wanted;
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    clearTimeout(this.idleTimer);
    // The descriptor's number is reused once it is closed, so reads under way must end first.
    await Promise.allSettled(this.pending);
    if (this.options.release) await this.options.release();
    else this.closeDescriptor();
  }

  private reopen(): number {
    try {
      // Not blocking, in case a named pipe has taken the file's place.
      return openSync(this.stamp.path, constants.O_RDONLY | constants.O_NONBLOCK);
    } catch (error) {
      throw errnoOf(error) === 'ENOENT' ? changedOnDisk(basename(this.stamp.path)) : error;
    }
  }

  private closeDescriptor(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private readDirect(descriptor: number, into: Uint8Array, offset: number): number {
    const started = performance.now();
    const count = readSync(descriptor, into, 0, into.length, offset);
    this.slowReads = performance.now() - started > CACHED_READ_MS ? this.slowReads + 1 : 0;
    this.pooledReadsLeft = this.slowReads >= SLOW_READS_TO_SWITCH ? POOLED_READS_BEFORE_RETRY : 0;
    return count;
  }

  private readPooled(descriptor: number, into: Uint8Array, offset: number): Promise<number> {
    const result = new Promise<number>((resolve, reject) => {
      read(descriptor, into, 0, into.length, offset, (error, count) => {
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
