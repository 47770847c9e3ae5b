// The file calls go through `promises`, which Node loads on first use: most commands never write a file.
import {
  createWriteStream,
  fstatSync,
  promises as files,
  realpathSync,
  writev,
  type BigIntStats,
} from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { basename, dirname, join, resolve as resolvePath } from 'node:path';
import type { Writable } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';
import { MiB } from '../core/base/bytes.ts';
import { DumpError } from '../core/base/errors.ts';
import { throwIfCancelled, type Job } from '../core/base/job.ts';
import { recycleIfPassedOn } from '../core/base/spare-memory.ts';
import type { ByteStream } from '../core/base/streams.ts';
import { statOf } from './file-stamp.ts';
import { cannot, errnoOf, systemError } from './system-error.ts';

export interface FileOptions extends Job {
  /**
   * The dumps being read, `-` being standard input. Neither they, under any name, nor the inside of a directory dump
   * is ever written, and the output is no more open to other users than they are.
   */
  sources: readonly string[];
  overwrite: boolean;
  /** Flushes the file to the disk before it gets its name. */
  durable?: boolean;
  /** Hears the draft's path before it is made, so that another process can remove it if this one is killed. */
  onDraft?: (path: string) => void;
}

/** How much may wait for the write before it to end. */
const WRITE_BEHIND = 3 * MiB;
const MAX_WAITING = 256;
const WINDOWS_DEVICE = /(?:^|[\\/])(nul|con|prn|aux|com[1-9]|lpt[1-9]):?$/i;

type Pieces = ByteStream | Iterable<Uint8Array>;

/** Writes a stream to a file that appears under its name only when it is complete. */
export async function writeFileAtomically(path: string, pieces: Pieces, options: FileOptions): Promise<void> {
  const existing = statOf(path);
  const device = windowsDevice(path) ?? (existing && !existing.isFile() && !existing.isDirectory() && path);
  if (device) {
    // A device or a pipe, such as /dev/null, cannot be replaced.
    const { pipeline } = await import('node:stream/promises');
    return pipeline(pieces, createWriteStream(device)).catch(cannot(`write ${path}`));
  }
  await createFileAtomically(path, options, (draft) =>
    withFile(draft, 'wx', modeFor(path, options.sources), (file) =>
      writeToDescriptor(file.fd, pieces, options),
    ),
  );
}

/** Has `create` make a file under a draft name beside `path`, and names it only if that succeeds. */
export async function createFileAtomically(
  path: string,
  options: FileOptions,
  create: (draft: string) => Promise<void>,
): Promise<void> {
  const target = realPathOf(path);
  checkTarget(target, options);
  const unique = `${process.pid}-${Math.random().toString(36).slice(2, 8)}`;
  const draft = join(dirname(target), `.${basename(target).slice(0, 60)}.${unique}.partial`);
  options.onDraft?.(draft);
  try {
    await create(draft);
    throwIfCancelled(options);
    if (options.durable) await flush(draft);
    if (options.overwrite) await files.rename(draft, target);
    else await nameWithoutReplacing(draft, target);
    // Not every system can flush a folder.
    if (options.durable) await flush(dirname(target), 'r').catch(() => undefined);
  } catch (error) {
    throw systemError(error, `write ${path}`);
  } finally {
    await files.rm(draft, { force: true }).catch(() => undefined);
  }
}

/** Refuses a target that is a dump being read, lies inside one, or may not be replaced. */
export function checkTarget(path: string, { sources, overwrite }: FileOptions): void {
  const [file, folder] = [identityOf(path), identityOf(dirname(path))];
  for (const source of sources) {
    const dump = identityOf(source, statOfSource(source));
    if (dump !== undefined && (dump === file || dump === folder))
      throw isTheDump(`${path} ${dump === file ? 'is' : 'is inside'}`);
  }
  if (file !== undefined && !overwrite) throw alreadyExists(path);
}

/** Refuses standard output where the shell has opened a dump for it, as `>>` does. */
export function checkStandardOutput(sources: readonly string[]): void {
  const output = fstatSync(1, { bigint: true });
  const isOutput = (stats?: BigIntStats): boolean => stats?.ino === output.ino && stats.dev === output.dev;
  if (output.isFile() && output.ino !== 0n && sources.map(statOfSource).some(isOutput))
    throw isTheDump('Standard output is');
}

