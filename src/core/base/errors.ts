export type ErrorCode =
  /** The file, or a stream in it, ends too soon. */
  | 'truncated'
  /** The bytes do not follow the format. */
  | 'corrupt'
  | 'checksum'
  /** The TOC promises data that is not there. */
  | 'missing-data'
  | 'not-a-dump'
  /** The dump is encrypted, and its key or passphrase was not given, or does not fit. */
  | 'no-key'
  | 'wrong-key'
  | 'unsupported'
  /** Larger or deeper than a limit in docs/inputs.md#limits. */
  | 'limit'
  /** A pipe would have to be read twice. */
  | 'not-seekable'
  | 'not-found'
  | 'ambiguous'
  | 'usage'
  | 'query'
  /** A masked copy would hold an original. */
  | 'leak'
  /** A part that the job needs cannot run on this machine. */
  | 'unavailable'
  | 'io'
  | 'cancelled';

export interface ErrorDetails {
  /** Position in `file`, or else in the dump. */
  offset?: number;
  /** A file inside a directory dump or a wrapper. */
  file?: string;
  entry?: { id: number; label: string };
  /** The fault is only that more bytes follow a stream whose checksum was right. */
  afterEnd?: boolean;
  /** The fault has cost the dump some of its entries. */
  lostEntries?: boolean;
  /** The source is no longer the one that was opened, so opening it again may help. */
  changed?: boolean;
  /** The only sign of a cut is that pg_dump's closing line is missing. */
  mayBeWhole?: boolean;
  /** How many bad rows were left out. The rows around them were read, and can be trusted. */
  badRows?: number;
  /** What an encrypted dump needs of the user: a key, or leave to put its rows in temporary files. */
  needs?: 'identity' | 'passphrase' | 'spill';
  /** What to do next. */
  hint?: string;
  /** What the user can pick from, when the code is `ambiguous`. */
  candidates?: string[];
}

/** Every failure that is not a bug of ours. */
export class DumpError extends Error {
  override readonly name = 'DumpError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: ErrorDetails = {},
  ) {
    super(message);
  }

  /** The same error with what an outer layer knows; what the inner layer said stands. */
  within(details: ErrorDetails): DumpError {
    const known = Object.entries(this.details).filter(([, value]) => value !== undefined);
    return new DumpError(this.code, this.message, { ...details, ...Object.fromEntries(known) });
  }

  /** The message with the entry, file and offset, for people. */
  describe(): string {
    const { entry, file, offset } = this.details;
    const place = [
      entry && `entry ${entry.id}, ${entry.label}`,
      file !== undefined && `file ${file}`,
      offset !== undefined && `byte ${offset}`,
    ].filter(Boolean);
    return place.length > 0 ? `${this.message} (${place.join('; ')})` : this.message;
  }
}

const DAMAGE: readonly ErrorCode[] = ['truncated', 'corrupt', 'checksum', 'missing-data'];

/** Whether the dump is at fault, so that the rest of it may still be readable. */
export function isDamage(error: unknown): error is DumpError {
  return error instanceof DumpError && DAMAGE.includes(error.code);
}

/** For a promise's `catch`: handles damage, and lets any other error through. */
export function onDamage<T>(handle: (error: DumpError) => T): (error: unknown) => T {
  return (error) => {
    if (isDamage(error)) return handle(error);
    throw error;
  };
}

/** Adds details to a coded error, and leaves any other alone. */
export function located(error: unknown, details: ErrorDetails): unknown {
  return error instanceof DumpError ? error.within(details) : error;
}

/** Something the user should know that does not stop the work. */
export interface Notice {
  code: string;
  message: string;
  /**
   * Set when the result is incomplete, which makes a command exit with 1. A `loss` is data that the output
   * lacks, and a `gap` is a part of the dump that the answer does not cover.
   */
  kind?: 'loss' | 'gap';
}
