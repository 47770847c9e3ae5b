import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import type { DecoderFactory } from '../codec/decoder.ts';
import type { Folder } from '../io/folder.ts';
import type { IndexStore } from '../io/index-store.ts';
import type { ByteSource } from '../io/source.ts';
import type { Archive, ArchiveContext } from './archive.ts';
import type { TaskThread } from './data-tasks.ts';
import type { Dump, DumpChoice } from './dump.ts';
import { openDump } from './open.ts';

/** Where the bytes are. A `path` is that of a file, a named pipe or the folder of a directory dump. */
export type Location = { kind: 'path'; path: string } | { kind: 'stdin' };

/** All that it takes to open a dump. It is plain data, so another thread or process can open the same one. */
export interface DumpSource extends DumpChoice {
  location: Location;
  /** Overrides the encoding that the dump declares. */
  encoding?: string;
}

/** What a host has found at a location. */
export interface Input {
  readonly content: ByteSource | Folder;
  /** Differs when the location holds other content. A pipe has none, as it cannot be opened again. */
  readonly version?: string;
  /** What was learnt about this content before. `choice` tells the dumps in it apart. */
  indexStore(choice: Omit<DumpSource, 'location'>): Promise<IndexStore>;
}

/** All that core needs of the platform. */
export interface Host {
  open(location: Location, job: Job): Promise<Input>;
  createDecoder: DecoderFactory;
  /** Copies a stream to a private temporary file. */
  spool: (stream: ByteStream) => Promise<ByteSource>;
  /** Other threads, which open the source themselves when they get work. */
  threads(archive: Archive, source: DumpSource, version: string): Promise<TaskThread[]>;
}

export interface SourceOptions {
  /** Whether the caller will jump about in the dump, as an editor does. */
  revisits?: boolean;
  /** Refuses any other version of the source. */
  version?: string;
}

/** A dump that knows where it came from. */
export interface SourcedDump extends Dump {
  readonly source: DumpSource;
  readonly host: Host;
}

export async function openSource(
  source: DumpSource,
  host: Host,
  { revisits, version: wanted }: SourceOptions = {},
  job: Job = {},
): Promise<SourcedDump> {
  const input = await host.open(source.location, job);
  const { content, version } = input;
  if (wanted !== undefined && version !== wanted) {
    await content.close();
    throw new DumpError('io', 'The dump has changed since it was opened.');
  }
  const { createDecoder, spool } = host;
  const store = await input.indexStore(source);
  const context: ArchiveContext = { createDecoder, spool, store, encoding: source.encoding, revisits };
  const dump = await openDump(content, context, source, job);
  // Another thread would have to decode a wrapper, or index plain SQL, all over again.
  if (version !== undefined && dump.wrappers.length === 0 && dump.archive.header.format !== 'plain')
    context.threads = (archive) => host.threads(archive, source, version);
  return { ...dump, source, host };
}
