import { lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Folder, Member } from '../core/io/folder.ts';
import { FileSource, versionOf } from './file-source.ts';
import { systemError } from './system-error.ts';

/** The files of a directory. Only a name from its own listing is ever opened, so a TOC cannot lead out of it. */
export class DirectoryFolder implements Folder {
  readonly kind = 'directory';
  readonly version: string;
  private readonly path: string;
  private readonly names: Set<string>;
  private totalSize: number | undefined;

  constructor(path: string) {
    try {
      this.path = realpathSync(path);
      this.version = versionOf(statSync(path, { bigint: true }));
      this.names = new Set(readdirSync(path));
    } catch (error) {
      throw systemError(error, `open ${path}`);
    }
  }

  get size(): number {
    return (this.totalSize ??= [...this.names].reduce(
      (sum, name) => sum + (this.member(name)?.size ?? 0),
      0,
    ));
  }

  find(names: readonly string[]): Promise<Member | undefined> {
    const name = names.find((candidate) => this.names.has(candidate));
    return Promise.resolve(name === undefined ? undefined : this.member(name));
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

  /** Leaves out devices and pipes, which could block for ever, and links that lead elsewhere. */
  private member(name: string): Member | undefined {
    const path = join(this.path, name);
    let stats = lstatSync(path, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) {
      stats = statSync(path, { throwIfNoEntry: false });
      if (stats && dirname(realpathSync(path)) !== this.path) return undefined;
    }
    if (!stats?.isFile()) return undefined;
    return {
      name,
      size: stats.size,
      open: () => Promise.resolve(path).then((file) => FileSource.open(file)),
    };
  }
}
