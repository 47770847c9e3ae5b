import { DumpError } from '../core/base/errors.ts';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  EACCES: 'permission is denied',
  EPERM: 'permission is denied',
  EISDIR: 'it is a folder',
  ENOTDIR: 'a part of the path is not a folder',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EROFS: 'the disk is read-only',
  EIO: 'the storage reported an error',
};

export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && 'errno' in error ? (error as NodeJS.ErrnoException).code : undefined;
}

/** Words a failure of the operating system as "Cannot `action`: cause", and leaves other errors alone. */
export function systemError(error: unknown, action: string): unknown {
  const errno = errnoOf(error);
  if (errno === undefined) return error;
  const cause = CAUSES[errno] ?? (error as Error).message;
  return new DumpError(errno === 'ENOENT' ? 'not-found' : 'io', `Cannot ${action}: ${cause}.`);
}

/** The same, for a promise's `catch`. */
export function cannot(action: string): (error: unknown) => never {
  return (error) => {
    throw systemError(error, action);
  };
}
