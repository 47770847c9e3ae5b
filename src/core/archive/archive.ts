import type { Encoding } from '../base/encoding.ts';
import type { DumpError, Notice } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { Memo } from '../base/memo.ts';
import type { Compression, Format } from '../base/results.ts';
import type { ByteStream } from '../base/streams.ts';
import type { DecoderFactory } from '../codec/decoder.ts';
import type { Decryptor } from '../io/decryptor.ts';
import type { IndexStore } from '../io/index-store.ts';
import type { BackendOptions, PostgresBackend } from '../io/postgres-backend.ts';
import type { ByteSource } from '../io/source.ts';
import type { DataStream } from './data-stream.ts';
import type { Entry } from './entry.ts';

export type { Compression, Format };

/** The clock on the machine that ran pg_dump. Months count from 1. */
export interface LocalTime {
  year: number;
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  summerTime: boolean;
  /** As plain SQL abbreviates it, such as `UTC`, `JST` or `+03`. An archive stores none. */
  zone?: string;
}

/** What only the formats with a binary TOC have. */
export interface TocLayout {
  /** The minor version: 16 for 1.16. */
  version: number;
  revision: number;
  intSize: number;
  offsetSize: number;
  /** 1 for custom; 3 or 5 for tar and directory. */
  formatByte: number;
  /** The header's text as stored. */
  rawDatabase: string | null;
}

export interface Header {
  format: Format;
  compression: Compression;
  database: string | undefined;
  created: LocalTime | undefined;
  serverVersion: string | undefined;
  dumpVersion: string | undefined;
  /** Absent for plain SQL. */
  layout: TocLayout | undefined;
}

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

/** What the outside world lends to an archive. `data-tasks.ts` adds `threads`. */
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
}

/**
 * What a format can do. Features ask this, and never which format it is. `framed` and `script` are added by the formats
 * that have them, so that this file imports none.
 */
export interface Capabilities {
  /** Its entries are all known at once, its data is as pg_dump wrote it, and pg_restore reads it. */
  readonly hasToc: boolean;
  /** The data of each entry is a file of its own on the disk. */
  readonly hasDataFiles?: boolean;
  /** It comes through a pipe, so what has gone by cannot be read again. */
  readonly isReadOnce?: boolean;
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
