import type { Notice } from '../core/base/errors.ts';
import type { DataCondition } from '../core/base/results.ts';
import type { Check } from '../core/features/verify/check.ts';
import type { EntryLabel } from './dump.ts';
import type { Failure } from './rpc.ts';

export type { Check };

/** The verdict on one table, or on one group of large objects. */
export interface EntryVerdict extends EntryLabel, DataCondition {
  failure?: Failure;
}

export interface FileVerdict {
  sound: boolean;
  /** It is not sound yet, as more is being added. */
  isBeingWritten: boolean;
  summary: string;
  checksummed: boolean;
  /** The damage that belongs to no table. */
  problems: Failure[];
  notes: Notice[];
  entries: EntryVerdict[];
}

/** The args of the Verify view. Without them it waits to be asked, as after a window reload. */
export interface VerifyArgs {
  start: true;
  /** The dump was opened again for this run. One that is still growing would be opened again without end. */
  isFresh?: true;
}

/** The chunk size that the editor offers. */
export const USUAL_CHUNK = 128 * 1024;

export interface RepairChoice {
  salvage?: boolean;
  chunkSize?: number;
}
