import type { Archive } from '../../archive/archive.ts';
import type { DataTask } from '../../archive/data-tasks.ts';
import { declaredOids } from '../../archive/declared-objects.ts';
import type { Entry } from '../../archive/entry.ts';
import { UTF8 } from '../../base/encoding.ts';
import { DumpError, isDamage } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { DataCondition } from '../../base/results.ts';
import { drain } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Column } from '../../catalog/model.ts';
import { badRowsError, rowError, skipPolicy, withBadRow, type BadRows } from '../../rows/bad-rows.ts';
import { spoilsOneTable } from '../../rows/counts.ts';
import { RowScan } from '../../rows/scan.ts';
import { ValueCheck } from './value-check.ts';

export interface DataCheck extends DataCondition {
  /** The decoded size of a table's rows. */
  rawBytes?: number;
  /** Large objects that were found but cannot be read whole. */
  lostOids?: number[];
  /** The numbers of the rows that can be read, but hold a value that their column cannot. */
  wrongValues?: number[];
  /** How many rows were too large for their values to be checked. */
  oversized?: number;
  error?: DumpError;
}

/** Past this many bad rows, the table is reported as a whole. */
const MAX_WRONG_ROWS = 10_000;

/** Before version 1.12 the comments on large objects are a block of SQL. */
export const OBJECT_COMMENTS = 'BLOB COMMENTS';

export const CHECK_DATA: DataTask<undefined, DataCheck> = {
  name: 'verify',
  verb: 'Verifying',
  async run(archive, entry, _args, job) {
    const check: DataCheck = { status: 'whole', rows: 0, checksummed: false };
    try {
      if (entry.type === 'BLOBS') await checkObjects(archive, entry, check, job);
      else if (entry.type === OBJECT_COMMENTS) await checkStream(archive, entry, check, job);
      else await checkTable(archive, entry, check, job);
    } catch (error) {
      if (!isDamage(error)) throw error;
      check.error ??= error;
      // Elsewhere, what follows the end could be a damaged further part of the data.
      const isOneStream = archive.framed && entry.type !== 'BLOBS';
      if (error.details.afterEnd && isOneStream && check.checksummed) return check;
    }
    return { ...check, status: statusOf(check) };
  },
};

function statusOf({ error, rows }: DataCheck): DataCheck['status'] {
  if (!error) return 'whole';
  if (error.code === 'missing-data' && rows === 0) return 'missing';
  const isCut = error.code === 'truncated' || error.code === 'missing-data';
  return isCut && !error.details.badRows ? 'partial' : 'corrupt';
}

async function checkTable(archive: Archive, entry: Entry, check: DataCheck, job: Job): Promise<void> {
  try {
    await checkRows(archive, entry, check, job);
  } catch (error) {
    if (!spoilsOneTable(error)) throw error;
    const { message } = error;
    if (isDamage(error)) throw error;
    check.unchecked = message;
    await checkStream(archive, entry, check, job);
  }
}

/** Checks the framing and the checksum alone. */
async function checkStream(archive: Archive, entry: Entry, check: DataCheck, { signal }: Job): Promise<void> {
  const stream = await archive.data(entry, { signal });
  check.checksummed = stream.checksummed;
  await drain(stream.read({ signal }));
}

async function checkRows(archive: Archive, entry: Entry, check: DataCheck, job: Job): Promise<void> {
  const stream = await archive.data(entry, { signal: job.signal, onNotice: job.onNotice });
  if (entry.type !== 'TABLE DATA')
    throw new DumpError('corrupt', 'An entry of this type cannot hold data.', stream.place);
  check.checksummed = stream.checksummed;
  if (archive.hasToc && archive.knownExtent(entry)?.length === 0) {
    throw new DumpError('missing-data', 'The data file is empty.', stream.place);
  }
  const scan = new RowScan(archive, entry, {
    ...job,
    ahead: true,
    keepsNothing: true,
    skipsBadRows: true,
    isUsed: () => false,
  });
  const { assembler } = scan;
  const maySkip = skipPolicy(archive, entry, job);
  let values: ValueCheck | undefined;
  let wrongRows: BadRows | undefined;
  try {
    for await (const batch of scan.batches()) {
      values ??= valueCheckFor(archive, entry, batch.columns);
      const before = check.rows;
      let wrongHere = 0;
      for (const { row, problem } of values.wrongRows(batch)) {
        const number = batch.firstRow + (assembler.bad?.count ?? 0) + row + 1;
        const fault = { code: 'corrupt', problem, offset: batch.origin.start.offset } as const;
        check.rows = before + row - wrongHere++;
        if ((wrongRows?.count ?? 0) >= MAX_WRONG_ROWS || !(await maySkip(fault)))
          throw rowError(entry, number, fault).within(stream.place);
        wrongRows = withBadRow(wrongRows, number, fault, fault.offset);
        (check.wrongValues ??= []).push(number);
      }
      check.rows = before + batch.count - wrongHere;
    }
  } catch (error) {
    throw wrongRows && isDamage(error) ? badRowsError(entry, wrongRows, error) : error;
  } finally {
    check.rawBytes = scan.rawBytes;
    if (assembler.shortened > 0) check.oversized = assembler.shortened;
  }
  if (wrongRows) throw badRowsError(entry, wrongRows).within(stream.place);
}

function valueCheckFor(archive: Archive, entry: Entry, columns: readonly Column[]): ValueCheck {
  const catalog = catalogOf(archive);
  // A server reads many more spellings than it writes, and people and other tools use them.
  const byServer = archive.header.dumpVersion !== undefined && entry.byPgDump;
  const types = columns.map(({ type }) =>
    byServer && type ? catalog.baseType(type, catalog.tableOf(entry)!) : undefined,
  );
  return new ValueCheck(columns, types, entry.encoding === UTF8);
}

async function checkObjects(archive: Archive, entry: Entry, check: DataCheck, job: Job): Promise<void> {
  let done = 0;
  const declared = declaredOids(archive, entry);
  const tocIsWhole = declared.size > 0 && archive.problems.length === 0;
  const [whole, lost] = [new Set<number>(), new Set<number>()];
  check.checksummed = true;
  for await (const { oid, data } of archive.largeObjects(entry, { signal: job.signal })) {
    check.checksummed &&= data.checksummed;
    try {
      // If two objects share an OID, either may be the wrong one.
      if (whole.has(oid) || lost.has(oid)) throw new DumpError('corrupt', 'It is there twice.', data.place);
      if (tocIsWhole && !declared.has(oid))
        throw new DumpError('corrupt', 'The table of contents does not name it.', data.place);
      const short = data.whole();
      if (short) done += short.end.offset - short.start.offset;
      else {
        let reached: number | undefined;
        for await (const { start, end } of data.read({ signal: job.signal })) {
          done += end.offset - (reached ?? start.offset);
          reached = end.offset;
          job.onProgress?.({ task: 'Verifying large objects', done });
        }
      }
      whole.add(oid);
    } catch (error) {
      if (!isDamage(error)) throw error;
      whole.delete(oid);
      lost.add(oid);
      (check.lostOids ??= []).push(oid);
      check.error ??= new DumpError(error.code, `Large object ${oid}: ${error.message}`, error.details);
    }
    check.rows = whole.size;
  }
}
