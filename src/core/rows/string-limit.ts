import { DumpError } from '../base/errors.ts';

/** A row within the limit can still outgrow the longest string once it is decoded, quoted or escaped. */
export function withinStringLimit<T>(work: () => T, hint: string): T {
  try {
    return work();
  } catch (error) {
    if (
      !(error instanceof Error) ||
      !/Invalid string length|Cannot create a string longer/.test(error.message)
    )
      throw error;
    throw new DumpError('limit', 'A row would take more than 512 MiB as text.', { hint });
  }
}
