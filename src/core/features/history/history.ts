import type { Archive } from '../../archive/archive.ts';
import { formatLocalTime } from '../../archive/describe.ts';
import { NEAR_THE_END, type Dump } from '../../archive/dump.ts';
import type { LocalTime } from '../../archive/header.ts';
import { DumpError, type Notice } from '../../base/errors.ts';
import { withoutRepeats, type Job } from '../../base/job.ts';
import type { RowDelta } from '../../base/results.ts';
import type { RowFilter } from '../../rows/filter.ts';
import { createFilter, mayRead, type FilterOptions } from '../filter/filter.ts';
import { RowIdentity } from './row-identity.ts';
import { SnapshotReader, type HistoryTable, type Snapshot } from './snapshot.ts';

export interface HistorySource {
  /** What the result calls it. */
  file: string;
  /** Opens the dump for the length of `use`. This may happen twice. */
  open<T>(use: (dump: Dump) => Promise<T>): Promise<T>;
}

export interface HistoryOptions extends HistoryTable, FilterOptions {}

/** What one dump adds to a history. */
export interface HistoryStep {
  source: HistorySource;
  created: string | undefined;
  /** Why the dump cannot tell. */
  gap?: DumpError;
  /** No earlier dump could tell, so what is `added` here may be older. */
  isFirst: boolean;
  /** Since the last dump that could tell. */
  changes: RowDelta[];
  /** Those that the last such dump has, or this one, but not both. */
  uncomparedColumns: string[];
}

export interface History {
  table: string;
  /** The columns that tell rows apart; none if only all their values do. */
  key: string[];
  /** In the order of the dumps' dates. */
  steps: HistoryStep[];
}

interface Reading {
  source: HistorySource;
  created?: LocalTime;
  snapshot?: Snapshot;
  gap?: DumpError;
  /** Why the condition could not be tried on this dump, as when it is older than a column. */
  unfiltered?: DumpError;
}

const NO_ROWS: RowFilter = () => Promise.resolve({ bytes: new Uint8Array(), positions: [] });

/** When rows appeared, changed and vanished. A row that passes the condition in any dump is followed through all. */
export async function rowHistory(
  sources: readonly HistorySource[],
  options: HistoryOptions,
  job: Job = {},
): Promise<History> {
  const given: Reading[] = sources.map((source) => ({ source }));
  const { onNotice } = withoutRepeats(job);
  const reader = new SnapshotReader(options, { signal: job.signal });
  async function read(
    reading: Reading,
    filterFor: (archive: Archive, empty: Snapshot) => ReturnType<typeof createFilter> | RowFilter,
  ): Promise<void> {
    const { source } = reading;
    job.onProgress?.({
      task: `Reading ${source.file}`,
      done: given.indexOf(reading),
      total: given.length,
      unit: 'dumps',
    });
    let isOpen = false;
    try {
      reading.snapshot = await source.open(async (dump) => {
        isOpen = true;
        const { archive } = dump;
        try {
          const snapshot = await reader.read(archive, (empty) => filterFor(archive, empty));
          const [damage] = await dump.checkWrappers(NEAR_THE_END, { signal: job.signal });
          if (damage?.code === 'checksum') throw damage;
          return snapshot;
        } finally {
          reading.created = archive.header.created;
        }
      });
    } catch (error) {
      if (!(error instanceof DumpError) || ['cancelled', 'limit'].includes(error.code)) throw error;
      // `not-found` is kept for a dump that lacks the table.
      const gap =
        !isOpen && error.code === 'not-found' ? new DumpError('io', error.message, error.details) : error;
      Object.assign(reading, { snapshot: undefined, gap });
    }
  }

  for (const reading of given) {
    await read(reading, (archive, { table, columns }) =>
      createFilter(archive, table, columns, options, { signal: job.signal, onNotice }).catch(
        (error: unknown) => {
          if (!(error instanceof DumpError) || !['usage', 'not-found'].includes(error.code)) throw error;
          reading.unfiltered = error;
          return NO_ROWS;
        },
      ),
    );
  }
  const readings = inDateOrder(given);
  const filtered = readings
    .filter(({ snapshot, unfiltered }) => snapshot && !unfiltered)
    .map(({ snapshot }) => snapshot!);
  if (filtered.length === 0)
    throw readings.findLast(({ unfiltered }) => unfiltered)?.unfiltered ?? readings.at(-1)!.gap!;

  const identity = new RowIdentity(filtered);
  const wanted = new Set(filtered.flatMap((snapshot) => [...identity.rowsOf(snapshot).keys()]));
  for (const reading of readings) {
    const { snapshot, unfiltered } = reading;
    if (!snapshot) continue;
    if (unfiltered && !identity.fits(snapshot))
      Object.assign(reading, { snapshot: undefined, gap: unfiltered });
    // A row may be there without passing the condition.
    else if (
      identity.key.length > 0 &&
      identity.rowsOf(snapshot).size < wanted.size &&
      !isOnKey(options, identity.key, reading)
    ) {
      const matched = snapshot.rows;
      await read(reading, (_, empty) => identity.filter(empty, wanted));
      reading.snapshot?.rows.push(...matched.filter((fields) => !identity.hasKey(snapshot, fields)));
    }
  }
  return {
    table: filtered.at(-1)!.table.qualifiedName,
    key: identity.key,
    steps: stepsOf(readings, identity),
  };
}

