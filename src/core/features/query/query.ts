import type { Archive } from '../../archive/archive.ts';
import type { Dump } from '../../archive/dump.ts';
import type { Engine, QueryChoice } from '../../base/engines.ts';
import { DumpError, type Notice } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { answer, failureBehind } from '../../postgres/answer.ts';
import { PostgresError } from '../../postgres/connection.ts';
import { databaseFor, embeddedDatabase } from '../../postgres/database.ts';
import { LoadError } from '../../postgres/loader.ts';
import { settingsOf } from '../../postgres/settings.ts';
import type { Answer, DuckDbQueries } from './duckdb-queries.ts';
import { compileExact } from './exact/compile.ts';
import { Relation, type RelationColumn } from './relation.ts';
import { SqlError } from './sql-error.ts';
import { StoredTable } from './stored-table.ts';
import { declaredColumns } from './table-store.ts';

/** Its rows are taken once, in one of two ways. */
export interface QueryResult {
  engine: Engine;
  columns: readonly Omit<RelationColumn, 'field'>[];
  notices: Notice[];
  /** As the bytes of raw batches. */
  batches(job: Job): ByteStream;
  /** In DuckDB, for a grid or for Parquet. The caller drops it. */
  relation(job: Job): Promise<Relation>;
}

/** Starts DuckDB, unless it runs already. */
export type DuckDbSupplier = () => Promise<DuckDbQueries>;

/** The classes of error that are about a query's words, and not about the rows. */
const REJECTS_THE_TEXT = /^(42|0A|22P02|22007|3[DF])/;

/** PostgreSQL has no answer, for a reason that need not hold for DuckDB. */
class Rejection extends Error {
  constructor(readonly reason: DumpError) {
    super(reason.message);
  }
}

/** Answers one query, with the engine that is asked for or else the quickest that gives a server's answer. */
export async function runQuery(
  dump: Pick<Dump, 'archive' | 'freshness'>,
  duckDb: DuckDbSupplier,
  sql: string,
  { engine = 'auto', timeZone }: QueryChoice,
  job: Job,
): Promise<QueryResult> {
  const { archive, freshness } = dump;
  if (engine === 'duckdb') return fromDuckDb(await (await duckDb()).query(sql, job, timeZone));
  await archive.load(job);
  let database: string | undefined;
  try {
    database = chosenDatabase(archive, sql);
    // DuckDB may give up after it has read the rows, and a pipe gives them only once.
    const isPipe = freshness !== undefined && freshness.version === undefined;
    const exact =
      engine === 'auto' && !isPipe && compileExact(sql, archive, settingsOf(archive, { database, timeZone }));
    const found = exact && (await (await duckDb().catch(unlessUnavailable))?.exact(exact, job));
    return found ? fromDuckDb(found) : await askPostgres(archive, duckDb, sql, { database, timeZone }, job);
  } catch (error) {
    if (isUnavailable(error))
      throw error.within({ hint: '--engine duckdb answers without it, in another dialect.' });
    if (!(error instanceof Rejection)) throw error;
    if (engine === 'postgres') throw error.reason;
    const settings = settingsOf(archive, { database, timeZone });
    return askDuckDbInstead(duckDb, sql, error.reason, settings.timeZone, job);
  }
}

function chosenDatabase(archive: Archive, sql: string): string | undefined {
  try {
    return databaseFor(archive, sql);
  } catch (error) {
    throw error instanceof DumpError ? new Rejection(error) : error;
  }
}

function isUnavailable(error: unknown): error is DumpError {
  return error instanceof DumpError && error.code === 'unavailable';
}

function unlessUnavailable(error: unknown): undefined {
  if (!isUnavailable(error)) throw error;
}

function fromDuckDb({ result, notices }: Answer): QueryResult {
  return {
    engine: 'duckdb',
    columns: result.columns,
    notices,
    batches: (job) => result.raw(job),
    relation: () => Promise.resolve(result),
  };
}

async function askPostgres(
  archive: Archive,
  duckDb: DuckDbSupplier,
  sql: string,
  choice: { database: string | undefined; timeZone: string | undefined },
  job: Job,
): Promise<QueryResult> {
  const server = await embeddedDatabase(archive, choice, job);
  const located = (error: unknown): unknown =>
    error instanceof PostgresError && error.code === 'query'
      ? SqlError.fromPostgres(error, sql, failureBehind(server, sql, error))
      : error;
  const { columns, batches, notices } = await server.exclusive(job, async () => {
    let isPlanned = false;
    try {
      const plan = await server.plan(sql, choice, job);
      isPlanned = true;
      return await answer(server, sql, plan, choice, job);
    } catch (error) {
      const isRejected =
        error instanceof LoadError ||
        (!isPlanned && error instanceof PostgresError && REJECTS_THE_TEXT.test(error.sqlState));
      throw isRejected ? new Rejection(located(error) as DumpError) : located(error);
    }
  });

  const declared = declaredColumns(archive, { database: choice.database, schema: '' }, columns);
  return {
    engine: 'postgres',
    columns: declared.map(({ name, type = '', base }) => ({ name, typeName: type, category: base.category })),
    notices,
    batches: () => batches,
    async relation(loadJob) {
      const { database } = await duckDb();
      const stored = await database.load(batches, declared.length, loadJob);
      return Relation.of(new StoredTable(database, 'result', declared, stored));
    },
  };
}

/** If DuckDB rejects the query too, it is PostgreSQL's complaint that counts. */
async function askDuckDbInstead(
  duckDb: DuckDbSupplier,
  sql: string,
  reason: DumpError,
  timeZone: string,
  job: Job,
): Promise<QueryResult> {
  try {
    const { result, notices } = await (await duckDb()).query(sql, job, timeZone);
    const why = [reason.message.replace(/\.$/, ''), reason.details.hint].filter(Boolean).join('. ');
    const message = `This answer is in DuckDB's dialect, and may not be a server's. PostgreSQL gives none: ${why}`;
    return fromDuckDb({ result, notices: [{ code: 'dialect', message }, ...notices] });
  } catch (error) {
    if (!(error instanceof DumpError) || !['query', 'unavailable', 'not-seekable'].includes(error.code))
      throw error;
    const suggestion = /^(Did you mean|Write one of:) [^]*/.exec(error.details.hint ?? '')?.[0];
    throw reason instanceof SqlError && !reason.details.hint
      ? new SqlError(reason.message, reason.span, suggestion)
      : reason;
  }
}
