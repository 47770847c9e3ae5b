import { declaredOids } from '../../archive/declared-objects.ts';
import type { Dump } from '../../archive/dump.ts';
import { openSource, type DumpSource, type Host } from '../../archive/source.ts';
import { KiB, MiB } from '../../base/bytes.ts';
import { DumpError, isDamage } from '../../base/errors.ts';
import { formatBytes } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import type { Named } from '../../base/results.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import { listTables } from '../tables/tables.ts';

export interface TableRows extends Named {
  rows: number;
}

/** What an earlier dump held. A report of `verify` has this shape. */
export interface Baseline {
  verdict: string;
  /** Set where it was counted in a dump. */
  isDump?: true;
  tables: readonly TableRows[];
  largeObjects: readonly Omit<TableRows, 'schema' | 'name'>[];
}

const MAX_REPORT = 128 * MiB;

/** Reads a report of `verify --json`, or else counts the rows of a dump. Their content tells them apart. */
export async function readBaseline(source: DumpSource, host: Host, job: Job): Promise<Baseline> {
  const input = await host.open(source.location, {}, job);
  const { content } = input;
  if ('read' in content && (await isJson(content, job)))
    return readReport(content, job).finally(() => content.close());
  // A pipe cannot be opened twice.
  const dump = await openSource(source, { ...host, open: () => Promise.resolve(input) }, {}, job);
  return baselineOf(dump, job).finally(() => dump.close());
}

/** It reads no rows whose count is in the index cache. */
async function baselineOf({ archive }: Dump, job: Job): Promise<Baseline> {
  const tables = await listTables(archive, job, { withColumns: false });
  const largeObjects = [];
  let isDamaged = archive.problems.length > 0 || tables.some(({ error }) => error);
  for (const entry of archive.entries.filter(({ type }) => type === 'BLOBS')) {
    const group = { database: entry.database, rows: declaredOids(archive, entry).size };
    largeObjects.push(group);
    if (group.rows > 0) continue;
    try {
      const objects = archive.largeObjects(entry, job)[Symbol.asyncIterator]();
      while (!(await objects.next()).done) group.rows++;
    } catch (error) {
      if (!isDamage(error)) throw error;
      isDamaged = true;
    }
  }
  return {
    verdict: isDamaged ? 'damaged' : 'sound',
    isDump: true,
    tables: tables
      .filter(({ id }) => archive.entry(id)!.hasData)
      .map((table) => ({ ...table, rows: table.rows ?? table.readableRows! })),
    largeObjects,
  };
}

/** The mark and the zeros let a report in UTF-16 be named as one. */
async function isJson(content: ByteSource, { signal }: Job): Promise<boolean> {
  return /^[\s\0\ufffd]*[{[][\s\0]*["{]/.test(
    new TextDecoder().decode(await readAt(content, 0, KiB, signal)),
  );
}

async function readReport(content: ByteSource, { signal }: Job): Promise<Baseline> {
  const bytes = await readAt(content, 0, MAX_REPORT + 1, signal);
  if (bytes.length > MAX_REPORT)
    throw new DumpError('limit', `The report is larger than ${formatBytes(MAX_REPORT)}.`);
  let report: unknown;
  try {
    report = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    throw new DumpError('usage', 'The report is cut short, or is not JSON in UTF-8.');
  }
  return checkedReport(report);
}

export function checkedReport(report: unknown): Baseline {
  const { verdict, tables, largeObjects } = (report ?? {}) as Partial<Baseline>;
  if (verdict === 'unreadable')
    throw new DumpError('usage', 'The report is of a dump that could not be read, and has no row counts.');
  const isList = (list: unknown): list is TableRows[] =>
    Array.isArray(list) &&
    (list as (TableRows | null)[]).every(
      (item) => typeof item?.name === 'string' && Number.isSafeInteger(item.rows),
    );
  if (typeof verdict !== 'string' || !isList(tables) || !isList(largeObjects))
    throw new DumpError('usage', 'This is not a report of "dumpscope verify --json".');
  return { verdict, tables, largeObjects };
}
