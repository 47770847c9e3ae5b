import { constants } from 'node:fs';
import { chmod, copyFile, open, type FileHandle } from 'node:fs/promises';
import { MiB } from '../core/base/bytes.ts';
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

/** Fills the new file `draft`, which is open as `file`, with all of `source`. */
export async function copyAll(source: ByteSource, draft: string, file: FileHandle, job: Job): Promise<void> {
  const total = source.size!;
  const direct = await openDirect(draft);
  let mayWriteDirect = !!direct;

  async function write(bytes: Uint8Array, at: number): Promise<void> {
    try {
      if (mayWriteDirect && bytes.length === COPY_STEP) return await writeAt(direct!, bytes, at);
    } catch {
      // Each file system has its own rules for direct writes. Any other fault is met again below.
      mayWriteDirect = false;
    }
    await writeAt(file, bytes, at);
  }

  // One buffer is read into while the other is written.
  const buffers = [pageAligned(COPY_STEP), pageAligned(COPY_STEP)];
  let writing: Promise<void> | undefined;
  try {
    for (let at = 0; at < total; at += COPY_STEP) {
      const buffer = buffers.reverse()[0]!;
      const [length] = await Promise.all([source.read(buffer, at), writing]);
      await giveWay(job);
      writing = write(buffer.subarray(0, length), at);
      job.onProgress?.({ task: 'Copying', done: at, total });
    }
    await writing;
  } finally {
    await Promise.allSettled([writing]);
    await direct?.close();
  }
}

/** A direct write needs memory that starts on a page, as that of a resizable buffer does. */
function pageAligned(length: number): Uint8Array {
  return new Uint8Array(new ArrayBuffer(length, { maxByteLength: length }), 0, length);
}

/** Writes that pass the page cache by leave nothing to flush, and push nothing out of a busy server's memory. */
async function openDirect(path: string): Promise<FileHandle | undefined> {
  const { O_DIRECT, O_WRONLY } = constants;
  return O_DIRECT ? open(path, O_WRONLY | O_DIRECT).catch(() => undefined) : undefined;
}
