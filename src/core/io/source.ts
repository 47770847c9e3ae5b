import { allocate } from '../base/bytes.ts';
import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';

/** Bytes that can be read by position: a file, a part of one, a pipe, or the inside of a wrapper. */
export interface ByteSource {
  /** Unknown for a pipe, and for a compressed stream until its end has been seen. */
  readonly size: number | undefined;
  /**
   * `random`: any position costs the same. `sequential`: going back works, but may mean decoding again.
   * `once`: going back further than a few MiB is a `not-seekable` error.
   */
  readonly access: 'random' | 'sequential' | 'once';
  /** The bytes come over a network: a read at a new position waits as long as some MiB take to arrive. */
  readonly isRemote?: boolean;
  /**
   * Fills `into` and gives the count, which is short only at the end. Where damage stops a read, the bytes
   * before it come as a short read, and a read that starts at the damage throws. Calls may overlap.
   * `signal` stops this read alone.
   */
  read(into: Uint8Array, offset: number, signal?: AbortSignal): Promise<number>;
  /** Where getting to a position can take long, does that with progress and a stop, so that the next read is quick. */
  reach?(offset: number, job: Job): Promise<void>;
  close(): Promise<void>;
}

/** What has become of a source since it was opened. One that is `growing` has only had bytes or files added. */
export type SourceState = 'unchanged' | 'growing' | 'changed';

/** For a job that a pipe does not allow. */
export function notSeekable(reason: string, offset?: number): DumpError {
  return new DumpError('not-seekable', reason, { offset, hint: 'Save the dump to a file first.' });
}

export function changedOnDisk(name: string, how?: string): DumpError {
  return new DumpError('io', `${name} changed on disk after it was opened${how ? `: ${how}` : ''}.`, {
    changed: true,
    hint: 'Try again once nothing is writing to it.',
  });
}

/** Up to `length` bytes; fewer only at the end. */
export async function readAt(
  source: ByteSource,
  offset: number,
  length: number,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  const bytes = allocate(Math.max(0, Math.min(length, (source.size ?? Infinity) - offset)));
  return bytes.subarray(0, await source.read(bytes, offset, signal));
}

export function memorySource(bytes: Uint8Array): ByteSource {
  return {
    size: bytes.length,
    access: 'random',
    read(into, offset) {
      const part = bytes.subarray(offset, offset + into.length);
      into.set(part);
      return Promise.resolve(part.length);
    },
    close: () => Promise.resolve(),
  };
}

/** A window on another source, which stays open when the window is closed. */
export function sliceSource(source: ByteSource, start: number, length = Infinity): ByteSource {
  return {
    get size() {
      const available = source.size === undefined ? Infinity : Math.max(0, source.size - start);
      const size = Math.min(length, available);
      return size === Infinity ? undefined : size;
    },
    access: source.access,
    isRemote: source.isRemote,
    read: (into, offset, signal) =>
      offset < length
        ? source.read(into.subarray(0, Math.min(into.length, length - offset)), start + offset, signal)
        : Promise.resolve(0),
    reach: async (offset, job) => source.reach?.(start + offset, job),
    close: () => Promise.resolve(),
  };
}
