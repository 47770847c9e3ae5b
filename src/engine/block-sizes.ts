import type { Extent } from '../core/archive/archive.ts';
import type { Entry } from '../core/archive/entry.ts';
import { MiB } from '../core/base/bytes.ts';
import { isDamage } from '../core/base/errors.ts';
import { yieldToForeground, type Job } from '../core/base/job.ts';
import type { DumpSession } from './dump-session.ts';

/** The stored bytes that are decoded automatically: a few seconds' work. */
export const MAX_AUTO_DECODE_BYTES = 512 * MiB;

/** Finds the stored size of each entry's data, without decoding any. `onPlaced` hears of those that were not known. */
export async function findSizes(
  session: DumpSession,
  entries: readonly Entry[],
  onPlaced: (entry: Entry, extent: Extent) => void,
  job: Job,
): Promise<Map<Entry, number>> {
  const { archive } = session;
  const sizes = new Map<Entry, number>();
  let unplaced = archive.size ?? 0;
  // Looking for one block places others too.
  const known = new Map(entries.map((entry) => [entry, archive.knownExtent(entry)]));
  for (const entry of entries) {
    await yieldToForeground(job);
    let extent = known.get(entry);
    try {
      if (!extent) {
        onPlaced(entry, (extent = archive.knownExtent(entry) ?? (await archive.extent(entry, job, true))));
        session.changed();
      }
    } catch (error) {
      if (!isDamage(error)) throw error;
      session.noteDamage(error.within({ entry: entry.reference }));
    }
    // A block whose end was not found may take up the rest of the file.
    const size = extent?.length ?? (archive.hasDataFiles ? 0 : unplaced);
    sizes.set(entry, size);
    unplaced = Math.max(0, unplaced - size);
  }
  return sizes;
}

export function totalOf(sizes: Map<Entry, number>): number {
  return [...sizes.values()].reduce((total, size) => total + size, 0);
}