/** An output holds the rows of its dumps, so it is open only to those who can read them all, and what it replaces. */
export function modeFor(path: string, sources: readonly string[]): number {
  const replaced = statOf(path);
  const group = BigInt(process.getegid?.() ?? 0);
  let mode = replaced ? Number(replaced.mode) & 0o777 : 0o666;
  for (const stats of sources.flatMap((source) => [statOfSource(source), statOf(join(source, 'toc.dat'))])) {
    if (!stats?.isFile() && !stats?.isDirectory()) continue;
    const readers = Number(stats.mode);
    if (!(readers & 0o004)) mode &= readers & 0o040 && stats.gid === group ? 0o770 : 0o700;
  }
  return mode | 0o600;
}

/** Node prefixes each path in a way that would make an ordinary file of `NUL`, which Explorer cannot even delete. */
export function windowsDevice(path: string, platform = process.platform): string | undefined {
  const name = platform === 'win32' ? WINDOWS_DEVICE.exec(path)?.[1] : undefined;
  return name && `\\\\.\\${name}`;
}

function isTheDump(subject: string): DumpError {
  return new DumpError('usage', `${subject} the dump that is being read.`, { hint: 'Choose another name.' });
}

function alreadyExists(path: string): DumpError {
  return new DumpError('usage', `${path} already exists.`, {
    hint: 'Choose another name, or allow overwriting: --force for repair, --overwrite for export.',
  });
}

function statOfSource(source: string): BigIntStats | undefined {
  return source === '-' ? fstatSync(0, { bigint: true }) : statOf(source);
}

/** The same for all names of a file. NTFS has ids of 64 bits, and some network drives have none. */
function identityOf(path: string, stats = statOf(path)): string | undefined {
  return stats?.ino === 0n ? realPathOf(path).toLowerCase() : stats && `${stats.dev}:${stats.ino}`;
}

/** Not the system's own `realpath`, which on Windows turns a mapped drive into a UNC path that VS Code may block. */
function realPathOf(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return resolvePath(path);
  }
}

/** A link fails if the name was taken meanwhile, where a rename would replace the newcomer. */
async function nameWithoutReplacing(draft: string, target: string): Promise<void> {
  try {
    await files.link(draft, target);
  } catch (error) {
    if (errnoOf(error) === 'EEXIST' || statOf(target)) throw alreadyExists(target);
    await files.rename(draft, target); // The file system has no links.
  }
}

export async function withFile(
  path: string,
  flags: string | number,
  mode: number | undefined,
  use: (file: FileHandle) => Promise<void>,
): Promise<void> {
  const file = await files.open(path, flags, mode);
  await use(file).finally(() => file.close());
}

function flush(path: string, flags = 'r+'): Promise<void> {
  return withFile(path, flags, undefined, (file) => file.sync());
}

/** Writes in the thread pool while more is being made. All that was made is written before an error is raised. */
export async function writeToDescriptor(descriptor: number, pieces: Pieces, job: Job): Promise<void> {
  const waiting: Uint8Array[] = [];
  let waitingBytes = 0;
  /** Stays set after a failure, which the next wait raises. */
  let writing: Promise<void> | undefined;

  // A trip to the pool costs as much as making a piece, so each takes all that has gathered.
  function writeWaiting(): void {
    const batch = waiting.splice(0);
    waitingBytes = 0;
    writing = batch.length > 0 ? writeAll(descriptor, batch).then(writeWaiting) : undefined;
    writing?.catch(() => undefined);
  }

  try {
    for await (const piece of pieces) {
      throwIfCancelled(job);
      waiting.push(piece);
      waitingBytes += piece.length;
      if (!writing) writeWaiting();
      else if (waitingBytes >= WRITE_BEHIND || waiting.length >= MAX_WAITING) await writing;
    }
  } finally {
    while (writing) await writing;
  }
}

async function writeAll(descriptor: number, pieces: Uint8Array[]): Promise<void> {
  for (let left = withoutFirst(pieces, 0); left.length > 0;) {
    const count = await new Promise<number>((resolve, reject) => {
      writev(descriptor, left, (error, written) => {
        // A pipe that another program left non-blocking is full.
        if (error?.code === 'EAGAIN') resolve(pause(1, 0));
        else if (error) reject(error);
        else resolve(written);
      });
    });
    left = withoutFirst(left, count);
  }
  pieces.forEach(recycleIfPassedOn);
}

function withoutFirst(pieces: Uint8Array[], count: number): Uint8Array[] {
  let index = 0;
  while (index < pieces.length && pieces[index]!.length <= count) count -= pieces[index++]!.length;
  return pieces.slice(index).map((piece, at) => (at === 0 ? piece.subarray(count) : piece));
}

/** For a terminal, which needs Node's own stream to show UTF-8 on Windows. */
export async function writeToStream(stream: Writable, pieces: Pieces): Promise<void> {
  const { pipeline } = await import('node:stream/promises');
  return pipeline(pieces, stream, { end: false });
}
