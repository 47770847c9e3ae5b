import { constants } from 'node:fs';
import { chmod, copyFile, open, type FileHandle } from 'node:fs/promises';
import { MiB } from '../core/base/bytes.ts';
import { giveWay, type Job } from '../core/base/job.ts';
import type { ByteStream } from '../core/base/streams.ts';
import { Scanner } from '../core/io/scanner.ts';
import type { ByteSource } from '../core/io/source.ts';
import { writeToDescriptor } from './output.ts';

const FLUSH_EVERY = 64 * MiB;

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

/** Has the disk write along, so that the last flush is short. Call the result with each count of bytes, and with none at the end. */
function flusher(file: FileHandle): (bytes?: number) => Promise<void> {
  let unflushed = 0;
  let flushing = Promise.resolve();
  let busy = false;
  return async (bytes) => {
    unflushed += bytes ?? 0;
    if (bytes !== undefined && (busy || unflushed < FLUSH_EVERY)) return;
    await flushing;
    if (bytes === undefined) return;
    unflushed = 0;
    busy = true;
    flushing = file.datasync().finally(() => (busy = false));
    flushing.catch(() => undefined); // Raised by the next call that waits for it.
  };
}

export async function writeFlushing(file: FileHandle, stream: ByteStream, job: Job): Promise<void> {
  const flush = flusher(file);
  async function* counted(): ByteStream {
    for await (const bytes of stream) {
      yield bytes;
      await flush(bytes.length);
    }
  }
  await writeToDescriptor(file.fd, counted(), job);
  await flush();
}

/** Writes straight from the scanner's window, which reads ahead meanwhile. */
export async function copyStart(source: ByteSource, end: number, file: FileHandle, job: Job): Promise<void> {
  const flush = flusher(file);
  for (const scanner = new Scanner(source); scanner.position < end && (await scanner.refill(1 * MiB));) {
    const bytes = scanner.bytes.subarray(scanner.at, scanner.at + end - scanner.position);
    await writeAt(file, bytes, scanner.position);
    scanner.at += bytes.length;
    job.onProgress?.({ task: 'Copying', done: scanner.position, total: end });
    await flush(bytes.length);
    await giveWay(job);
  }
  await flush();
}
