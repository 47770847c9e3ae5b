import type { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { Row } from '../../rows/row.ts';

/** A type of DuckDB's. */
export interface ValueType {
  /** Such as `DECIMAL`, `TIMESTAMP_TZ`, `JSON` or `LIST`. */
  id: string;
  /** As SQL spells it. */
  sql: string;
  /** Of a list, its element; of a struct, its fields. */
  parts: ValueType[];
}

export interface TypedColumn {
  name: string;
  type: ValueType;
}

/** Rows in a table whose columns are `c0`, `c1` and so on, and whose `rowid` counts them from 0, in order. */
export interface StoredRows {
  table: string;
  rows: number;
  /** Whether a row may run to many megabytes, so that each copy of a value counts. */
  longRows?: boolean;
  /** Why some rows of the table are not among them. */
  damage?: DumpError;
}

/** DuckDB, shut off from the machine. Calls may overlap. With a `task`, a job gets DuckDB's own progress. */
export interface DuckDb {
  /** A name that nothing in this database has. */
  newName(): string;
  /** The same database, with times read and shown in a zone other than UTC. */
  inTimeZone(zone: string): DuckDb;
  /** Runs SQL, and gives all rows of its last statement as text. */
  run(sql: string, job?: Job, task?: string): Promise<Row[]>;
  /** The values of a query's one column of text, which is never NULL, as lines of UTF-8. */
  lines(sql: string, job?: Job): AsyncGenerator<{ bytes: Uint8Array; count: number }>;
  /** The columns of a query, without running it. */
  describe(sql: string, job?: Job): Promise<TypedColumn[]>;
  /**
   * Stores the bytes of raw batches. Fields keep their escapes, so equal values are equal text, and `\N` is NULL.
   * Nothing is kept if the stream fails. Rows of no columns get one, which is empty.
   * With `only`, the columns at other positions are not stored.
   */
  load(batches: ByteStream, width: number, job?: Job, only?: readonly number[]): Promise<StoredRows>;
  /** The result of a query as a Parquet file. */
  parquet(sql: string, job?: Job): ByteStream;
  /** Stops what is running, and removes all that was stored. */
  close(): Promise<void>;
}

export function storedColumn(position: number): string {
  return `c${position}`;
}

/** This fails only when the database has closed, and taken the rows with it. */
export async function dropTable(database: DuckDb, table: string): Promise<void> {
  await database.run(`DROP TABLE IF EXISTS ${table}`).catch(() => undefined);
}
