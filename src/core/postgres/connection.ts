import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { quoteName } from '../base/quoting.ts';
import type { Guard, PostgresBackend, Reply } from '../io/postgres-backend.ts';
import type { RawBatch, Row } from '../rows/row.ts';
import type { WireMessage } from './wire.ts';
import * as wire from './wire.ts';

/** An error in the server's own words. */
export class PostgresError extends DumpError {
  readonly sqlState: string;
  /** Where in the statement, in characters from 0. */
  readonly position: number | undefined;
  /** What the server was doing, such as "COPY users, line 3". */
  readonly context: string | undefined;

  constructor(report: WireMessage) {
    const {
      C: sqlState = '',
      M: text = '',
      D: detail,
      H: hint,
      P: position,
      W: context,
    } = wire.reportFields(report);
    // Class 53 is for memory and disk.
    super(sqlState.startsWith('53') ? 'limit' : 'query', text, {
      hint: [detail, hint].filter(Boolean).join(' ') || undefined,
    });
    this.sqlState = sqlState;
    this.position = position === undefined ? undefined : Number(position) - 1;
    this.context = context;
  }
}

/** For a promise's `catch`: gives nothing for an error of the server's, and lets any other through. */
export function ignoreSqlError(error: unknown): undefined {
  if (!(error instanceof PostgresError)) throw error;
}

export async function messagesOf(reply: Reply): Promise<WireMessage[]> {
  const batches: WireMessage[][] = [];
  for await (const messages of wire.readMessages(reply.output)) batches.push(messages);
  return batches.flat();
}

export function errorAmong(messages: readonly WireMessage[]): PostgresError | undefined {
  const report = messages.find(({ type }) => type === 'E');
  return report && new PostgresError(report);
}

/** The messages of one type, for a reply that may be too long to hold. Its error is thrown. */
export async function* messagesOfType(wanted: string, reply: Reply): AsyncGenerator<WireMessage[]> {
  for await (const messages of wire.readMessages(reply.output)) {
    const error = errorAmong(messages);
    if (error) throw error;
    yield messages.filter(({ type }) => type === wanted);
  }
}

/** The rows of a reply as text, or else its error. */
export async function rowsAmong(reply: Reply): Promise<Row[]> {
  const batches: Row[][] = [];
  for await (const rows of messagesOfType('D', reply)) batches.push(rows.map(wire.rowText));
  return batches.flat();
}

/** SQL on a backend, for results that fit in memory. Callers take turns. */
export class Connection {
  constructor(readonly backend: PostgresBackend) {}

  send(messages: readonly WireMessage[], job: Job, guard?: Guard): Promise<Reply> {
    return this.backend.exchange(wire.encode(messages), job, guard);
  }

  /** Gives the rows of all its statements as text. With parameters, it must be one statement. */
  run(sql: string, job: Job, parameters?: readonly (string | null)[]): Promise<Row[]> {
    return this.rowsOf(
      parameters ? [wire.parse(sql), wire.bind(parameters), wire.EXECUTE, wire.SYNC] : [wire.query(sql)],
      job,
    );
  }

  /** Loads whole rows of COPY text into a table. */
  async copy(
    table: string,
    { columns, bytes }: Pick<RawBatch, 'columns' | 'bytes'>,
    job: Job,
    options = '',
  ): Promise<void> {
    const list = columns.length > 0 ? `(${columns.map(({ name }) => quoteName(name)).join()})` : '';
    const sql = `COPY ${table} ${list} FROM STDIN ${options}`;
    await this.rowsOf([wire.query(sql), wire.message('d', bytes), wire.message('c')], job);
  }

  /** Inside a transaction: runs SQL, or undoes it and gives its error. */
  async attempt(sql: string, job: Job): Promise<PostgresError | undefined> {
    try {
      await this.rowsOf(
        [wire.query('SAVEPOINT attempt'), wire.query(sql), wire.query('RELEASE attempt')],
        job,
      );
      return undefined;
    } catch (error) {
      if (!(error instanceof PostgresError)) throw error;
      await this.run('ROLLBACK TO attempt; RELEASE attempt', job);
      return error;
    }
  }

  /** Commits all that `work` does, or none of it. */
  async transaction<T>(job: Job, work: () => Promise<T>): Promise<T> {
    return this.rolledBack(job, async () => {
      const result = await work();
      // A stop here would leave the caller not knowing which it was.
      await this.run('COMMIT', {});
      return result;
    });
  }

  /** Runs `work` in a transaction that leaves nothing behind. */
  async rolledBack<T>(job: Job, work: () => Promise<T>): Promise<T> {
    const { restarts } = this.backend;
    try {
      await this.run('BEGIN', job);
      return await work();
    } finally {
      if (this.backend.restarts === restarts) await this.run('ROLLBACK', {});
    }
  }

  private async rowsOf(request: readonly WireMessage[], job: Job): Promise<Row[]> {
    return rowsAmong(await this.send(request, job));
  }
}
