import { lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Folder, Member } from '../core/io/folder.ts';
import { changedOnDisk, type SourceState } from '../core/io/source.ts';
import { FileSource, type FileSourceOptions } from './file-source.ts';
import { FileStamp, statOf } from './file-stamp.ts';
import { systemError } from './system-error.ts';

export const TOC_NAME = /^toc\.dat(\.(gz|lz4|zst))?$/i;
const DUMP_FILE = /\.(dat|toc)(\.\w+)?$/;
/** There can be millions, so their stamps are not kept. */
const LARGE_OBJECT_FILE = /^blob_\d+\.dat/;
/** pg_dump writes one file for each of its jobs at a time. */
const MAX_GROWING = 64;

/** The files of a directory. Only a name from its own listing is ever opened, so a TOC cannot lead out of it. */
export class DirectoryFolder implements Folder {
  readonly kind = 'directory';
  readonly version: string;
  /** As it was given, which may be a link that comes to lead elsewhere. */
  private readonly givenPath: string;
  private readonly path: string;
  private readonly own: FileStamp;
  private readonly inode: bigint;
  private readonly names: Set<string>;
  private readonly tocs: Map<string, FileStamp>;
  private dataStamps: Map<string, FileStamp> | undefined;
  private totalSize: number | undefined;

  constructor(
    path: string,
    private readonly options?: FileSourceOptions,
  ) {
    try {
      this.givenPath = resolve(path);
      this.path = realpathSync(path);
      const stats = statSync(this.path, { bigint: true });
      this.own = new FileStamp(this.path, stats);
      this.inode = stats.ino;
      this.names = new Set(readdirSync(this.path));
      this.tocs = this.stampAll((name) => TOC_NAME.test(name));
      this.version = [this.own, ...this.tocs.values()].map(({ version }) => version).join(' ');
    } catch (error) {
      throw systemError(error, `open ${path}`);
    }
  }

  /** When it was last written to, as far as was seen. */
  get modified(): number {
    return [...this.tocs.values(), ...this.stamps().values()].reduce(
      (latest, { modified }) => Math.max(latest, modified),
      this.own.modified,
    );
  }

  /** Looks at the folder and its TOC, and if `thorough` at the other files too. */
  state(thorough: boolean): SourceState {
    if (statOf(this.givenPath)?.ino !== this.inode) return 'changed';
    const stamps = [...this.tocs.values(), ...(thorough ? this.stamps().values() : [])];
    const states = new Set(stamps.map((stamp) => stamp.stateAtPath()));
    if (states.has('changed')) return 'changed';
    const isNew = (name: string): boolean => DUMP_FILE.test(name) && !this.names.has(name);
    return states.has('growing') || (thorough && readdirSync(this.path).some(isNew))
      ? 'growing'
      : 'unchanged';
  }

  get size(): number {
    return (this.totalSize ??= [...this.names].reduce(
      (sum, name) => sum + (this.member(name)?.size ?? 0),
      0,
    ));
  }

  find(names: readonly string[]): Promise<Member | undefined> {
    const name = names.find((candidate) => this.names.has(candidate));
    return Promise.resolve().then(() => (name === undefined ? undefined : this.member(name)));
  }

  async *members(): AsyncGenerator<Member> {
    for (const name of this.names) {
      const member = await this.find([name]);
      if (member) yield member;
    }
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  private member(name: string): Member | undefined {
    const stamp = this.tocs.get(name) ?? this.stamps().get(name) ?? this.stamp(name);
    if (stamp) return { name, size: stamp.size, open: () => Promise.resolve().then(() => this.open(stamp)) };
    this.requireSameToc();
    return undefined;
  }

  private open(stamp: FileStamp): FileSource {
    this.requireSameToc();
    return new FileSource(stamp, undefined, this.options);
  }

  /** Files are opened by name long after the TOC was read, and by then the name may be another dump's. */
  private requireSameToc(): void {
    for (const toc of this.tocs.values())
      if (toc.stateAtPath() === 'changed') throw changedOnDisk(basename(this.givenPath));
  }

  /** Taken all at once, when the first is needed, so that a file that is overwritten before its turn shows. */
  private stamps(): Map<string, FileStamp> {
    return (this.dataStamps ??= this.stampAll(
      (name) => DUMP_FILE.test(name) && !TOC_NAME.test(name) && !LARGE_OBJECT_FILE.test(name),
    ));
  }

  private stampAll(wanted: (name: string) => boolean): Map<string, FileStamp> {
    const stamps = new Map<string, FileStamp>();
    for (const name of this.names) {
      const stamp = wanted(name) && this.stamp(name);
      if (stamp) stamps.set(name, stamp);
    }
    const newest = [...stamps.values()].sort((a, b) => b.modified - a.modified).slice(0, MAX_GROWING);
    for (const stamp of newest) {
      try {
        stamp.allowGrowth();
      } catch {
        // Whoever reads the file will hear why it cannot be read.
      }
    }
    return stamps;
  }

  /** Leaves out devices and pipes, which could block for ever, and links that lead elsewhere. */
  private stamp(name: string): FileStamp | undefined {
    const path = join(this.path, name);
    let stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) {
      stats = statOf(path);
      if (stats && dirname(realpathSync(path)) !== this.path) return undefined;
    }
    return stats?.isFile() ? new FileStamp(path, stats) : undefined;
  }
}
