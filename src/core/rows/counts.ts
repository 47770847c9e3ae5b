import type { Archive } from '../archive/archive.ts';
import type { DataTask } from '../archive/data-tasks.ts';
import type { Entry } from '../archive/entry.ts';
import { DumpError, isDamage } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { drain } from '../base/streams.ts';
import { RowScan } from './scan.ts';

export interface RowCount {
  /** With an `error`, these three say how much could be read. */
  rows: number;
  rawBytes: number;
  storedBytes: number;
  /** The columns, where only the rows could tell them. */
  names?: string[];
  error?: DumpError;
}

const SECTION = 'row-counts-2';
/** Release 0.1.0 counted TimescaleDB's compressed chunks as empty, and read some scripts differently. */
const OLD_SECTION = 'row-counts-1';

async function loadCounts(archive: Archive): Promise<unknown> {
  const { store } = archive.context;
  const saved = await store.load(SECTION);
  if (saved !== undefined || !archive.hasToc) return saved;
  const old = await store.load(OLD_SECTION);
  return old && !archive.entries.some(({ schema }) => schema.startsWith('_timescaledb')) ? old : undefined;
}

/** The counts of one archive. Only those of sound tables go to the store, so damage is always met afresh. */
class CountCache {
  private readonly counts = new Map<number, RowCount>();
  private readonly loaded: Promise<void>;
  private unsaved = 0;

  constructor(private readonly archive: Archive) {
    this.loaded = loadCounts(archive).then((saved) => {
      for (const item of Array.isArray(saved) ? (saved as unknown[]) : []) {
        if (!Array.isArray(item) || ![0, 1, 2, 3].every((at) => Number.isSafeInteger(item[at]))) continue;
        const [id, rows, rawBytes, storedBytes, names] = item as [number, number, number, number, unknown];
        this.counts.set(id, {
          rows,
          rawBytes,
          storedBytes,
          names: Array.isArray(names) ? names.map(String) : undefined,
        });
      }
    });
  }

  async get(entry: Entry): Promise<RowCount | undefined> {
    await this.loaded;
    return this.counts.get(entry.id);
  }

  async set(entry: Entry, count: RowCount): Promise<void> {
    await this.loaded;
    this.counts.set(entry.id, count);
    // Saving after each of 20,000 small tables would take longer than counting them.
    this.unsaved += count.rawBytes;
    if (this.unsaved >= this.counts.size * 10_000) await this.save();
  }

  async save(): Promise<void> {
    if (this.unsaved === 0) return;
    this.unsaved = 0;
    const sound = [...this.counts].filter(([, count]) => !count.error);
    const items = sound.map(([id, { rows, rawBytes, storedBytes, names }]) => [
      id,
      rows,
      rawBytes,
      storedBytes,
      names,
    ]);
    await this.archive.context.store.save(SECTION, items);
  }
}

function cacheOf(archive: Archive): CountCache {
  return archive.memo.get(CountCache, () => new CountCache(archive));
}

/** What an earlier pass found, on this visit or another. */
export function knownCount(archive: Archive, entry: Entry): Promise<RowCount | undefined> {
  return cacheOf(archive).get(entry);
}

export function rememberCount(archive: Archive, entry: Entry, count: RowCount): Promise<void> {
  return cacheOf(archive).set(entry, count);
}

/** Counts of large tables are stored at once. Call this after a run of small ones. */
export function saveCounts(archive: Archive): Promise<void> {
  return cacheOf(archive).save();
}

/** Whether an error is about one table's data, and leaves the others readable. */
export function spoilsOneTable(error: unknown): error is DumpError {
  return isDamage(error) || (error instanceof DumpError && ['limit', 'unsupported'].includes(error.code));
}

export function countOf(archive: Archive, entry: Entry, scan: RowScan): RowCount {
  const storedBytes = archive.knownExtent(entry)?.length ?? scan.storedBytes;
  return { rows: scan.rows, rawBytes: scan.rawBytes, storedBytes, names: scan.learntNames };
}

/** Reads and checks every row of a `TABLE DATA` entry. */
async function measureRows(archive: Archive, entry: Entry, job: Job = {}): Promise<RowCount> {
  const scan = new RowScan(archive, entry, {
    ...job,
    ahead: true,
    keepsNothing: true,
    countOnly: true,
    skipsBadRows: true,
    isUsed: () => false,
  });
  try {
    await drain(scan.batches());
    return countOf(archive, entry, scan);
  } catch (error) {
    if (!spoilsOneTable(error)) throw error;
    return { ...countOf(archive, entry, scan), error };
  }
}

export const COUNT_ROWS: DataTask<undefined, RowCount> = {
  name: 'count',
  verb: 'Counting rows of',
  run: (archive, entry, _args, job) => measureRows(archive, entry, job),
};

export async function countRows(archive: Archive, entry: Entry, job: Job = {}): Promise<RowCount> {
  let count = await knownCount(archive, entry);
  if (!count) await rememberCount(archive, entry, (count = await measureRows(archive, entry, job)));
  return count;
}
