import { constants } from 'node:fs';
import { chmod, copyFile, open, type FileHandle } from 'node:fs/promises';
import { allocate, MiB } from '../core/base/bytes.ts';
import { yieldToForeground, type Job } from '../core/base/job.ts';
import type { ByteSource } from '../core/io/source.ts';

const COPY_STEP = 2 * MiB;
const FLUSH_STEP = 64 * MiB;

/** Shares the blocks of `source` with a new file, where the file system can. */
export async function clone(source: string, draft: string, mode: number): Promise<boolean> {
  try {
    await copyFile(source, draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE_FORCE);
  } catch {
    return false;
  }
  await chmod(draft, mode);
  return true;
}

export async function withFile(
  path: string,
  flags: string,
  mode: number,
  use: (file: FileHandle) => Promise<void>,
): Promise<void> {
  const file = await open(path, flags, mode);
  await use(file).finally(() => file.close());
}

export async function writeAt(file: FileHandle, bytes: Uint8Array, position: number): Promise<void> {
  for (let at = 0; at < bytes.length;)
    at += (await file.write(bytes, at, bytes.length - at, position + at)).bytesWritten;
}

/**
 * Fills a new file with all of `source`. The disk is the slowest part, so it is set to work from the start, which
 * also leaves little for the last flush, or a stop, to wait for.
 */
export async function copyAll(source: ByteSource, file: FileHandle, job: Job): Promise<void> {
  const total = source.size!;
  // One buffer is read into while the other is written.
  const buffers = [allocate(COPY_STEP), allocate(COPY_STEP)];
  let writing: Promise<void> | undefined;
  let flushing: Promise<void> | undefined;
  try {
    for (let at = 0; at < total; at += COPY_STEP) {
      const buffer = buffers.reverse()[0]!;
      const [length] = await Promise.all([source.read(buffer, at), writing]);
      if (at > 0 && at % FLUSH_STEP === 0) {
        await flushing;
        flushing = file.datasync();
        flushing.catch(() => undefined); // Raised when it is next waited for.
      }
      await yieldToForeground(job);
      writing = writeAt(file, buffer.subarray(0, length), at);
      job.onProgress?.({ task: 'Copying', done: at, total });
    }
    await Promise.all([writing, flushing]);
  } finally {
    await Promise.allSettled([writing, flushing]);
  }
}
