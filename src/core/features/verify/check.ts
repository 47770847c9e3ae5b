import { DumpError } from '../../base/errors.ts';

/** The outcome of one expectation of a backup. */
export interface Check {
  check: 'against' | 'max-age' | 'require-rows' | 'trial-restore';
  /** What is `untried` could not be judged here, and is no fault of the dump. */
  status: 'passed' | 'failed' | 'untried';
  /** The table or entry, where it is about one. */
  subject?: string;
  message: string;
  /** The rows that a table has, and those that it had. */
  rows?: number;
  earlierRows?: number;
  /** The id of the entry that was not restored, and the server's code for the error. */
  entry?: number;
  sqlState?: string;
}

/** An expectation cannot be checked, for a reason that says nothing about the dump. */
export class CheckError extends DumpError {}

/** Gives a function that throws a coded error as a `CheckError`, after this sentence. */
export function failCheck(sentence: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof DumpError) || error.code === 'cancelled') throw error;
    throw new CheckError(error.code, `${sentence} ${error.message}`, error.details);
  };
}
