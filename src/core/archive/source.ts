import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { DumpChoice } from '../base/open-options.ts';
import type { ByteStream } from '../base/streams.ts';
import type { S3Access } from '../base/url.ts';
import type { DecoderFactory } from '../codec/decoder.ts';
import type { Decryptor } from '../io/decryptor.ts';
import type { Folder } from '../io/folder.ts';
import type { IndexStore } from '../io/index-store.ts';
import { changedOnDisk, type ByteSource } from '../io/source.ts';
import type { Archive, ArchiveContext, TaskThread } from './archive.ts';
import type { Dump, Freshness } from './dump.ts';
import { openDump } from './open.ts';
import { Layers } from './wrappers/layers.ts';

/** Where the bytes are. A `path` is that of a file, a named pipe or the folder of a directory dump. */
export type Location = { kind: 'path'; path: string } | { kind: 'stdin' } | UrlLocation;

/** It can hold secrets, so it is never shown or stored. */
export interface UrlLocation {
  kind: 'url';
  url: string;
  s3?: S3Access;
}

/** All that it takes to open a dump. It is plain data, so another thread or process can open the same one. */
export interface DumpSource extends DumpChoice {
  location: Location;
  /** Overrides the encoding that the dump declares. */
  encoding?: string;
}

/** What a host has found at a location. */
export interface Input extends Freshness, Partial<Pick<Dump, 'notices' | 'transfer'>> {
  readonly content: ByteSource | Folder;
  /** What was learnt about this content before. `choice` tells the dumps in it apart. */
  indexStore(choice: Omit<DumpSource, 'location'>): Promise<IndexStore>;
}

/** All that core needs of the platform. */
export interface Host {
  open(location: Location, options: SourceOptions, job: Job): Promise<Input>;
  createDecoder: DecoderFactory;
  /** Copies a stream to a private temporary file. */
  spool: (stream: ByteStream) => Promise<ByteSource>;
  /** Other threads, which open the source themselves when they get work. */
  threads(archive: Archive, source: DumpSource, version: string): Promise<TaskThread[]>;
  decryptor: Decryptor;
  startPostgres: NonNullable<ArchiveContext['startPostgres']>;
}

export interface SourceOptions {
  /** Whether the caller will jump about in the dump, as an editor does. */
  revisits?: boolean;
  /** Whether the caller will read the dump twice, so that a pipe must be copied first. */
  rereads?: boolean;
  /** Refuses any other version of the source. */
  version?: string;
}

/** A dump that knows where it came from. */
export interface SourcedDump extends Dump {
  readonly freshness: Freshness;
  readonly source: DumpSource;
  readonly host: Host;
}

export async function openSource(
  source: DumpSource,
  host: Host,
  options: SourceOptions = {},
  job: Job = {},
): Promise<SourcedDump> {
  const input = await host.open(source.location, options, job);
  const { content, version, transfer } = input;
  const { revisits, version: wanted } = options;
  if (wanted !== undefined && version !== wanted) {
    await content.close();
    throw changedOnDisk('The dump');
  }
  const { createDecoder, spool, decryptor, startPostgres } = host;
  const store = await input.indexStore(source);
  const context: ArchiveContext = {
    createDecoder,
    spool,
    decryptor,
    startPostgres,
    store,
    encoding: source.encoding,
    revisits,
  };
  const needsCopy = options.rereads && 'read' in content && content.access === 'once';
  const readable = needsCopy ? await new Layers(context).spool(content, job) : content;
  // The first reads take no signal, and one from a server can hang.
  const stop = (): void => void content.close();
  if (transfer) job.signal?.addEventListener('abort', stop);
  const opening = openDump(readable, context, source, job).finally(() =>
    job.signal?.removeEventListener('abort', stop),
  );
  const dump = await opening.catch(async (error: unknown) => {
    const isShort = content.size === 0 || (error instanceof DumpError && error.code === 'truncated');
    if (!isShort || !(await input.isBeingWritten(job))) throw error;
    throw new DumpError('io', 'The dump is still being written, and too little of it is there yet.', {
      hint: 'Try again in a moment.',
    });
  });
  // Another thread would have to sign in, decode a wrapper or index plain SQL all over again.
  if (version !== undefined && !transfer && dump.wrappers.length === 0 && dump.archive.hasToc)
    context.threads = (archive) => host.threads(archive, source, version);
  const close = (): Promise<void> => dump.archive.memo.dispose().then(() => dump.close());
  const notices = input.notices?.concat(dump.notices) ?? dump.notices;
  return { ...dump, notices, transfer, close, source, host, freshness: input };
}
