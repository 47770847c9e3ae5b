// The choices about a script that are plain data, and so can come from the library or from a view.

import type { Section } from '../base/results.ts';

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

export interface ScriptSettings extends Filters {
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
  /** Keeps the complete rows of damaged data, and reports each loss as a notice instead of failing. */
  salvage?: boolean;
  /** Converts the script to UTF-8, and makes its `client_encoding` say so. */
  utf8?: boolean;
}

export interface Reach {
  /** Brings the tables that foreign keys refer to. */
  withReferenced?: boolean;
  /** Brings the tables that inherit from a chosen one. Partitions always come. */
  withChildren?: boolean;
}

/** What comes along with the chosen entries. Each kind of `Reach` implies `withDependencies`. */
export interface Widening extends Reach {
  /** Adds all that is needed to load into an empty database, and leaves out foreign keys that could not hold. */
  withDependencies?: boolean;
  /** The name, as in SQL, under which the one chosen table loads beside the live one. */
  as?: string;
}
