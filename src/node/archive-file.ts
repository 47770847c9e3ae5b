import { constants } from 'node:fs';
import { chmod, copyFile, rm, stat, truncate, type FileHandle } from 'node:fs/promises';
import type { Dump } from '../core/archive/dump.ts';
import { allocate, MiB } from '../core/base/bytes.ts';
import { DumpError } from '../core/base/errors.ts';
import { yieldToForeground, type Job } from '../core/base/job.ts';
import {
  repair,
  type RepairOptions,
  type RepairOutput,
  type RepairReport,
} from '../core/features/repair/repair.ts';
import type { ByteSource } from '../core/io/source.ts';
import { encode } from './encoders.ts';
import { FileSource } from './file-source.ts';
import { statOf } from './file-stamp.ts';
import {
  checkTarget,
  createFileAtomically,
  modeFor,
  windowsDevice,
  withFile,
  writeToDescriptor,
  type FileOptions,
} from './output.ts';

const COPY_STEP = 2 * MiB;
const FLUSH_STEP = 64 * MiB;

/** Has `fill` write a dump made from the one at `source`. It gets the name `target` only when complete and flushed. */
export async function createArchiveFile<T>(
  source: string,
  target: string,
  options: Omit<FileOptions, 'sources'>,
  fill: (file: RepairOutput) => Promise<T>,
): Promise<T> {
  const file = { ...options, sources: [source], durable: true };
  checkTarget(target, file);
  if (windowsDevice(target) || statOf(target)?.isFile() === false)
    throw new DumpError(
      'usage',
      `${target} is a folder, a pipe or a device, and an archive with offsets must be a file.`,
    );
  const before = statOf(source);
  let result!: T;
  await createFileAtomically(target, file, async (draft) => {
    result = await fill(draftFile(draft, source, modeFor(target, [source])));
    const now = statOf(source);
    if (before && !before.isFIFO() && (now?.size !== before.size || now.mtimeNs !== before.mtimeNs))
      throw new DumpError('io', 'The dump changed while it was being copied.');
  });
  return result;
}

/** Repairs the dump at `source` into a file, which gets the name `target` only when complete and flushed. */
export async function repairDump(
  dump: Dump,
  source: string,
  target: string,
  {
    overwrite = false,
    onDraft,
    ...options
  }: RepairOptions & Partial<Pick<FileOptions, 'overwrite' | 'onDraft'>>,
  job: Job = {},
): Promise<RepairReport & { size: number }> {
  const report = await createArchiveFile(source, target, { signal: job.signal, overwrite, onDraft }, (file) =>
    repair(dump.written ?? dump, file, options, job),
  );
  return { ...report, size: (await stat(target)).size };
}

function draftFile(draft: string, path: string, mode: number): RepairOutput {
  return {
    encode,
    async write(stream, job) {
      await rm(draft, { force: true });
      await withFile(draft, 'wx', mode, (file) => writeToDescriptor(file.fd, stream, job));
    },
    async copy(source, job) {
      if (isStillAtPath(source) && (await clone(path, draft, mode))) return;
      await withFile(draft, 'wx', mode, (file) => copyAll(source, file, job));
    },
    truncate: (size) => truncate(draft, size),
    overwriteStart: (bytes) => withFile(draft, 'r+', mode, (file) => writeAt(file, bytes, 0)),
  };
}

/** A clone is made by path, and another file may have taken that since the dump was opened. */
function isStillAtPath(source: ByteSource): boolean {
  return source instanceof FileSource && source.stamp.stateAtPath() === 'unchanged';
}

/** Shares the blocks of `source` with a new file, where the file system can. */
async function clone(source: string, draft: string, mode: number): Promise<boolean> {
  try {
    await copyFile(source, draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE_FORCE);
  } catch {
    return false;
  }
  // Unlike `open`, this does not apply the umask.
  await chmod(draft, mode & ((await stat(source)).mode | 0o600));
  return true;
}

async function writeAt(file: FileHandle, bytes: Uint8Array, position: number): Promise<void> {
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
      const [length] = await Promise.all([source.read(buffer, at, job.signal), writing]);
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
