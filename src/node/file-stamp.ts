import { closeSync, fstatSync, openSync, readSync, statSync, type BigIntStats } from 'node:fs';
import { KiB } from '../core/base/bytes.ts';
import type { SourceState } from '../core/io/source.ts';

const SAMPLE = 16 * KiB;

/** Nothing if the path leads nowhere, for whatever reason. */
export function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}

/** What a file was like when it was first seen, to tell later whether it still holds the same bytes. */
export class FileStamp {
  readonly size: number;
  /** The mtime, in milliseconds. */
  readonly modified: number;
  /** Differs when the file is written, replaced or touched. */
  readonly version: string;
  private readonly inode: bigint;
  private readonly mtime: bigint;
  private ctime: bigint;
  private attributes: string;
  private samples: Buffer | undefined;
  private isRenamed = false;

  constructor(
    readonly path: string,
    stats: BigIntStats,
  ) {
    this.size = Number(stats.size);
    this.modified = Number(stats.mtimeMs);
    this.version = [stats.dev, stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join();
    this.inode = stats.ino;
    this.mtime = stats.mtimeNs;
    this.ctime = stats.ctimeNs;
    this.attributes = attributesOf(stats);
  }

  /** Keeps the first and last bytes. Without them, a file that was appended to counts as changed. */
  allowGrowth(descriptor?: number): void {
    this.samples = this.readSamples(descriptor);
  }

  /** Of the file that is open, which its path need not name any more. */
  stateOf(descriptor: number): SourceState {
    return this.judge(fstatSync(descriptor, { bigint: true }), descriptor);
  }

  /** Of whatever the path names now. */
  stateAtPath(): SourceState {
    const now = statOf(this.path);
    return now?.ino === this.inode ? this.judge(now) : 'changed';
  }

  private judge(now: BigIntStats, descriptor?: number): SourceState {
    if (now.ino !== this.inode) return 'changed';
    if (now.size > this.size)
      return this.samples?.equals(this.readSamples(descriptor)) ? 'growing' : 'changed';
    const isSame = Number(now.size) === this.size && now.mtimeNs === this.mtime;
    return isSame && this.explainsCtime(now, descriptor) ? 'unchanged' : 'changed';
  }

  /** A copy can put the old size and mtime back, but not the ctime. That also moves with a chmod, link or rename. */
  private explainsCtime(now: BigIntStats, descriptor?: number): boolean {
    if (now.ctimeNs === this.ctime) return true;
    const [attributes, isRenamed] = [attributesOf(now), statOf(this.path)?.ino !== this.inode];
    if (attributes === this.attributes && !isRenamed && !this.isRenamed) return false;
    if (this.samples && !this.samples.equals(this.readSamples(descriptor))) return false;
    this.ctime = now.ctimeNs;
    this.attributes = attributes;
    this.isRenamed = isRenamed;
    return true;
  }

  private readSamples(descriptor?: number): Buffer {
    const file = descriptor ?? openSync(this.path, 'r');
    try {
      const length = Math.min(SAMPLE, this.size);
      const samples = Buffer.alloc(2 * length);
      readSync(file, samples, 0, length, 0);
      readSync(file, samples, length, length, this.size - length);
      return samples;
    } finally {
      if (descriptor === undefined) closeSync(file);
    }
  }
}

function attributesOf({ mode, nlink, uid, gid }: BigIntStats): string {
  return `${mode} ${nlink} ${uid} ${gid}`;
}
