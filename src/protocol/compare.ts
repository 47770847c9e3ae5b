import type { Notice } from '../core/base/errors.ts';
import type { Age, Counts, Named } from '../core/base/results.ts';
import type { DumpSummary } from './dump.ts';

export type PairedDump = Pick<DumpSummary, 'fileName' | 'member' | 'created' | 'serverVersion'>;

/** The editor's own dump, and the one that it is compared with. */
export interface Pairing {
  /** Differs for each choice of the other dump. */
  id: number;
  own: PairedDump;
  other: PairedDump;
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

export interface DataReport {
  run: number;
  /** Rows that differ, and tables by outcome. `open` counts the tables that were not compared in full. */
  totals: Record<'rows' | 'differing' | 'equal' | 'open', number>;
  notices: Notice[];
}
