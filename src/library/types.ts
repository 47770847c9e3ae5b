// The public types. What they take from core imports no `Archive`, so that the declarations never show one.

import type { Engine, QueryChoice } from '../core/base/engines.ts';
import type { ErrorCode, Notice } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import type {
  Description,
  Named,
  RowDelta as RowChange,
  Section,
  TableSummary,
} from '../core/base/results.ts';
import type { Transfer } from '../core/base/url.ts';
import type { Check } from '../core/features/verify/check.ts';
import type { ScriptSettings, Widening } from '../core/script/settings.ts';

export type { Check, Named, RowChange, Transfer };

export interface OpenOptions extends Job {
  /** One database of a pg_dumpall file. */
  database?: string;
  /** One dump of a zip or tar that holds several. */
  member?: string;
  /** Overrides the encoding that the dump declares. */
  encoding?: string;
  /** Takes plain SQL that lacks pg_dump's closing line for whole. */
  assumeComplete?: boolean;
  /** Shows the values of a script as they are typed, without running it. */
  asWritten?: boolean;
  /** Files of age identities. */
  identities?: readonly string[];
  /** For age or gpg. A function is called only if one is needed. */
  passphrase?: string | (() => Promise<string | undefined>);
  /** A shell command that gets the file on standard input, and writes the dump. It runs again for each pass. */
  via?: string;
  /** False neither reads nor writes the index cache. */
  cache?: boolean;
  cacheDirectory?: string;
}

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

export interface RowsOptions extends Job {
  /** Needed only where a dot in a name is ambiguous. */
  schema?: string;
  columns?: readonly string[];
  /** SQL conditions such as `total >= 100 and paid`, which must all hold. */
  where?: string | readonly string[];
  /** For the times in a condition, instead of the dump's zone or UTC. */
  timeZone?: string;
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

export interface Verification {
  /** `failed`: the file is whole, but one of `checks` has failed. */
  verdict: 'sound' | 'failed' | 'damaged' | 'unfinished';
  /** Present if anything was expected of the dump. */
  checks?: Check[];
  /** What the verdict is worth, in a sentence or two. */
  summary: string;
  /** Whether checksums cover all the data, so that a changed value would have shown. */
  checksummed: boolean;
  completeness: 'complete' | 'cut-short' | 'unknown';
  /** All damage, that of the tables too. */
  problems: Problem[];
  notes: Notice[];
  tables: DataVerdict[];
  /** One for each group of large objects. */
  largeObjects: DataVerdict[];
}

export interface DataVerdict extends Named {
  id: number;
  /** `partial`: the rows counted are good, and others are gone. `corrupt`: even those may be wrong. */
  status: 'whole' | 'partial' | 'corrupt' | 'missing';
  rows: number;
  checksummed: boolean;
  /** Why the remaining rows were not looked at. */
  unchecked?: string;
  problem?: Problem;
}

export interface DiffOptions extends Job {
  only?: 'schema' | 'data';
  /** As `name` or `schema.name`. */
  tables?: readonly string[];
  schema?: string;
  ignoreOwners?: boolean;
  ignorePrivileges?: boolean;
  /** Only rows of `tables` that meet these conditions in either dump. */
  where?: string | readonly string[];
  timeZone?: string;
  /** As `column` or `table.column`. */
  ignoreColumns?: readonly string[];
  /** Adds `changes` to each table. They are all held in memory. */
  rows?: boolean;
}

export interface HistoryOptions extends OpenOptions {
  schema?: string;
  /** A row that meets these in any dump is followed through all. */
  where?: string | readonly string[];
  timeZone?: string;
  withChildren?: boolean;
}

/** A row that the first readable dump holds is `added` there. */
export interface RowEvent extends RowChange {
  file: string;
  created: string | null;
}

export interface UndoOptions extends Job {
  schema?: string;
  /** The rows, as the dump has them. */
  where?: string | readonly string[];
  timeZone?: string;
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
  schema: (Named & {
    change: 'added' | 'removed' | 'changed';
    type: string;
    only?: 'owner';
    definition?: { old: string; new: string };
  })[];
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
