import { describeDump } from '../../core/archive/describe.ts';
import type { Entry } from '../../core/archive/entry.ts';
import { MiB } from '../../core/base/bytes.ts';
import { yieldToForeground, type Job } from '../../core/base/job.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import type { Table } from '../../core/catalog/model.ts';
import { countRows, knownCount, saveCounts, type RowCount } from '../../core/rows/counts.ts';
import { LOCAL_SHELL } from '../../node/host.ts';
import { dumpPathOf } from '../../node/open.ts';
import type { DataFigures, TableListing } from '../../protocol/overview.ts';
import { toFailure } from '../../protocol/rpc.ts';
import { inBatches } from '../batches.ts';
import { findSizes, totalOf, MAX_AUTO_DECODE_BYTES } from '../block-sizes.ts';
import type { DumpSession } from '../dump-session.ts';
import type { CallHandlers } from '../handler.ts';

/** Tables up to this size are counted first, so that most of the list fills at once. */
const SMALL_TABLE = 4 * MiB;

type Report = (figures: DataFigures) => void;

export const overviewCalls: CallHandlers<'overview'> = {
  'overview.facts': async ({ dump, path }, _params, job) => ({
    ...(await describeDump(dump, dumpPathOf(path), LOCAL_SHELL, job)),
    problems: undefined,
  }),

  'overview.tables': ({ archive }) =>
    catalogOf(archive)
      .tables.filter((table) => table.kind === 'table' || table.data.length > 0)
      .map(listingOf),

  'overview.measure': (session, { all }, job) =>
    inBatches(job.onPart, (report) => measure(session, all ? Infinity : MAX_AUTO_DECODE_BYTES, report, job)),
};

function listingOf(table: Table): TableListing {
  const { id, schema, name, database } = table;
  const listing: TableListing = { id, schema, name, database, data: table.data.map((entry) => entry.id) };
  if (table.children.length > 0) listing.descendants = table.descendants.map((child) => child.id);
  if (table.data.length === 0 && table.partitioned) listing.partitioned = true;
  return listing;
}

/** Cheapest first: cached figures, then sizes, then rows within a budget of bytes. */
export async function measure(
  session: DumpSession,
  budget: number,
  report: Report,
  job: Job,
): Promise<{ uncountedBytes: number }> {
  const { archive } = session;
  const uncounted: Entry[] = [];
  for (const entry of archive.entries.filter(({ type }) => type === 'TABLE DATA')) {
    const count = await knownCount(archive, entry);
    if (count || archive.knownExtent(entry)) report(figuresOf(session, entry, count));
    if (count) session.noteDamage(count.error);
    else uncounted.push(entry);
  }
  // Even finding the tables would cost requests that nobody asked for.
  if (session.dump.transfer && budget !== Infinity)
    return { uncountedBytes: uncounted.length > 0 ? (session.dump.transfer.size ?? 0) : 0 };
  const sizes = await findSizes(
    session,
    uncounted,
    (entry, { length }) => report({ ...figuresOf(session, entry, undefined), storedBytes: length }),
    job,
  );
  const chosen = smallestWithin(sizes, budget);
  await countAll(session, chosen, report, job).finally(() => saveCounts(archive));
  return { uncountedBytes: totalOf(sizes) - totalOf(chosen) };
}

function figuresOf({ archive }: DumpSession, entry: Entry, count: RowCount | undefined): DataFigures {
  const storedBytes = archive.knownExtent(entry)?.length ?? count?.storedBytes;
  const method = archive.framed?.blockOf(entry).method;
  const foundBy = method === 'bisection' || method === 'search' ? method : undefined;
  return {
    entry: entry.id,
    storedBytes,
    foundBy,
    rows: count?.rows,
    failure: count?.error && toFailure(count.error),
  };
}

/** The small tables in file order and then the others, so that a compressed wrapper is read twice at most. */
function smallestWithin(sizes: Map<Entry, number>, budget: number): Map<Entry, number> {
  let spent = 0;
  const ascending = [...sizes].sort((a, b) => a[1] - b[1]);
  const affordable = new Map(ascending.filter(([, size]) => (spent += size) <= budget));
  const chosen = [...sizes].filter(([entry]) => affordable.has(entry));
  return new Map(chosen.sort((a, b) => Number(a[1] > SMALL_TABLE) - Number(b[1] > SMALL_TABLE)));
}

async function countAll(
  session: DumpSession,
  sizes: Map<Entry, number>,
  report: Report,
  job: Job,
): Promise<void> {
  const total = totalOf(sizes);
  let before = 0;
  for (const [entry, size] of sizes) {
    await yieldToForeground(job);
    const task = `Counting rows of ${entry.qualifiedName}`;
    const onProgress = ({ done }: { done: number }): void =>
      job.onProgress?.({ task, done: before + Math.min(done, size), total });
    onProgress({ done: 0 });
    const count = await countRows(session.archive, entry, { ...job, onProgress });
    report(figuresOf(session, entry, count));
    session.noteDamage(count.error);
    session.changed();
    before += size;
  }
}
