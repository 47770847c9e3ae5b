import { DumpError } from '../../core/base/errors.ts';
import { SqlError } from '../../core/features/query/sql-error.ts';

interface Report {
  exception_type?: string;
  exception_message?: string;
  /** `[start,length]`, in bytes. */
  location?: string;
}

function reportOf(message: string): Report {
  try {
    return JSON.parse(message.slice(message.indexOf('{'))) as Report;
  } catch {
    return {};
  }
}

/** Gives a failure of DuckDB a code, and its place in `sql`. */
export function codedError(error: unknown, sql: string, memoryOnly = false): unknown {
  if (!(error instanceof Error) || error instanceof DumpError) return error;
  const { exception_type: type, exception_message: text = error.message, location } = reportOf(error.message);
  const firstLine = text.split('\n', 1)[0]!;
  if (text.includes('max_temp_directory_size') || (type === 'IO' && /No space left/i.test(text))) {
    return new DumpError('limit', 'The disk of the temporary folder is full.', {
      hint: 'Free some space, or point TMPDIR (TEMP on Windows) at a larger disk.',
    });
  }
  if (
    memoryOnly &&
    (type === 'Out of Memory' || /Out of Memory|could not allocate|failed to (allocate|pin)/i.test(text))
  ) {
    const message =
      'This does not fit in memory. To go on, rows of the encrypted dump would be put in temporary files, unencrypted.';
    return new DumpError('limit', message, {
      needs: 'spill',
      hint: 'Raise the memory limit with --memory, or allow that with --allow-spill.',
    });
  }
  if (type === 'Out of Memory') {
    return new DumpError('limit', `This needs more memory than DuckDB is allowed: ${firstLine}.`, {
      hint: 'Raise the memory limit with --memory or the setting dumpscope.query.memoryLimit, or ask for less at once.',
    });
  }
  return type === 'IO' ? new DumpError('io', firstLine) : SqlError.reported(text, sql, location);
}

export function unavailable(cause: unknown): DumpError {
  const { code, message } = cause as NodeJS.ErrnoException;
  const reason = code?.endsWith('MODULE_NOT_FOUND')
    ? `it is not installed for ${process.platform}-${process.arch}`
    : message.split('\n', 1)[0];
  return new DumpError('unavailable', `This needs DuckDB, which cannot be loaded: ${reason}.`, {
    hint: 'Install the Dumpscope package for this platform, or the optional dependency @duckdb/node-api.',
  });
}
