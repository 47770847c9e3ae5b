import { DumpError, type Notice } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import type { Engine } from '../../core/base/engines.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import { DuckDbQueries } from '../../core/features/query/duckdb-queries.ts';
import { dropTable, type DuckDb } from '../../core/features/query/duckdb.ts';
import { orderingOf } from '../../core/features/query/ordering.ts';
import { runQuery } from '../../core/features/query/query.ts';
import { Relation, type Ordering } from '../../core/features/query/relation.ts';
import { databaseFor } from '../../core/postgres/database.ts';
import { duckDbOf } from '../../node/duckdb/database.ts';
import type { RowSetKinds, RowSetSpec } from '../../protocol/rows.ts';
import { sessionState, type DumpSession } from '../dump-session.ts';
import { LatestCache, type Lease } from './latest-cache.ts';

interface HeldRows {
  relation: Relation;
  notices: readonly Notice[];
  /** Of a query's result. */
  engine?: Engine;
  database?: string;
}

/** One for all features, so that they share one memory limit. */
export function databaseOf({ archive, options }: DumpSession): Promise<DuckDb> {
  return duckDbOf(archive, options);
}

async function queriesOf(session: DumpSession): Promise<DuckDbQueries> {
  const database = await databaseOf(session);
  return session.memo.get(DuckDbQueries, () => new DuckDbQueries(session.archive, database));
}

/** With its fields in one order, so that its text can be a key. */
export function querySet({ sql, run, engine, timeZone }: RowSetKinds['query']): RowSetSpec {
  return { kind: 'query', sql, run, engine, timeZone };
}

/** DuckDB's dialect can join the databases of a pg_dumpall file. Its result is then ordered as in the first. */
function databaseOfQuery({ archive }: DumpSession, sql: string): string | undefined {
  try {
    return databaseFor(archive, sql);
  } catch {
    return catalogOf(archive).tables[0]?.database;
  }
}

const cachesOf = sessionState(() => new Map<string, LatestCache<HeldRows>>());
/** Ranking is the slow part of a sort, and the other direction or a profile often follows. */
const orderingsOf = sessionState(
  () =>
    new LatestCache<{ database: DuckDb; ordering: Ordering }>(
      ({ database, ordering: { ranks } }) => ranks && dropTable(database, ranks),
    ),
);

/** The rows of a set in DuckDB, put there if they are not. */
async function leaseRelation(session: DumpSession, spec: RowSetSpec, job: Job): Promise<Lease<HeldRows>> {
  const queries = await queriesOf(session);
  const caches = cachesOf(session);
  const sort = spec.kind === 'sorted' ? `sorted ${spec.of.kind}` : spec.kind;
  const cache = caches.get(sort) ?? new LatestCache<HeldRows>(({ relation }) => relation.drop());
  caches.set(sort, cache);
  const key = JSON.stringify(spec.kind === 'query' ? querySet(spec) : spec);

  switch (spec.kind) {
    case 'query':
      return cache.borrow(key, job, async () => {
        const result = await runQuery(session.dump, () => queriesOf(session), spec.sql, spec, job);
        const { notices, engine } = result;
        return {
          relation: await result.relation(job),
          notices,
          engine,
          database: databaseOfQuery(session, spec.sql),
        };
      });
    case 'sorted':
      return cache.borrow(key, job, () =>
        withOrderedColumn(session, spec.of, spec.column, job, async (relation, ordering) => ({
          relation: await relation.sorted(ordering, spec.descending, job),
          notices: ordering.notices,
        })),
      );
    case 'table': {
      // A plain dump can have more partitions, or more rows of this table, further on.
      await session.archive.load(job);
      const rows = { table: session.table(spec.table), withChildren: spec.withChildren ?? false };
      const { where = [], timeZone } = spec;
      if (where.length > 0) {
        return cache.borrow(key, job, async () => ({
          relation: Relation.of(
            await queries.tables.read(rows, job, { where, timeZone, salvage: true }),
            true,
          ),
          notices: [],
        }));
      }
      const relation = Relation.of(await queries.tables.get(rows, job, { salvage: true }));
      return { relation, notices: [], release: () => undefined };
    }
    default:
      throw new DumpError('unsupported', 'These rows cannot be sorted, profiled or written as Parquet.');
  }
}

export async function withRelation<T>(
  session: DumpSession,
  spec: RowSetSpec,
  job: Job,
  use: (rows: HeldRows) => T | Promise<T>,
): Promise<T> {
  const lease = await leaseRelation(session, spec, job);
  try {
    return await use(lease);
  } finally {
    lease.release();
  }
}

/** The rows of a set, with PostgreSQL's order of one of their columns. */
export function withOrderedColumn<T>(
  session: DumpSession,
  spec: RowSetSpec,
  column: number,
  job: Job,
  use: (relation: Relation, ordering: Ordering) => Promise<T>,
): Promise<T> {
  return withRelation(session, spec, job, async ({ relation, database }) => {
    const table = spec.kind === 'table' ? session.table(spec.table) : undefined;
    const context = { archive: session.archive, table, database: table?.database ?? database };
    const lease = await orderingsOf(session).borrow(`${relation.stored.table} ${column}`, job, async () => ({
      database: relation.database,
      ordering: await orderingOf(relation, column, context, job),
    }));
    return use(relation, lease.ordering).finally(lease.release);
  });
}

export async function* streamRelation<T>(
  session: DumpSession,
  spec: RowSetSpec,
  job: Job,
  use: (relation: Relation) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const lease = await leaseRelation(session, spec, job);
  try {
    yield* use(lease.relation);
  } finally {
    lease.release();
  }
}
