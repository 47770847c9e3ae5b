import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { DumpError } from '../base/errors.ts';
import { formatCount, plural } from '../base/format.ts';
import type { Job } from '../base/job.ts';
import { drain } from '../base/streams.ts';
import { ZERO_BYTE, type Fault } from './parser.ts';

const MAX_NAMED = 10;

/** The rows that a reading has left out. It is JSON, as marks hold it. */
export interface BadRows {
  count: number;
  /** Those of the first few, from 1. */
  numbers: number[];
  first: Pick<Fault, 'code' | 'problem'> & { offset?: number };
}

export function withBadRow(bad: BadRows | undefined, number: number, fault: Fault, offset?: number): BadRows {
  const first = { code: fault.code, problem: fault.problem, offset };
  if (!bad) return { count: 1, numbers: [number], first };
  const numbers = [...bad.numbers, number].sort((a, b) => a - b).slice(0, MAX_NAMED);
  return { count: bad.count + 1, numbers, first: numbers[0] === number ? first : bad.first };
}

export function rowError(
  entry: Entry,
  number: number,
  { code, problem, offset }: BadRows['first'],
): DumpError {
  const message = `Row ${formatCount(number)} of ${entry.qualifiedName} ${problem}.`;
  const hint = code === 'limit' ? 'Leave out its largest column, or extract the table as SQL.' : undefined;
  return new DumpError(code, message, { entry: entry.reference, offset, hint });
}

/** One error for all bad rows, and for the damage that has ended the reading, if any has. */
export function badRowsError(entry: Entry, { count, numbers, first }: BadRows, end?: DumpError): DumpError {
  const error = rowError(entry, numbers[0]!, first);
  const others = numbers.slice(1).map(formatCount).join('; ') + (count > numbers.length ? '; …' : '');
  const message =
    count > 1
      ? `${error.message} ${plural(count - 1, 'more row is', 'more rows are')} bad: ${others}.`
      : error.message;
  if (!end) return new DumpError(error.code, message, { ...error.details, badRows: count });
  const badRows =
    end.code === 'truncated' || end.details.badRows ? count + (end.details.badRows ?? 0) : undefined;
  return new DumpError(end.code, `${message} ${end.message}`, { ...end.details, badRows });
}

/** Whether all rows were read, but for the bad ones that the error names. */
export function isOnlyBadRows(error: unknown): error is DumpError {
  return error instanceof DumpError && error.details.badRows !== undefined && error.code !== 'truncated';
}

/**
 * Tells whether the rows after a bad one can be trusted. They can where the data is stored as text, or where its
 * checksum holds. Otherwise a bad row is the first sign of a decoder that has lost its way.
 */
export function skipPolicy(
  archive: Archive,
  entry: Entry,
  { signal }: Job,
): (fault: Fault) => Promise<boolean> {
  const isAsWritten = async (): Promise<boolean> => {
    const stream = await archive.data(entry, { signal });
    if (stream.codec === 'none') return true;
    // A pipe has no size, and cannot be read a second time.
    if (!stream.checksummed || (archive.size === undefined && !archive.hasDataFiles)) return false;
    await drain(stream.read({ signal }));
    return true;
  };
  let known: Promise<boolean> | undefined;
  return async ({ code, problem }) => {
    if (code === 'limit') return true;
    // A wrong chunk length lets framing through, which has zero bytes.
    if (problem === ZERO_BYTE && archive.framed) return false;
    return (known ??= isAsWritten().catch((error: unknown) => {
      if (error instanceof DumpError && error.code !== 'cancelled') return false;
      throw error;
    }));
  };
}
