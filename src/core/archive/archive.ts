import type { Encoding } from '../base/encoding.ts';
import type { DumpError, Notice } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { Memo } from '../base/memo.ts';
import type { ByteStream } from '../base/streams.ts';
import type { DecoderFactory } from '../codec/decoder.ts';
import type { Decryptor } from '../io/decryptor.ts';
import type { IndexStore } from '../io/index-store.ts';
import type { BackendOptions, PostgresBackend } from '../io/postgres-backend.ts';
import type { ByteSource } from '../io/source.ts';
import type { Block } from './custom/block.ts';
import type { ChunkTally } from './custom/chunk-tally.ts';
import type { Locator } from './custom/locator.ts';
import type { DataStream } from './data-stream.ts';
import type { Entry } from './entry.ts';
import type { Header } from './header.ts';
import type { PlainEntry } from './plain/plain-entry.ts';
import type { Turn } from './plain/run-readers.ts';
import type { Toc } from './toc.ts';

/** Where the data of an entry is stored. */
export interface Extent {
  /** Position in the unwrapped dump; absent in a directory. */
  offset?: number;
  /** Stored bytes, framing included. */
  length: number;
  file?: string;
}

export interface LargeObject {
  oid: number;
  data: DataStream;
  /** Lets `largeObjects` start again at this object, where the format can. */
  position?: number;
}

/** Another thread with the same dump open. */
export interface TaskThread {
  /** Runs the `DataTask` of this name. Gives nothing if the thread cannot, and the caller then does the work itself. */
  run<Result>(task: string, entry: Entry, args: unknown, job: Job): Promise<Result | undefined>;
  close(): Promise<void>;
}

/** What the outside world lends to an archive. */
export interface ArchiveContext {
  createDecoder: DecoderFactory;
  store: IndexStore;
  /** Overrides the encoding that the dump declares. */
  encoding?: string;
  /** Whether the caller will jump about, so that a compressed wrapper should keep checkpoints from the start. */
  revisits?: boolean;
  /** Copies a stream to a private temporary file, for the few wrappers that cannot be read from a pipe. */
  spool?: (stream: ByteStream) => Promise<ByteSource>;
  decryptor?: Decryptor;
  /** Set once the dump is found to be encrypted. Its rows must then not reach the disk as they are. */
  isEncrypted?: boolean;
  /** A new embedded PostgreSQL, which the caller closes. */
  startPostgres?: (options: BackendOptions) => Promise<PostgresBackend>;
  /** Other threads that can open this dump, where it can be read at several places at once. */
  threads?: (archive: Archive) => Promise<TaskThread[]>;
}

/** What a format can do. Features ask this, and never which format it is. */
export interface Capabilities {
  /** Its entries are all known at once, its data is as pg_dump wrote it, and pg_restore reads it. */
  readonly hasToc: boolean;
  /** The data of each entry is a file of its own on the disk. */
  readonly hasDataFiles?: boolean;
  /** It comes through a pipe, so what has gone by cannot be read again. */
  readonly isReadOnce?: boolean;
  /** The same archive, if its data is in blocks. */
  readonly framed?: FramedArchive;
  /** The same archive, if it is a script for psql. */
  readonly script?: ScriptArchive;
}

/** A dump of any format. Features are written against this, once. */
export interface Archive extends Capabilities {
  readonly header: Header;
  /** In a pg_dumpall file each entry has its own. */
  readonly encoding: Encoding;
  /** Bytes of the unwrapped dump, where known. */
  readonly size: number | undefined;
  readonly context: ArchiveContext;
  /** Holds its catalog and its row counts. */
  readonly memo: Memo;
  /** Reading rows can add to them. */
  readonly notices: Notice[];
  /** Damage to the list of entries that did not stop the dump from opening, such as a TOC that is cut short. */
  readonly problems: readonly DumpError[];

  /** In TOC order. Those of a plain dump grow until `loaded`. */
  readonly entries: readonly Entry[];
  readonly loaded: boolean;
  /** Finds all entries. Only a plain dump has work to do here; callers share it, and it resumes after a stop. */
  load(job?: Job): Promise<void>;
  /**
   * Gives every entry in file order, finding them as it goes. Reading the data of each entry once, before
   * asking for the next, is one forward pass, and so works on a pipe.
   */
  walk(job?: Job): AsyncIterable<Entry>;
  entry(id: number): Entry | undefined;

  /** The rows of a `TABLE DATA` entry: COPY text with its end marker, or INSERT statements. */
  data(entry: Entry, job?: Job): Promise<DataStream>;
  /** The objects of a `BLOBS` entry. Their streams stay usable afterwards, unless the dump is a pipe. */
  largeObjects(entry: Entry, job?: Job, from?: number): AsyncIterable<LargeObject>;

  /** Where an entry's data is, if that is known already. */
  knownExtent(entry: Entry): Extent | undefined;
  /** Where an entry's data is, searching for it if need be. `quick` is for sizes to show: it skips proofs that take a scan. */
  extent(entry: Entry, job?: Job, quick?: boolean): Promise<Extent>;

  /** Damage to the data that shows without reading it, such as a missing file or a missing end. */
  quickCheck?(job?: Job): Promise<DumpError[]>;

  close(): Promise<void>;
}

/** An archive whose data is in blocks of framed chunks, which have to be located. */
export interface FramedArchive extends Archive {
  readonly toc: Toc;
  readonly source: ByteSource;
  readonly locator: Locator;
  blockOf(entry: Entry): Block;
  /** Reading the stream adds its chunks to `tally`, so that statistics take one pass. */
  data(entry: Entry, job?: Job, tally?: ChunkTally): Promise<DataStream>;
  largeObjects(entry: Entry, job?: Job, from?: number, tally?: ChunkTally): AsyncIterable<LargeObject>;
  quickCheck(job?: Job): Promise<DumpError[]>;
}

/** `unknown` is for a file that promises no closing line, and until the pass has ended. */
export type Completeness = 'complete' | 'cut-short' | 'unknown';

export interface ScanOptions {
  /** Leaves out the entries of all other databases. */
  database?: string;
  /** Overrides what the file declares. */
  encoding?: string;
  assumeComplete?: boolean;
}

/** A script for psql, whose statements can be had in their own words. */
export interface ScriptArchive extends Archive {
  readonly source: ByteSource;
  readonly options: ScanOptions;
  readonly entries: readonly PlainEntry[];
  readonly completeness: Completeness;
  /** Whether it is a pg_dumpall file, or otherwise holds several databases. */
  readonly isCluster: boolean;
  /** Whether the user or a byte order mark has overridden the encoding that the file declares. */
  readonly recoded: boolean;
  entry(id: number): PlainEntry | undefined;
  /** The statements of an entry, if those of other tables stand between them or they stand between others'. */
  turns(entry: PlainEntry, job?: Job): Promise<Turn[] | undefined>;
  /** The whole file as it is, read together with the pass. */
  text(job?: Job): ByteStream;
}

/** A dump of thousands of tables may have the same thing to say of each. */
const MAX_OF_A_KIND = 5;

/** Adds what only reading the rows could show to the notices of the dump, which every command and view passes on. */
export function noticeOnce({ notices }: Archive, notice: Notice): void {
  const alike = notices.filter(({ code }) => code === notice.code);
  if (alike.length > MAX_OF_A_KIND || alike.some(({ message }) => message === notice.message)) return;
  const isLast = alike.length === MAX_OF_A_KIND;
  notices.push(
    isLast ? { ...notice, message: `${notice.message} Further such tables are not named.` } : notice,
  );
}