/** Whether the conditions depend on the key alone, so that a row passes in every dump or in none. */
function isOnKey(
  { where = [] }: FilterOptions,
  key: readonly string[],
  { snapshot, unfiltered }: Reading,
): boolean {
  const { table, columns } = snapshot!;
  return !unfiltered && columns.every(({ name }) => key.includes(name) || !mayRead(table, where, name));
}

/** A dump without a date keeps its place, and the others take the remaining places by date. */
function inDateOrder(readings: readonly Reading[]): Reading[] {
  const timeOf = ({ year, month, day, hour, minute, second, summerTime }: LocalTime): number =>
    Date.UTC(year, month - 1, day, hour - Number(summerTime), minute, second);
  const dated = readings
    .filter(({ created }) => created)
    .sort((a, b) => timeOf(a.created!) - timeOf(b.created!));
  return readings.map((reading) => (reading.created ? dated.shift()! : reading));
}

function stepsOf(readings: readonly Reading[], identity: RowIdentity): HistoryStep[] {
  let last: Snapshot | undefined;
  return readings.map(({ source, created, snapshot, gap }) => {
    const step = { source, created: created && formatLocalTime(created), gap, isFirst: !last && !gap };
    if (!snapshot) return { ...step, changes: [], uncomparedColumns: [] };
    const before = last ?? { ...snapshot, rows: [] };
    last = snapshot;
    const names = [before, snapshot].map(({ columns }) => columns.map(({ name }) => name));
    const uncomparedColumns = names.flatMap((own, at) =>
      own.filter((name) => !names[1 - at]!.includes(name)),
    );
    return { ...step, changes: identity.changes(before, snapshot), uncomparedColumns };
  });
}

/** What the changes alone do not tell. A dump that is older than the table is no fault. */
export function historyNotices({ table, key, steps }: History): Notice[] {
  const notices = steps.flatMap(({ source: { file }, gap, uncomparedColumns }): Notice[] => {
    const kind = gap?.code === 'not-found' ? undefined : 'gap';
    if (gap) return [{ code: 'gap', kind, message: `${file} is a gap in the history. ${gap.describe()}` }];
    const message = `${file} has other columns than the dump before it. Not compared: ${uncomparedColumns.join(', ')}.`;
    return uncomparedColumns.length > 0 ? [{ code: 'columns', message }] : [];
  });
  const message = `The dumps give no key of ${table}, so a changed row shows as one removed and one added.`;
  return key.length > 0 ? notices : [...notices, { code: 'no-key', message }];
}
