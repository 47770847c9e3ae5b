import type { Notice } from '../core/base/errors.ts';
import type { QueryChoice } from '../core/base/engines.ts';
import type { ColumnTest, Condition } from '../core/rows/filter.ts';
import type { Failure } from './rpc.ts';

/** Each kind of row set, with what names one. The engine has an opener for each in `rows/row-sets.ts`. */
export interface RowSetKinds {
  /** The rows that differ in one table of a comparison. */
  changes: { run: number; index: number };
  table: { table: number; withChildren?: boolean; where?: Condition[]; timeZone?: string };
  /** `run` tells one run of a query from the next, which may give other rows. */
  query: QueryChoice & { sql: string; run?: number };
  sorted: Sort & {
    of: TableSet | ({ kind: 'query' } & RowSetKinds['query']);
  };
}

/** A description and not a handle, so that it stays valid after the engine restarts. */
export type RowSetSpec = {
  [Kind in keyof RowSetKinds]: { kind: Kind } & RowSetKinds[Kind];
}[keyof RowSetKinds];

export type TableSet = { kind: 'table' } & RowSetKinds['table'];

export interface Sort {
  column: number;
  descending: boolean;
}

export const OPERATORS = ['=', '!=', '<', '<=', '>', '>=', '~', 'is null', 'is not null'] as const;

export type { ColumnTest, Condition };

/** The args of the Data view's place. Rows count from 0, among those that pass `where`. */
export interface DataArgs {
  /** Null stays in the row that has the cursor. */
  row?: number | null;
  column?: string;
  where?: Condition[];
  withChildren?: boolean;
  sort?: Sort;
}

export interface Column {
  name: string;
  /** Empty when it is not known. */
  type: string;
  kind: 'number' | 'bytes' | 'text';
  primaryKey?: boolean;
  /** The tables that foreign keys on this column point at. */
  refersTo?: string;
}

/** A value, NULL, or the start of a value that is too long for a page. */
export type Cell = string | null | { start: string };

export interface PageRequest {
  start: number;
  count: number;
  firstColumn: number;
  columns: number;
}

/** The stored bytes that some rows came from. Chunks count from 1. */
export interface Origin {
  table: string;
  file?: string;
  offsets: [first: number, last: number];
  chunks?: [first: number, last: number];
}

export interface Page {
  rows: Cell[][];
  /** Where each row is in its table, if that differs from its place in the set. */
  sourceRows?: number[];
  /** In a comparison: what each row is, and the columns in which it differs from its other half. */
  changes?: { kind: 'added' | 'removed' | 'old' | 'new'; columns: number[] }[];
  /** In the order of the rows. */
  origins?: Origin[];
}

export interface RowCount {
  rows: number;
  /** Why the rows stop where they do. */
  damage?: Failure;
  /** In what ways the rows may be chosen or ordered otherwise than on the server. */
  notices?: Notice[];
}

export interface CellPosition {
  row: number;
  column: number;
}

export interface FindRequest {
  text: string;
  matchCase: boolean;
  backwards: boolean;
  from: CellPosition;
}

export type ValueForm = 'image' | 'hex' | 'json' | 'text';

/** One piece of a value, of a size that a page can draw. */
export interface ValuePiece {
  /** The forms that the value can take, best first. */
  forms: ValueForm[];
  form: ValueForm;
  /** Text, or base64 for `hex`, or a `data:` address for `image`. */
  content: string;
  /** Bytes before this piece, for `hex`. */
  offset: number;
  pieces: number;
  /** Bytes in the whole value. */
  size: number;
  /** For a file that holds it. */
  extension: string;
}

/** A foreign key, as seen from one of its ends. */
export interface KeyLink {
  columns: string[];
  otherName: string;
  otherColumns: string[];
  /** Absent when the dump does not hold that table. */
  otherTable?: number;
  /** A column at either end that is generated, and so has no values in the dump. */
  generated?: string;
}

export interface TableChoice {
  id: number;
  name: string;
  database?: string;
}

export interface TableFacts {
  id: number;
  name: string;
  kind: 'table' | 'foreign table' | 'view' | 'materialized view';
  hasData: boolean;
  /** Whether it has no data but its children's. */
  childrenByDefault: boolean;
  partitioned: boolean;
  descendants: number;
  generated: string[];
  refersTo: KeyLink[];
  referredBy: KeyLink[];
}

export const FILE_FORMATS = {
  csv: { label: 'CSV', description: 'Exact, as PostgreSQL writes and loads it', extension: 'csv' },
  excel: { label: 'CSV for Excel', description: 'No cell runs as a formula', extension: 'csv' },
  jsonl: { label: 'JSON Lines', description: 'One object for each row', extension: 'jsonl' },
  insert: { label: 'INSERT', description: 'SQL statements for any client', extension: 'sql' },
  copy: { label: 'COPY', description: 'SQL that psql loads quickly', extension: 'sql' },
  parquet: {
    label: 'Parquet',
    description: 'Typed columns, for Spark, Trino and others',
    extension: 'parquet',
  },
} as const;

export type FileFormat = keyof typeof FILE_FORMATS;
export type RowFormat = Exclude<FileFormat, 'parquet'> | 'tsv' | 'json' | 'markdown';

export interface TableFile {
  set: RowSetSpec;
  name: string;
  fileName: string;
  /** Whether it has children whose rows are in none of the files. */
  lacksChildren: boolean;
}

export interface RowRange {
  start: number;
  /** The first row after the range; absent if it runs to the end. */
  end?: number;
  columns: number[];
}

export interface RowsExport {
  set: RowSetSpec;
  format: RowFormat | 'parquet';
  /** All rows and columns if absent. */
  range?: RowRange;
  header?: boolean;
}
