import type { EntryLabel } from './dump.ts';

export interface EntrySql {
  entry: EntryLabel;
  /** With password hashes masked. */
  sql: string;
  /** Whether this is only the start of it. */
  cut: boolean;
}

/** The first few of a list that may be long. */
export interface Truncated<Item> {
  items: Item[];
  total: number;
}

export interface Definition extends EntrySql {
  /** The fields of the TOC that are set, each with its name for people. */
  facts: [name: string, value: string][];
  dependsOn: Truncated<EntryLabel>;
  neededBy: Truncated<EntryLabel>;
  /** Of a table: its indexes, constraints, triggers and the like. */
  attachments: Truncated<EntrySql>;
  /** The table whose rows the entry defines or holds. */
  table?: number;
}
