import type { Entry, Section } from '../archive/entry.ts';
import { DumpError } from '../base/errors.ts';
import type { ByteStream } from '../base/streams.ts';
import type { Edit } from './edits.ts';

/** Exact names, as pg_restore's `-n`, `-N`, `-t`, `-I`, `-P` and `-T` take them. */
export interface NameFilters {
  schemas?: readonly string[];
  excludedSchemas?: readonly string[];
  tables?: readonly string[];
  indexes?: readonly string[];
  functions?: readonly string[];
  triggers?: readonly string[];
}

/** Which entries are wanted. Each option means what pg_restore's of that name does. */
export interface Filters extends NameFilters {
  /** Chooses entries and orders them, as `-L` does. */
  list?: readonly number[];
  sections?: readonly Section[];
  strictNames?: boolean;
  create?: boolean;
  noSchema?: boolean;
  noData?: boolean;
  noStatistics?: boolean;
  noPrivileges?: boolean;
  noComments?: boolean;
  noPolicies?: boolean;
  noPublications?: boolean;
  noSecurityLabels?: boolean;
  noSubscriptions?: boolean;
}

export interface ListOptions extends Filters {
  verbose?: boolean;
  /** Abbreviates the reader's time zone at a given moment. Without it, times are in UTC. */
  zoneName?: (date: Date) => string;
}

export interface ScriptOptions extends ListOptions {
  clean?: boolean;
  ifExists?: boolean;
  noOwner?: boolean;
  noTablespaces?: boolean;
  noTableAccessMethod?: boolean;
  singleTransaction?: boolean;
  transactionSize?: number;
  disableTriggers?: boolean;
  superuser?: string;
  role?: string;
  enableRowSecurity?: boolean;
  useSetSessionAuthorization?: boolean;
  restrictKey?: string;
  /** The major version of the server that will run it. What that refuses is left out, and named in notices. */
  targetVersion?: number;
  /** New names of schemas, by their old ones. */
  renamedSchemas?: Readonly<Record<string, string>>;
  /** Names as pg_dump's options of the same name take them, with `*` and `?`. */
  excludedExtensions?: readonly string[];
  excludedTableData?: readonly string[];
  /** Further changes, which come after those that the options above make. */
  edits?: readonly Edit[];
  /** Of the large objects in the chosen entries, only these. */
  largeObjects?: ReadonlySet<number>;
  /** Keeps the complete rows of damaged data, and reports each loss as a notice instead of failing. */
  salvage?: boolean;
  /** Converts the script to UTF-8, and makes its `client_encoding` say so. */
  utf8?: boolean;
  /**
   * Stands in for the stored data of a `TABLE DATA` entry. It is in the same form: COPY rows with their end
   * marker, or INSERT statements, in the dump's encoding.
   */
  tableData?: (entry: Entry) => ByteStream;
  /** With `salvage`: the numbers of rows to leave out besides those that cannot be read. */
  unwantedRows?: (entry: Entry) => readonly number[] | undefined;
}

export function checkOptions(options: ScriptOptions): void {
  const refuse = (message: string): never => {
    throw new DumpError('usage', message);
  };
  if (options.ifExists && !options.clean) refuse('--if-exists needs --clean.');
  if (options.singleTransaction && options.create) {
    refuse('--create and --single-transaction cannot be used together.');
  }
  if (options.singleTransaction && options.transactionSize) {
    refuse('--single-transaction and --transaction-size cannot be used together.');
  }
  if (options.targetVersion !== undefined && !(options.targetVersion >= 10))
    refuse('The oldest target version is 10.');
  if (options.restrictKey !== undefined && !/^[A-Za-z0-9]+$/.test(options.restrictKey)) {
    refuse('A restrict key is one or more letters and digits.');
  }
}
