import type { Notice } from '../core/base/errors.ts';
import type { Named } from '../core/base/results.ts';
import type { DumpAddress, DumpSummary, EntryLabel } from './dump.ts';
import type { Call } from './rpc.ts';

export type Age = 'old' | 'new';
export type Change = 'added' | 'removed' | 'changed';
export type Counts = Record<Change, number>;
type Pair<T> = Record<Age, T>;

export type DumpFacts = Pick<DumpSummary, 'fileName' | 'member' | 'created' | 'serverVersion'>;

/** The editor's own dump, and the one that it is compared with. */
export interface Pairing {
  /** Differs for each choice of the other dump. */
  id: number;
  own: DumpFacts;
  other: DumpFacts;
  /** By their dates. */
  ownIs: Age;
}

export interface CompareRequest {
  pairing: number;
  ownIs: Age;
  /** One database of a pg_dumpall file. */
  database?: string;
}

export interface SchemaRequest extends CompareRequest {
  ignoreOwners: boolean;
  ignorePrivileges: boolean;
}

/** One of the changes that the request gives. */
export interface DefinitionsRequest extends SchemaRequest {
  index: number;
}

export interface SchemaLine extends Omit<EntryLabel, 'id'> {
  change: Change;
  /** Set where nothing else differs. */
  only?: 'owner';
}

interface DataName extends Named {
  kind: 'table' | 'sequences' | 'large objects';
  /** With `index`, it names the row set. */
  run: number;
  index: number;
}

export interface ComparedLine extends DataName, Counts {
  status: 'compared';
  key: string[];
  /** Names the columns that were not compared. */
  note?: string;
}

interface UncomparedLine extends DataName {
  status: 'added' | 'removed' | 'absent' | 'unpopulated' | 'damaged' | 'incomparable';
  reason: string;
  side?: Age;
}

export type DataLine = ComparedLine | UncomparedLine;

export function changedRows(line: DataLine): number {
  return line.status === 'compared' ? line.added + line.removed + line.changed : 0;
}

/** Why a line has no rows to show. */
export function describeOutcome(line: DataLine): string {
  return line.status === 'compared' ? `The other columns are equal. ${line.note}` : line.reason;
}

interface DataReport {
  run: number;
  /** Rows that differ, and tables by outcome. `open` counts the tables that were not compared in full. */
  totals: Record<'rows' | 'differing' | 'equal' | 'open', number>;
  notices: Notice[];
}

export interface CompareCalls {
  'compare.pairing': Call<null, Pairing | null>;
  'compare.schema': Call<SchemaRequest, { changes: SchemaLine[]; notices: Notice[] }>;
  /** Sends each difference as it is found. The rows of an earlier run are gone. */
  'compare.data': Call<CompareRequest, DataReport, DataLine[]>;
}

export interface CompareOutputs {
  'compare.sql': { run: number };
}

export interface TrustedCompareCalls {
  /** Opens the other dump in this engine, in place of an earlier one. Times settle the order where dates do not. */
  'compare.open': Call<
    DumpAddress & { fileName: string; member?: string; modified: Record<'own' | 'other', number> },
    void
  >;
  'compare.definitions': Call<DefinitionsRequest, { name: string; files: Pair<string>; sql: Pair<string> }>;
}
