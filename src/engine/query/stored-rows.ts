import type { DumpError, Notice } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import { exportParquet, writeParquet } from '../../core/features/export/parquet.ts';
import { writeResultRows } from '../../core/features/query/output.ts';
import type { Relation } from '../../core/features/query/relation.ts';
import type { Column, RowSetKinds, RowSetSpec, RowsExport } from '../../protocol/rows.ts';
import type { DumpSession } from '../dump-session.ts';
import type { OutputJob } from '../handler.ts';
import { reportLoss } from '../rows/export-range.ts';
import { columnKind, type RowSet } from '../rows/row-set.ts';
import { openTableRows } from '../rows/table-rows.ts';
import { databaseOf, querySet, streamRelation, withRelation } from './relations.ts';

type Shape = Pick<RowSet, 'columns' | 'formatting' | 'notices'>;

export function columnsOf({ columns }: Relation): Column[] {
  return columns.map(({ name, typeName, category }) => ({
    name,
    type: typeName,
    kind: columnKind(category),
  }));
}

export function openQueryRows(session: DumpSession, query: RowSetKinds['query'], job: Job): Promise<RowSet> {
  const spec = querySet(query);
  return withRelation(session, spec, job, ({ relation }) => {
    const shape = { columns: columnsOf(relation), formatting: { columns: relation.columns } };
    return storedRows(session, spec, shape, relation.stored.rows);
  });
}

/** Opening is quick. The rows are read and sorted by `count`, which shows progress and can be stopped. */
export async function openSortedRows(
  session: DumpSession,
  spec: RowSetKinds['sorted'],
  job: Job,
): Promise<RowSet> {
  const { of } = spec;
  const unsorted = await (of.kind === 'table'
    ? openTableRows(session, of, job)
    : openQueryRows(session, of, job));
  unsorted.close();
  return storedRows(session, { kind: 'sorted', ...spec }, unsorted, 0);
}

function storedRows(
  session: DumpSession,
  spec: RowSetSpec,
  { columns, formatting, notices = [] }: Shape,
  rows: number,
): RowSet {
  let damage: DumpError | undefined;
  let orderNotices: readonly Notice[] = [];
  const using = <T>(job: Job, use: (relation: Relation) => T | Promise<T>): Promise<T> =>
    withRelation(session, spec, job, (lease) => {
      ({ damage } = lease.relation.stored);
      if (spec.kind === 'sorted') orderNotices = lease.notices;
      return use(lease.relation);
    });
  return {
    columns,
    formatting,
    get notices() {
      return [...new Map([...notices, ...orderNotices].map((notice) => [notice.message, notice])).values()];
    },
    get damage() {
      return damage;
    },
    get rows() {
      return rows;
    },
    get pageable() {
      return rows;
    },
    count: (job) => using(job, ({ stored }) => void (rows = stored.rows)),
    page: async (start, count, job) =>
      count > 0 ? using(job, (relation) => relation.page(start, count, job)) : { rows: [], fields: [] },
    find: (request, job) => using(job, (relation) => relation.find(request, job)),
    export: (format, job) =>
      streamRelation(session, spec, job, (relation) =>
        writeResultRows(whole(relation, job).raw(job), format, job, formatting),
      ),
    close: () => undefined,
  };
}

function whole(relation: Relation, job: OutputJob): Relation {
  if (relation.stored.damage) reportLoss(relation.stored.damage, job);
  return relation;
}

/** A table goes straight from the dump, so that exporting many leaves none in the database, and damage can be salvaged. */
export async function* rowsAsParquet(
  session: DumpSession,
  { set, range }: RowsExport,
  job: OutputJob,
): ByteStream {
  if (set.kind !== 'table') {
    yield* streamRelation(session, set, job, (relation) =>
      writeParquet(whole(relation, job), { ...job, range }),
    );
    return;
  }
  const unsorted = await openTableRows(session, set, job);
  unsorted.close();
  const picked = range && {
    columns: range.columns.map((at) => unsorted.columns[at]!.name),
    offset: range.start,
    limit: range.end === undefined ? undefined : range.end - range.start,
  };
  const options = { ...set, salvage: job.salvage, ...picked };
  yield* exportParquet(await databaseOf(session), session.archive, session.table(set.table), options, job);
}
