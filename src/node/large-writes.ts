import { constants } from 'node:fs';
import { chmod, copyFile, open, type FileHandle } from 'node:fs/promises';
import { allocate, MiB } from '../core/base/bytes.ts';
import { giveWay, type Job } from '../core/base/job.ts';
import type { ByteSource } from '../core/io/source.ts';

const COPY_STEP = 2 * MiB;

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

/** Two lanes take turns, so that one's write is waiting when the other's ends. */
export async function copyStart(source: ByteSource, end: number, file: FileHandle, job: Job): Promise<void> {
  let next = 0;
  async function lane(): Promise<void> {
    const buffer = allocate(COPY_STEP);
    for (let at = next; at < end; at = next) {
      next += COPY_STEP;
      const length = await source.read(buffer.subarray(0, end - at), at);
      await writeAt(file, buffer.subarray(0, length), at);
      job.onProgress?.({ task: 'Copying', done: at + length, total: end });
      await giveWay(job);
    }
  }
  // A lane that fails stops the other, which must end before the file is closed.
  const lanes = [lane(), lane()].map((running) => running.finally(() => (next = Infinity)));
  await Promise.allSettled(lanes);
  await Promise.all(lanes);
}
