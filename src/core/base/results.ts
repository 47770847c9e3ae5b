// Plain results of features, which the library publishes and the editor's messages carry.

import type { DumpError, Notice } from './errors.ts';

export type Format = 'custom' | 'directory' | 'tar' | 'plain';
export type Compression = 'none' | 'gzip' | 'lz4' | 'zstd';
export type Section = 'none' | 'pre-data' | 'data' | 'post-data';

export interface Named {
  /** Set in a pg_dumpall file. */
  database?: string;
  schema: string;
  name: string;
}

/** What a file really is. */
export interface Description<Damage = DumpError> {
  /** Such as "custom archive, gzip, inside a zip file". */
  summary: string;
  /** What was done to the dump after pg_dump wrote it, outermost first. */
  wrappers: readonly { kind: string; member?: string }[];
  format: Format;
  /** Such as "1.16"; absent for plain SQL. */
  archiveVersion?: string;
  compression: Compression;
  database?: string;
  /** The databases of a pg_dumpall file, as far as it has been read. */
  databases: string[];
  /** The clock of the machine that ran pg_dump, as `2026-03-01 02:00:00`. */
  created?: string;
  /** Such as `UTC`. It is `unknown` for every archive. */
  createdZone?: string;
  serverVersion?: string;
  dumpVersion?: string;
  encoding: string;
  /** Bytes of the unwrapped dump. */
  size?: number;
  entries: number;
  /** For a custom archive with data: whether pg_restore can seek to each block. */
  hasOffsets?: boolean;
  /** Absent for plain SQL, which psql restores. */
  oldestPgRestore?: string;
  restoreCommand: string;
  notices: Notice[];
  /** Damage that shows without reading the data. */
  problems: Damage[];
}

export interface TableSummary<Damage = DumpError> extends Named {
  /** Of its data, or for a partitioned table, of its definition. */
  id: number;
  columns: { name: string; type: string | null }[];
  /** Null where the data cannot be read to its end. */
  rows: number | null;
  storedBytes: number;
  rawBytes: number | null;
  /** For a parent: its partitions or child tables at every depth, and the rows that they hold. */
  children?: { tables: number; rows: number | null };
  error?: Damage;
  /** How many rows come before the error. */
  readableRows?: number;
}

export type Age = 'old' | 'new';
export type Change = 'added' | 'removed' | 'changed';
export type Counts = Record<Change, number>;

export interface ObjectChange extends Named {
  change: Change;
  type: string;
  /** Set where nothing else differs. */
  only?: 'owner';
}

/** What happened to one row, by the names of its columns. */
export interface RowDelta {
  change: Change;
  /** Empty for a table without a key. */
  key: Record<string, string | null>;
  /** Those that changed, or all for a row that came or went. Its other side is null. */
  columns: Record<string, Record<Age, string | null>>;
}

/** What verifying finds in the data of one entry. */
export interface DataCondition {
  /**
   * `partial`: the rows counted are good, and the rest are gone. `corrupt`: even those may be wrong, unless the
   * error names its bad rows.
   */
  status: 'whole' | 'partial' | 'corrupt' | 'missing';
  /** Rows that can be read; for large objects, the whole ones. */
  rows: number;
  /** Whether the data has a checksum of its own. */
  checksummed: boolean;
  /** Why the rows from here on were not looked at, such as values that only a server can work out. */
  unchecked?: string;
}

/** What verifying finds in a whole dump. */
export interface DumpCondition<Damage, Data> {
  /** What the verdict is worth, in a sentence or two. */
  summary: string;
  /** Whether checksums cover all the data, so that a changed value would have shown. */
  checksummed: boolean;
  /** `unknown` for plain SQL that has neither pg_dump's first lines nor its last. */
  completeness: 'complete' | 'cut-short' | 'unknown';
  /** All damage, that of the tables too. */
  problems: Damage[];
  notes: Notice[];
  tables: Data[];
  /** One for each group of large objects. */
  largeObjects: Data[];
}
