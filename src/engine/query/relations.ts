import { DumpError, type Notice } from '../../core/base/errors.ts';
import { throwIfCancelled, unlessCancelled, type Job } from '../../core/base/job.ts';
import { Lock } from '../../core/base/lock.ts';
import { Relation } from '../../core/features/query/relation.ts';
import type { RowSetSpec } from '../../protocol/rows.ts';
import { tableOf } from '../rows/table-rows.ts';
import { sessionState } from '../session-state.ts';
import type { Session } from '../session.ts';
import { queriesOf } from './database.ts';

interface Loan {
  relation: Relation;
  notices: readonly Notice[];
  release(): void;
}

interface Held extends Omit<Loan, 'release'> {
  key: string;
  users: number;
}

/** Copies can be as large as their tables, so of each sort only the latest is kept, and those still in use. */
class Shelf {
  private readonly lock = new Lock();
  private latest: Held | undefined;

  borrow(key: string, job: Job, make: () => Promise<Omit<Loan, 'release'>>): Promise<Loan> {
    if (this.latest?.key === key) return Promise.resolve(this.lend(this.latest));
    const loan = this.lock.run(async () => {
      throwIfCancelled(job);
      if (this.latest?.key === key) return this.lend(this.latest);
      const made = await make();
      if (this.latest) leave(this.latest);
      return this.lend((this.latest = { ...made, key, users: 1 }));
    });
    return unlessCancelled(loan, job).catch((error: unknown) => {
      loan.then((unwanted) => unwanted.release()).catch(() => undefined);
      throw error;
    });
  }

  private lend(held: Held): Loan {
    held.users++;
    return { relation: held.relation, notices: held.notices, release: () => leave(held) };
  }
}

function leave(held: Held): void {
  if (--held.users === 0) void held.relation.drop();
}

const shelvesOf = sessionState(() => new Map<string, Shelf>());

/** The rows of a set in DuckDB, put there if they are not. */
async function borrowRelation(session: Session, spec: RowSetSpec, job: Job): Promise<Loan> {
  const queries = await queriesOf(session);
  const shelves = shelvesOf(session);
  const sort = spec.kind === 'sorted' ? `sorted ${spec.of.kind}` : spec.kind;
  const shelf = shelves.get(sort) ?? new Shelf();
  shelves.set(sort, shelf);
  const key = JSON.stringify(spec);

  switch (spec.kind) {
    case 'query':
      return shelf.borrow(key, job, async () => {
        const { result, notices } = await queries.query(spec.sql, job);
        return { relation: result, notices };
      });
    case 'sorted':
      return shelf.borrow(key, job, () =>
        withRelation(session, spec.of, job, async ({ relation }) => ({
          relation: await relation.sorted(spec.column, spec.descending, job),
          notices: [],
        })),
      );
    case 'table': {
      // A plain dump can have more partitions, or more rows of this table, further on.
      await session.archive.load(job);
      const rows = { table: tableOf(session, spec), withChildren: spec.withChildren ?? false };
      const { where = [] } = spec;
      if (where.length > 0) {
        return shelf.borrow(key, job, async () => ({
          relation: Relation.of(
            queries.database,
            await queries.tables.read(rows, job, { where, salvage: true }),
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
  use: (loan: Loan) => T | Promise<T>,
): Promise<T> {
  const loan = await borrowRelation(session, spec, job);
  try {
    return await use(loan);
  } finally {
    loan.release();
  }
}

export async function* streamRelation<T>(
  session: Session,
  spec: RowSetSpec,
  job: Job,
  use: (relation: Relation) => AsyncIterable<T>,
): AsyncGenerator<T> {
  const loan = await borrowRelation(session, spec, job);
  try {
    yield* use(loan.relation);
  } finally {
    loan.release();
  }
}
