import { createHash } from 'node:crypto';
import { DumpError } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import type { Folder, Member } from '../../core/io/folder.ts';
import type { ByteSource, SourceState } from '../../core/io/source.ts';
import type { Bucket, Listed } from './s3.ts';

const MAX_CANDIDATES = 10;

/** The objects under a prefix, as one listing showed them. Only a name from it is ever asked for. */
export class S3Folder implements Folder {
  readonly kind = 'directory';
  readonly size: number;
  readonly modified: number;
  readonly version: string;
  private readonly sources = new Map<string, ByteSource>();

  constructor(
    private readonly files: Map<string, Listed>,
    private readonly sourceOf: (file: Listed) => ByteSource,
    readonly close: () => Promise<void>,
  ) {
    const all = [...files.values()];
    this.size = all.reduce((sum, { size = 0 }) => sum + size, 0);
    this.modified = all.reduce((latest, { modified = 0 }) => Math.max(latest, modified), 0);
    this.version = all
      .reduce((hash, file) => hash.update(JSON.stringify(file)), createHash('sha256'))
      .digest('hex');
  }

  /** How a later listing differs. */
  stateIn(now: Map<string, Listed>): SourceState {
    for (const { name, etag } of this.files.values()) if (now.get(name)?.etag !== etag) return 'changed';
    return now.size > this.files.size ? 'growing' : 'unchanged';
  }

  find(names: readonly string[]): Promise<Member | undefined> {
    const name = names.find((candidate) => this.files.has(candidate));
    return Promise.resolve(name === undefined ? undefined : this.member(this.files.get(name)!));
  }

  async *members(): AsyncGenerator<Member> {
    for (const name of this.files.keys()) yield (await this.find([name]))!;
  }

  /** A file is opened for its head and again for its data, which then share their requests. */
  private member(file: Listed): Member {
    const { name, size } = file;
    const open = (): Promise<ByteSource> => {
      if (!this.sources.has(name)) this.sources.set(name, this.sourceOf(file));
      return Promise.resolve(this.sources.get(name)!);
    };
    return { name, size, open };
  }
}

export async function listFiles(bucket: Bucket, prefix: string, job: Job): Promise<Map<string, Listed>> {
  const files = new Map<string, Listed>();
  for await (const page of bucket.list(prefix, job)) {
    for (const file of page) if (!file.name.endsWith('/')) files.set(file.name, file);
    job.onProgress?.({ task: 'Listing the dump', done: files.size, unit: 'files' });
  }
  return files;
}

/** Nothing if the prefix is that of a directory dump. Any other is not listed whole, as it may hold millions. */
export async function whyNoDump(bucket: Bucket, prefix: string, job: Job): Promise<DumpError | undefined> {
  const firstPage = async (start: string): Promise<Listed[]> =>
    ((await bucket.list(start, job).next()).value as Listed[] | undefined) ?? [];
  if ((await firstPage(`${prefix}toc.dat`)).length > 0) return undefined;
  const url = bucket.urlOf(prefix);
  const found = newestFirst(await firstPage(prefix));
  if (found.length === 0) return new DumpError('not-found', `There is nothing under ${url}.`);
  return new DumpError(
    'ambiguous',
    `${url} has no toc.dat, so it is no directory dump. Among what it holds:`,
    {
      candidates: found.slice(0, MAX_CANDIDATES).map(({ name }) => url + name),
    },
  );
}

/** A prefix has no time, but those of backups are named by date. */
export function newestFirst(listed: Listed[]): Listed[] {
  return listed.toSorted(
    (a, b) => (b.modified ?? 0) - (a.modified ?? 0) || b.name.localeCompare(a.name, 'en', { numeric: true }),
  );
}
