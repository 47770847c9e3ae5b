// The public types. What they take from core imports no `Archive`, so that the declarations never show one.

import type { Engine, QueryChoice } from '../core/base/engines.ts';
import type { ErrorCode, Notice } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import type { ReadingOptions } from '../core/base/open-options.ts';
import type {
  DataCondition,
  Description,
  DumpCondition,
  Named,
  ObjectChange,
  RowDelta as RowChange,
  Section,
  TableSummary,
} from '../core/base/results.ts';
import type { Transfer } from '../core/base/url.ts';
import type { Check } from '../core/features/verify/check.ts';
import type { ScriptSettings, Widening } from '../core/script/settings.ts';

export type { Check, Named, RowChange, Transfer };

export interface OpenOptions extends Job, ReadingOptions {}

/** An open dump. Calls may overlap, unless it is a pipe. Every expected failure is a `DumpError`. */
export interface Dump {
  /** What is worth knowing about the file itself. Reading can add to them. */
  readonly notices: readonly Notice[];
  /** Damage that may have cost the dump some entries or tables. In plain SQL it shows only once it is read. */
  readonly problems: readonly Problem[];
  /** What has been fetched so far, if the dump was opened by a URL. */
  readonly transfer: Transfer | undefined;

  /** What the file is, as `info --json`. */
  info(job?: Job): Promise<Info>;
  /** Every object, in the order of the table of contents. */
  entries(job?: Job): Promise<Entry[]>;
  /** The tables that have data, with exact row counts, as `tables --json`. */
  tables(options?: TablesOptions): Promise<Table[]>;
  /** The rows of `name` or `schema.name`. Damage is thrown after the rows that come before it. */
  rows(table: string, options?: RowsOptions): AsyncIterable<Row>;
  /** The same rows in a file format, as UTF-8. */
  export(table: string, format: RowFormat, options?: RowsOptions): AsyncIterable<Uint8Array>;
  /** Runs one SELECT, and holds its result in memory. */
  query(sql: string, options?: QueryOptions): Promise<QueryResult>;
  /** The same, row by row. */
  queryRows(sql: string, options?: QueryOptions): AsyncIterable<Row>;
  /** What `pg_restore -f -` writes, in the dump's encoding unless `utf8` is set. */
  sql(options?: SqlOptions): AsyncIterable<Uint8Array>;
  /** One transaction that undoes an UPDATE or a DELETE in a live database. */
  undo(table: string, options?: UndoOptions): AsyncIterable<Uint8Array>;
  largeObjects(job?: Job): AsyncIterable<LargeObject>;
  /** The text of a rules file for `mask`, guessed from names and from the first rows. */
  suggestRules(job?: Job): Promise<string>;
  /** Writes a custom archive, or SQL for a `.sql` name. It fails with the code `leak` if an original would be in it. */
  mask(path: string, options: MaskOptions): Promise<MaskResult>;
  /** Reads everything, as `verify --json`. Damage is part of the result. */
  verify(options?: VerifyOptions): Promise<Verification>;
  /** What changed from this dump to `newer`, as `diff --json`. */
  diff(newer: Dump, options?: DiffOptions): Promise<Differences>;
  /** Cancels the calls that are running, and releases the file. */
  close(): Promise<void>;
}

/** Damage that is part of a result. */
export interface Problem {
  code: ErrorCode;
  message: string;
  offset?: number;
  file?: string;
  /** The id of the entry. */
  entry?: number;
  /** The message with its place, for people. */
  describe(): string;
}

export type Info = Description<Problem>;

export interface Entry extends Named {
  id: number;
  /** As pg_restore lists it, such as `TABLE DATA`. */
  type: string;
  owner: string;
  section: Section;
  /** Ids, of which some may not be in the dump. */
  dependencies: number[];
  sql: string;
}

export interface TablesOptions extends Job {
  schemas?: readonly string[];
}

export type Table = TableSummary<Problem>;

/** Each value is in PostgreSQL's text form. */
export type Row = Record<string, string | null>;

export type RowFormat = 'csv' | 'excel' | 'tsv' | 'json' | 'jsonl' | 'insert' | 'copy' | 'table' | 'markdown';

export interface RowChoice {
  /** That of the table, where its name leaves a doubt. */
  schema?: string;
  /** SQL conditions such as `total >= 100 and paid`, which must all hold. */
  where?: string | readonly string[];
  /** For the times in a condition, instead of the dump's zone or UTC. */
  timeZone?: string;
}

export interface RowsOptions extends Job, RowChoice {
  columns?: readonly string[];
  offset?: number;
  limit?: number;
  /** Adds the rows of partitions and child tables. Unless given, it is true for a partitioned table. */
  withChildren?: boolean;
  /** Passes over damage, and reports it as a notice of the kind `loss`. */
  salvage?: boolean;
}

