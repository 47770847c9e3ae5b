import { DumpError, type Notice } from '../../core/base/errors.ts';
import { throwIfCancelled, unlessCancelled, type Job } from '../../core/base/job.ts';
import { Lock } from '../../core/base/lock.ts';
import type { Engine } from '../../core/base/engines.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import { withOrdering } from '../../core/features/query/ordering.ts';
import { runQuery } from '../../core/features/query/query.ts';
import { Relation, type Ordering } from '../../core/features/query/relation.ts';
import { databaseFor } from '../../core/postgres/database.ts';
import type { RowSetKinds, RowSetSpec } from '../../protocol/rows.ts';
import { tableOf } from '../rows/table-rows.ts';
import { sessionState } from '../session-state.ts';
import type { Session } from '../session.ts';
import { queriesOf } from './database.ts';

interface Lease {
  relation: Relation;
  notices: readonly Notice[];
  /** Of a query's result. */
  engine?: Engine;
  database?: string;
  release(): void;
}

interface CachedRelation extends Omit<Lease, 'release'> {
  key: string;
  users: number;
}

/** Copies can be as large as their tables, so of each sort only the latest is kept, and those still in use. */
class RelationCache {
  private readonly lock = new Lock();
  private latest: CachedRelation | undefined;

  borrow(key: string, job: Job, make: () => Promise<Omit<Lease, 'release'>>): Promise<Lease> {
    if (this.latest?.key === key) return Promise.resolve(this.lend(this.latest));
    const lease = this.lock.run(async () => {
      throwIfCancelled(job);
      if (this.latest?.key === key) return this.lend(this.latest);
      const made = await make();
      if (this.latest) leave(this.latest);
      return this.lend((this.latest = { ...made, key, users: 1 }));
    });
    return unlessCancelled(lease, job).catch((error: unknown) => {
      lease.then((unwanted) => unwanted.release()).catch(() => undefined);
      throw error;
    });
  }

  private lend(held: CachedRelation): Lease {
    held.users++;
    return { ...held, release: () => leave(held) };
  }
}

function leave(held: CachedRelation): void {
  if (--held.users === 0) void held.relation.drop();
}

/** With its fields in one order, so that its text can be a key. */
export function querySet({ sql, run, engine, timeZone }: RowSetKinds['query']): RowSetSpec {
  return { kind: 'query', sql, run, engine, timeZone };
}

/** DuckDB's dialect can join the databases of a pg_dumpall file. Its result is then ordered as in the first. */
function databaseOfQuery({ archive }: Session, sql: string): string | undefined {
  try {
    return databaseFor(archive, sql);
  } catch {
    return catalogOf(archive).tables[0]?.database;
  }
}

const cachesOf = sessionState(() => new Map<string, RelationCache>());

/** The rows of a set in DuckDB, put there if they are not. */
async function leaseRelation(session: Session, spec: RowSetSpec, job: Job): Promise<Lease> {
  const queries = await queriesOf(session);
  const caches = cachesOf(session);
  const sort = spec.kind === 'sorted' ? `sorted ${spec.of.kind}` : spec.kind;
  const cache = caches.get(sort) ?? new RelationCache();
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
      const rows = { table: tableOf(session, spec), withChildren: spec.withChildren ?? false };
      const { where = [], timeZone } = spec;
      if (where.length > 0) {
        return cache.borrow(key, job, async () => ({
          relation: Relation.of(
            queries.database,
            await queries.tables.read(rows, job, { where, timeZone, salvage: true }),
            true,
          ),
          notices: [],
        }));
      }
      const relation = Relation.of(queries.database, await queries.tables.get(rows, job, { salvage: true }));
      return { relation, notices: [], release: () => undefined };
    }
    default:
      throw new DumpError('unsupported', 'These rows cannot be sorted, profiled or written as Parquet.');
  }
}

export async function withRelation<T>(
  session: Session,
  spec: RowSetSpec,
  job: Job,
  use: (lease: Lease) => T | Promise<T>,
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
  session: Session,
  spec: RowSetSpec,
  column: number,
  job: Job,
  use: (relation: Relation, ordering: Ordering) => Promise<T>,
): Promise<T> {
  return withRelation(session, spec, job, ({ relation, database }) => {
    const table = spec.kind === 'table' ? tableOf(session, spec) : undefined;
    const context = { archive: session.archive, table, database: table?.database ?? database };
    return withOrdering(relation, column, context, job, (ordering) => use(relation, ordering));
  });
}

export async function* streamRelation<T>(
  session: Session,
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
