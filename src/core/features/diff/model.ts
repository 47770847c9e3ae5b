import type { Encoding } from '../../base/encoding.ts';
import type { DumpError, Notice } from '../../base/errors.ts';
import type { Age, Counts, Named, ObjectChange } from '../../base/results.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { Column, Table } from '../../catalog/model.ts';
import type { ByteSource } from '../../io/source.ts';

export type { Age, Counts };
export type Pair<T> = Record<Age, T>;
export const AGES = ['old', 'new'] as const;

export function both<T>(make: (age: Age) => T): Pair<T> {
  return { old: make('old'), new: make('new') };
}

export function opposite(age: Age): Age {
  return age === 'old' ? 'new' : 'old';
}

export interface SchemaChange extends ObjectChange {
  /** For people, with passwords masked. Empty on the side that lacks the object. */
  sql: Pair<string>;
}

/** A changed row is two of these: `old`, and right after it `new`. */
export interface ChangeLine {
  kind: 'added' | 'removed' | Age;
  /** As a raw batch spells them. */
  fields: string[];
}

/** The rows that differ in one table, in the order of their keys. */
export interface RowChanges extends Counts {
  /** With `wanted`, only those of these lines that are of such a kind. */
  lines(start: number, count: number, wanted?: readonly ChangeLine['kind'][]): Promise<ChangeLine[]>;
  /** Where the stretch of lines ends that is stored together with this one. */
  endOfPage(line: number): number;
}

export interface DataSubject extends Named {
  /** Sequence values and large objects are compared as if each were a table. */
  kind: 'table' | 'sequences' | 'large objects';
}

export interface ComparedRows extends DataSubject {
  status: 'compared';
  tables?: Pair<Table>;
  /** Those that both sides have. */
  columns: readonly Column[];
  /** The names of the others. */
  ignored: Pair<string[]>;
  /** Those of `columns` whose values were asked not to count. */
  disregarded?: string[];
  /** The positions of the columns that match rows; none for a multiset. */
  key: readonly number[];
  rows: Pair<number>;
  changes: RowChanges;
  /** What the rows were read with, if both dumps have that encoding. */
  lossless?: Encoding;
  /** The positions at which the two lines of a changed row have different values. */
  differing(before: readonly string[], after: readonly string[]): number[];
}

export interface UncomparedRows extends DataSubject {
  /**
   * `added` and `removed` are of the whole table. `absent` data was left out of a dump. A materialized view is
   * `unpopulated` in one dump only.
   */
  status: 'added' | 'removed' | 'absent' | 'unpopulated' | 'damaged' | 'incomparable';
  /** A sentence. */
  reason: string;
  /** The dump that is at fault, or that alone has the table. */
  side?: Age;
  /** Of a table that was added or removed. */
  rowCount?: number;
  error?: DumpError;
}

export type DataDifference = ComparedRows | UncomparedRows;

export interface Comparison {
  schema: SchemaChange[];
  /** Only what differs, or could not be compared in full. */
  data: DataDifference[];
  /** How many tables have the same rows. */
  equalTables: number;
  /** How many tables have their data in neither dump. */
  tablesWithoutData: number;
  /** Those of the kind `gap` say why the two may differ in more than is listed. */
  notices: Notice[];
}

/** What comparing needs of the platform. */
export interface DiffHost {
  /** Copies a stream to a temporary file, which lasts until it or the host is closed. */
  spool(stream: ByteStream): Promise<ByteSource>;
  sha256(): { update(bytes: Uint8Array): unknown; digest(encoding: 'hex'): string };
  /** Bytes of differing rows to hold before they go to the disk. */
  memory: number;
}