export interface QueryOptions extends Job, QueryChoice {
  /** MiB for DuckDB, past which it uses the disk. */
  memory?: number;
  /** Lets DuckDB put rows of an encrypted dump in temporary files, unencrypted. */
  allowSpill?: boolean;
}

export interface QueryResult {
  engine: Engine;
  /** The keys of the rows, in order. A name that repeats gets a number, as in `id_2`. */
  columns: string[];
  rows: Row[];
}

/** Most options mean what those of pg_restore do. Names are exact, and have no schema in them. */
export interface SqlOptions extends Job, ScriptSettings, Widening {}

export interface LargeObject {
  oid: number;
  database?: string;
  /** From a pipe, read them before asking for the next object. */
  bytes(job?: Job): AsyncIterable<Uint8Array>;
}

export interface MaskOptions extends Job {
  /** The text of a rules file, in YAML or JSON. */
  rules: string;
  /** Equal secrets give equal masks. Without one, a random one is used. */
  secret?: string;
  /** For the conditions of a subset. */
  timeZone?: string;
  overwrite?: boolean;
}

export interface MaskResult {
  /** What was done, and what the check for originals cannot prove, for people. */
  summary: string[];
}

export interface VerifyOptions extends Job {
  /** An earlier result, or the path or URL of one in JSON or of a dump. No table may have vanished or shrunk since. */
  against?: Verification | string;
  /** How much of its rows a table may have lost, such as `5%`. */
  maxShrink?: string;
  /** Such as `26h`. */
  maxAge?: string;
  /** The zone of the machine that ran pg_dump, such as `Asia/Tokyo`. An archive's date has none. */
  dumpTimeZone?: string;
  /** Tables that must have rows, as `name` or `schema.name`. */
  requireRows?: readonly string[];
  /** Restores the dump into the embedded PostgreSQL. */
  trialRestore?: boolean;
}

export interface Verification extends DumpCondition<Problem, DataVerdict> {
  /** `failed`: the file is whole, but one of `checks` has failed. */
  verdict: 'sound' | 'failed' | 'damaged' | 'unfinished';
  /** Present if anything was expected of the dump. */
  checks?: Check[];
}

export interface DataVerdict extends Named, DataCondition {
  id: number;
  problem?: Problem;
}

/** `where` picks the rows of `tables` that meet it in either dump. */
export interface DiffOptions extends Job, RowChoice {
  only?: 'schema' | 'data';
  /** As `name` or `schema.name`. */
  tables?: readonly string[];
  ignoreOwners?: boolean;
  ignorePrivileges?: boolean;
  /** As `column` or `table.column`. */
  ignoreColumns?: readonly string[];
  /** Adds `changes` to each table. They are all held in memory. */
  rows?: boolean;
}

/** A row that meets `where` in any dump is followed through all. */
export interface HistoryOptions extends OpenOptions, RowChoice {
  withChildren?: boolean;
}

/** A row that the first readable dump holds is `added` there. */
export interface RowEvent extends RowChange {
  file: string;
  created: string | null;
}

/** `where` picks the rows as the dump has them. */
export interface UndoOptions extends Job, RowChoice {
  /** The columns to put back. Without them, it undoes a DELETE. */
  columns?: readonly string[];
  /** With `columns`: conditions in SQL that the live row must meet. */
  ifNow?: string | readonly string[];
  dryRun?: boolean;
  noTriggers?: boolean;
  allowDrift?: boolean;
}

export interface Differences<Changes = RowChange[]> {
  /** Whether everything that was asked about could be compared, and is equal. */
  equal: boolean;
  schema: (ObjectChange & { definition?: { old: string; new: string } })[];
  /** Those that differ, or could not be compared in full. */
  tables: DataDifference<Changes>[];
  sequences: DataDifference<Changes>[];
  largeObjects: DataDifference<Changes>[];
  equalTables: number;
  /** Why the two may differ in more than is listed. */
  gaps: string[];
}

export interface DataDifference<Changes = RowChange[]> extends Partial<Named> {
  /** `compared`, or why the rows were not, such as `added`, `removed`, `absent` or `damaged`. */
  status: string;
  /** Numbers of rows; null unless they were compared. */
  added: number | null;
  removed: number | null;
  changed: number | null;
  rows?: { old: number; new: number };
  /** The columns that matched the rows; none if whole rows did. */
  key?: string[];
  changes?: Changes;
  /** Columns that only one dump has. */
  ignoredColumns?: { old: string[]; new: string[] };
  side?: 'old' | 'new';
  reason?: string;
  problem?: Problem;
}
