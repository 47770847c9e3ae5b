import { createHash } from 'node:crypto';
import { DumpError } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import type { Folder, Member } from '../../core/io/folder.ts';
import type { ByteSource, SourceState } from '../../core/io/source.ts';
import type { Bucket, Listed } from './s3.ts';

const MAX_CANDIDATES = 10;
const MAX_FILES_AHEAD = 32;

/** The objects under a prefix, as one listing showed them. Only a name from it is ever asked for. */
export class S3Folder implements Folder {
  readonly kind = 'directory';
  readonly size: number;
  readonly modified: number;
  readonly version: string;
  private readonly sources = new Map<string, ByteSource>();
  /** The files of large objects, by OID. */
  private readonly objects: Listed[];
  private readonly objectRanks: Map<Listed, number>;
  private lastRank = -1;
  private inARow = 0;

  constructor(
    private readonly files: Map<string, Listed>,
    private readonly createSource: (file: Listed) => ByteSource,
    readonly close: () => Promise<void>,
  ) {
    const all = [...files.values()];
    const oidOf = ({ name }: Listed): number => parseInt(name.slice('blob_'.length));
    this.objects = all.filter(({ name }) => name.startsWith('blob_')).sort((a, b) => oidOf(a) - oidOf(b));
    this.objectRanks = new Map(this.objects.map((file, rank) => [file, rank]));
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

  private member(file: Listed): Member {
    const open = (): Promise<ByteSource> => {
      const source = this.sourceOf(file);
      this.fetchAhead(file);
      return Promise.resolve(source);
    };
    return { name: file.name, size: file.size, open };
  }

  /** A file is opened for its head and again for its data, which then share their requests. */
  private sourceOf(file: Listed): ByteSource {
    if (!this.sources.has(file.name)) this.sources.set(file.name, this.createSource(file));
    return this.sources.get(file.name)!;
  }

  /** Large objects are read by rising OID, and a round trip for each of a million would take hours. */
  private fetchAhead(file: Listed): void {
    const at = this.objectRanks.get(file);
    if (at === undefined || at === this.lastRank) return;
    this.inARow = at === this.lastRank + 1 ? this.inARow + 1 : 0;
    this.lastRank = at;
    for (const next of this.objects.slice(at + 1, at + Math.min(this.inARow, MAX_FILES_AHEAD)))
      // Whoever reads the file will meet the failure.
      this.sourceOf(next)
        .read(new Uint8Array(1), 0)
        .catch(() => undefined);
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
