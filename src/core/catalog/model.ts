import type { Entry } from '../archive/entry.ts';
import type { Column, DeleteRule } from '../sql/table-clauses.ts';

export type { Column };

/** How values of a type compare, align and are written as JSON. */
export type TypeCategory =
  'number' | 'boolean' | 'date' | 'timestamp' | 'json' | 'bytes' | 'array' | 'enum' | 'composite' | 'text';

/** A type with its domains looked through. */
export interface BaseType {
  /** Of the element, for an array. A built-in type has its `format_type` name, such as `character varying`. */
  name: string;
  /** The numbers in `numeric(10,2)`. */
  modifiers: number[];
  /** How many `[]` follow the name. */
  dimensions: number;
  /** `text` stands for all types that have no other category. */
  category: TypeCategory;
  /** Whether a domain was looked through. */
  domain?: boolean;
  /** That of a domain, as in a column. */
  collation?: string;
  /** What parts the elements of an array, where that is not a comma. */
  delimiter?: string;
  /** Of an enum, in their order. */
  labels?: string[];
  /** Of a composite type. */
  fields?: readonly Column[];
}

export interface Key {
  name: string | undefined;
  columns: string[];
  /** The entry whose SQL makes it, which may belong to a partitioned parent. */
  entry: Entry;
}

export interface ForeignKey extends Key {
  table: Table;
  /** Absent when the dump does not hold it. */
  target: Table | undefined;
  targetName: string;
  targetColumns: string[];
  onDelete?: DeleteRule;
  notEnforced?: boolean;
  /** True on a partition, for a key that is declared on its parent. */
  inherited: boolean;
}

export type TableKind = 'table' | 'foreign table' | 'view' | 'materialized view';

/** A table or view. Its SQL is parsed when a property first needs it. */
export interface Table {
  /** The id of its definition, or else of its data. */
  readonly id: number;
  readonly kind: TableKind;
  readonly database: string | undefined;
  readonly schema: string;
  readonly name: string;
  readonly qualifiedName: string;
  /** Absent in a data-only dump, and for a table of an extension. */
  readonly definition: Entry | undefined;
  /** Its `TABLE DATA`: one entry at most, unless a plain dump was edited. */
  readonly data: readonly Entry[];

  /** Inherited and generated columns too. For the columns that rows have, see `rowColumns`. */
  readonly columns: readonly Column[];
  /** The columns at some point of a plain script, which may alter the table between its rows. */
  columnsBefore(entry: Entry): readonly Column[];
  /** The names of the columns that its own SQL gives a type, in that order. */
  readonly ownColumnNames: readonly string[];
  readonly primaryKey: Key | undefined;
  /** Unique constraints, and unique indexes on plain columns of all rows. */
  readonly uniqueKeys: readonly Key[];
  /** The primary key, then the unique ones. */
  readonly keys: readonly Key[];
  readonly foreignKeys: readonly ForeignKey[];
  /** Keys that point at it or at a table it is a partition of, without the inherited copies. */
  readonly referencedBy: readonly ForeignKey[];

  /** Whether it has `PARTITION BY`, and so no rows of its own. */
  readonly partitioned: boolean;
  readonly isPartition: boolean;
  readonly parents: readonly Table[];
  readonly children: readonly Table[];
  /** Children at every depth, each once. */
  readonly descendants: readonly Table[];

  /** The query of a view. */
  readonly query: string | undefined;
  /** Indexes, constraints, triggers, defaults, policies, rules, comments, ACLs and owned sequences, in TOC order. */
  readonly attachments: readonly Entry[];

  /** Frees what has been parsed, for a caller that goes through every table once. */
  release(): void;
}

/** What `-t`, `-n` and `--database` say. */
export interface TableName {
  /** An exact name, or `schema.name`. */
  table: string;
  schema?: string;
  database?: string;
}
