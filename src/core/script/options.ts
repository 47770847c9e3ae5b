import type { Entry } from '../archive/entry.ts';
import { DumpError } from '../base/errors.ts';
import type { ByteStream } from '../base/streams.ts';
import type { Edit } from './edits.ts';
import type { Filters, ScriptSettings } from './settings.ts';

export interface ListOptions extends Filters {
  verbose?: boolean;
  /** Abbreviates the reader's time zone at a given moment. Without it, times are in UTC. */
  zoneName?: (date: Date) => string;
}

export interface ScriptOptions extends ListOptions, ScriptSettings {
  /** Further changes, which come after those that the options above make. */
  edits?: readonly Edit[];
  /** Of the large objects in the chosen entries, only these. */
  largeObjects?: ReadonlySet<number>;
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
