import type { Archive } from '../../archive/archive.ts';
import type { DataTask } from '../../archive/data-tasks.ts';
import { declaredOids } from '../../archive/declared-objects.ts';
import type { Entry } from '../../archive/entry.ts';
import { PlainEntry } from '../../archive/plain/plain-entry.ts';
import { UTF8 } from '../../base/encoding.ts';
import { DumpError, isDamage } from '../../base/errors.ts';
import { formatCount } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Column } from '../../catalog/model.ts';
import { spoilsOneTable } from '../../rows/counts.ts';
import { RowScan } from '../../rows/scan.ts';
import { ValueCheck } from './value-check.ts';

/** `partial`: the rows counted are good, and the rest are gone. `corrupt`: even those may be wrong. */
export type Status = 'whole' | 'partial' | 'corrupt' | 'missing';

export interface DataCheck {
  status: Status;
  /** Rows before any damage; for large objects, the whole ones. */
  rows: number;
  /** Whether the data has a checksum of its own. */
  checksummed: boolean;
  /** Large objects that were found but cannot be read whole. */
  lostOids?: number[];
  /** Why the rows from here on were not looked at, such as values that only a server can work out. */
  unchecked?: string;
  error?: DumpError;
}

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
      const isOneStream = archive.header.format === 'custom' && entry.type !== 'BLOBS';
      if (error.details.afterEnd && isOneStream && check.checksummed) return check;
    }
    return { ...check, status: statusOf(check) };
  },
};

function statusOf({ error, rows }: DataCheck): Status {
  if (!error) return 'whole';
  if (error.code === 'missing-data' && rows === 0) return 'missing';
  return error.code === 'truncated' || error.code === 'missing-data' ? 'partial' : 'corrupt';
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
  for await (const piece of stream.read({ signal })) void piece;
}

async function checkRows(archive: Archive, entry: Entry, check: DataCheck, job: Job): Promise<void> {
  const stream = await archive.data(entry, { signal: job.signal });
  if (entry.type !== 'TABLE DATA')
    throw new DumpError('corrupt', 'An entry of this type cannot hold data.', stream.place);
  check.checksummed = stream.checksummed;
  if (archive.header.format !== 'plain' && archive.knownExtent(entry)?.length === 0) {
    throw new DumpError('missing-data', 'The data file is empty.', stream.place);
  }
  let values: ValueCheck | undefined;
  for await (const batch of new RowScan(archive, entry, {
    ...job,
    ahead: true,
    keepsNothing: true,
  }).batches()) {
    const wrong = (values ??= valueCheckFor(archive, entry, batch.columns)).firstWrong(batch);
    check.rows += wrong?.row ?? batch.count;
    if (wrong) {
      const message = `Row ${formatCount(check.rows + 1)} of ${entry.qualifiedName} ${wrong.problem}.`;
      throw new DumpError('corrupt', message, { ...stream.place, offset: batch.origin.start.offset });
    }
  }
}

function valueCheckFor(archive: Archive, entry: Entry, columns: readonly Column[]): ValueCheck {
  const catalog = catalogOf(archive);
  // A server reads many more spellings than it writes, and people and other tools use them.
  const byServer =
    archive.header.dumpVersion !== undefined && (!(entry instanceof PlainEntry) || entry.headed);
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
      // With two under one OID, there is no telling which is the true one.
      if (whole.has(oid) || lost.has(oid)) throw new DumpError('corrupt', 'It is there twice.', data.place);
      if (tocIsWhole && !declared.has(oid))
        throw new DumpError('corrupt', 'The table of contents does not name it.', data.place);
      let reached: number | undefined;
      for await (const { start, end } of data.read({ signal: job.signal })) {
        done += end.offset - (reached ?? start.offset);
        reached = end.offset;
        job.onProgress?.({ task: 'Verifying large objects', done });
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
