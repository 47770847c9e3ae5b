import { MiB, NO_BYTES, toRaw } from '../../base/bytes.ts';
import { DumpError, onDamage } from '../../base/errors.ts';
import { formatCount } from '../../base/format.ts';
import { readAt, type ByteSource } from '../../io/source.ts';

/** Of one statement that is held in memory. Rows and large objects are not held, so they have no limit. */
export const MAX_STATEMENT = 64 * MiB;
/** Of all such statements together. */
export const MAX_DEFINITIONS = 384 * MiB;
export const MAX_ENTRIES = 2_000_000;
/** A pipe cannot be counted ahead, so all that comes before a refusal is held in memory. */
const MAX_PIPED_ENTRIES = 1_000_000;
/** In a file with so many entries, the rest are counted before more are kept. */
const WORTH_COUNTING_AHEAD = 200_000;
const COUNTING_READ = 4 * MiB;
/** Each of these starts an entry, but one entry can have both. */
const ENTRY_STARTS = [/\n-- (?:Data for |Statistics for )?Name: /g, /\n(?:CREATE|COMMENT ON) /gi];

export function tooManyEntries(limit = MAX_ENTRIES, hint?: string): DumpError {
  return new DumpError('limit', `The file has more than ${formatCount(limit)} objects and runs of rows.`, {
    hint,
  });
}

/** Refuses a file of too many entries long before they would fill the memory. */
export class EarlyRefusal {
  private countsAt = WORTH_COUNTING_AHEAD;

  constructor(private readonly source: ByteSource) {}

  /** `entries` is how many there are before `offset`. */
  async check(entries: number, offset: number): Promise<void> {
    const { source } = this;
    if (source.access === 'once' && entries > MAX_PIPED_ENTRIES)
      throw tooManyEntries(MAX_PIPED_ENTRIES, 'Save the input to a file, which may have more.');
    if (source.access === 'once' || entries < this.countsAt) return;
    const counts = ENTRY_STARTS.map(() => entries);
    // It stops where no entry starts, so that it does not read through rows.
    for (let found = true; found; offset += COUNTING_READ) {
      // Damage is left for the pass to report.
      const text = toRaw(await readAt(source, offset, COUNTING_READ).catch(onDamage(() => NO_BYTES)));
      found = false;
      for (const [at, pattern] of ENTRY_STARTS.entries()) {
        for (; pattern.test(text); found = true) counts[at]!++;
      }
      if (Math.max(...counts) > MAX_ENTRIES) throw tooManyEntries();
    }
    this.countsAt = Math.max(...counts) + WORTH_COUNTING_AHEAD;
  }
}
