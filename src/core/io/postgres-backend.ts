import type { Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';

/** How text is ordered and cased. A cluster has one of each ready, since a server reads it only as it starts. */
export type ClusterLocale = 'c' | 'c_utf8' | 'icu' | 'icu_shifted';

export interface BackendOptions {
  locale: ClusterLocale;
  /** What `current_database()` gives. */
  database?: string;
  /** Those that `CREATE EXTENSION` may be asked for. One that is not bundled is passed over. */
  extensions: readonly string[];
  /** Encrypts all that it stores, with a key that is only in memory. */
  encryptsFiles?: boolean;
}

/** Watches the files of relations, by their `relfilenode`. */
export interface Guard {
  files: readonly number[];
  /** Whether reading one is an error, or only noted. */
  refuses: boolean;
}

export interface Reply {
  /** The server's messages, to be read once. Those of a large reply wait in a file. */
  output: ByteStream;
  /** Frees an output that will not be read to its end. */
  discard(): void;
  /** Whether a transaction is left open and failed. */
  aborted: boolean;
  /** Whether no transaction is left open. */
  idle: boolean;
  /** The guarded files that the server turned to. */
  touched: number[];
}

/** One session of an embedded PostgreSQL, which has no files but its own, and no network. */
export interface PostgresBackend {
  /**
   * Sends messages of the wire protocol, one exchange at a time. The server cannot be interrupted, so a stop or a
   * crash ends it, and the next exchange has a new session with all that was committed.
   */
  exchange(messages: Uint8Array, job: Job, guard?: Guard): Promise<Reply>;
  /** What pg_dump writes with these options, which is INSERTs. More than `maxBytes` is a `limit` error. */
  dump(options: readonly string[], maxBytes: number, job: Job): Promise<Uint8Array>;
  /** Counts the sessions that have ended. */
  readonly restarts: number;
  /** Refuses if the disk that holds its files lacks room for this many bytes. */
  requireRoom(bytes: number): Promise<void>;
  /** Removes all that was stored. */
  close(): Promise<void>;
}
