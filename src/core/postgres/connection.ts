import { fromUtf8 } from '../base/bytes.ts';
import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { Guard, PostgresBackend, Reply } from '../io/postgres-backend.ts';
import type { Row } from '../rows/row.ts';
import {
  bind,
  encode,
  EXECUTE,
  message,
  parse,
  query,
  readMessages,
  reportFields,
  rowValues,
  SYNC,
  type WireMessage,
} from './wire.ts';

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
    } = reportFields(report);
    // Class 53 is for memory and disk.
    super(sqlState.startsWith('53') ? 'limit' : 'query', text, {
      hint: [detail, hint].filter(Boolean).join(' ') || undefined,
    });
    this.sqlState = sqlState;
    this.position = position === undefined ? undefined : Number(position) - 1;
    this.context = context;
  }
}

export async function messagesOf(reply: Reply): Promise<WireMessage[]> {
  const batches: WireMessage[][] = [];
  for await (const messages of readMessages(reply.output)) batches.push(messages);
  return batches.flat();
}

export function errorAmong(messages: readonly WireMessage[]): PostgresError | undefined {
  const report = messages.find(({ type }) => type === 'E');
  return report && new PostgresError(report);
}

/** The rows of a reply as text, or else its error. */
export async function rowsAmong(reply: Reply): Promise<Row[]> {
  const messages = await messagesOf(reply);
  const error = errorAmong(messages);
  if (error) throw error;
  return messages
    .filter(({ type }) => type === 'D')
    .map((row) => rowValues(row).map((value) => value && fromUtf8(value)));
}

/** SQL on a backend, for results that fit in memory. Callers take turns. */
export class Connection {
  constructor(readonly backend: PostgresBackend) {}

  send(messages: readonly WireMessage[], job: Job, guard?: Guard): Promise<Reply> {
    return this.backend.exchange(encode(messages), job, guard);
  }

  /** Gives the rows of all its statements as text. With parameters, it must be one statement. */
  run(sql: string, job: Job, parameters?: readonly (string | null)[]): Promise<Row[]> {
    return this.rowsOf(parameters ? [parse(sql), bind(parameters), EXECUTE, SYNC] : [query(sql)], job);
  }

  /** Runs a `COPY … FROM STDIN` on whole rows of COPY text. */
  async copy(sql: string, rows: Uint8Array, job: Job): Promise<void> {
    await this.rowsOf([query(sql), message('d', rows), message('c')], job);
  }

  /** Inside a transaction: runs SQL, or undoes it and gives its error. */
  async attempt(sql: string, job: Job): Promise<PostgresError | undefined> {
    try {
      await this.rowsOf([query('SAVEPOINT attempt'), query(sql), query('RELEASE attempt')], job);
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
