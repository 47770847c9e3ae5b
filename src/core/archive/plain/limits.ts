import { MiB } from '../../base/bytes.ts';

/** Of one statement that is held in memory. Rows and large objects are not held, so they have no limit. */
export const MAX_STATEMENT = 64 * MiB;
/** Of all such statements together. */
export const MAX_DEFINITIONS = 384 * MiB;
export const MAX_ENTRIES = 2_000_000;
