import { fromUtf8, KiB, MiB } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { formatCount } from '../../base/format.ts';
import { throwIfCancelled, withSignal, type Job } from '../../base/job.ts';
import { quoteName } from '../../base/quoting.ts';
import { PostgresError, type Connection } from '../../postgres/connection.ts';
import { setStatements } from '../../postgres/settings.ts';
import {
  fieldDescriptions,
  message,
  query,
  readMessages,
  rowText,
  type WireMessage,
} from '../../postgres/wire.ts';
import type { Row } from '../../rows/row.ts';
import type { PsqlScript, PsqlStatement, PsqlStep } from './psql.ts';

/** How long one exchange may take, and how much longer for each MiB that it sends. */
const STEP_MS = 10_000;
const STEP_MS_PER_MIB = 5000;
/** PostGIS alone has some thousands of objects. */
const EXTENSION_MS = 60_000;
const MAX_BATCH = { statements: 200, length: 256 * KiB };
const MAX_RESULT_ROWS = 100_000;

/** The embedded server has one database, in UTF-8, and no conversions. */
const SKIPPED =
  /^(?:(?:create|drop|alter|comment\s+on|(?:grant|revoke)\s[^;]*\son)\s+database\s|set\s+(?:session\s+|local\s+)?(?:client_encoding|names)\b|select\s+(?:pg_catalog\.)?set_config\s*\(\s*'client_encoding')/i;
const CONTROLS_TRANSACTION =
  /^(?:begin|start|commit|end|abort|rollback|savepoint|release|set\s+transaction)\b/i;
/** A bad value, a broken constraint, a script's own exception, a failed transaction, or an object that exists. */
const REFUSAL = /^(?!22P04)(?:2|44|P0|42P0[67]|42710|42723|42701)/;
/** An unknown table or column, or a value of the wrong type: an earlier failure may be the cause. */
const MISMATCH = /^(?:42P01|42703|42804)$/;
const IN_FAILED_TRANSACTION = '25P02';
/** Scripts take these extensions for granted, by the names that they use of them. */
const IMPLIED_EXTENSIONS: [extension: string, names: RegExp][] = [
  ['postgis', /\b(?:geometry\b|geography\b|(?:add|drop)geometry|st_\w+\()/i],
  ['uuid-ossp', /\buuid_generate_v\w+/i],
  ['pgcrypto', /\b(?:crypt|gen_salt|digest|gen_random_bytes)\(/i],
  ['citext', /\bcitext\b/i],
  ['hstore', /\bhstore\b/i],
  ['ltree', /\bltree\b/i],
  ['vector', /\bvector\b/i],
];

/** The extensions that a script may ask for. */
export function extensionsIn(text: string): string[] {
  const created = text.matchAll(/\bcreate\s+extension\s+(?:if\s+not\s+exists\s+)?"?([\w-]+)/gi);
  const implied = IMPLIED_EXTENSIONS.flatMap(([extension, names]) => (names.test(text) ? extension : []));
  return [...new Set([...Array.from(created, ([, name]) => name!.toLowerCase()), ...implied])];
}

export interface Failure {
  line: number;
  sql: string;
  /** Absent for a statement that was only lost with its transaction. */
  message?: string;
  /** Whether any server would fail so. Otherwise this one may only lack an extension, or a fork's syntax. */
  isRefusal: boolean;
}

interface Outcome {
  error?: PostgresError;
  /** Of the session afterwards: idle, in a transaction, or in a failed one. */
  status: string;
  names: string[];
  rows: Row[];
}

/** Runs statements in one database as `psql -f` does, going on after errors. */
export class ScriptRunner {
  readonly failures: Failure[] = [];
  readonly executed: PsqlStatement[] = [];
  /** The schemas and extensions that the script needed, but did not create. */
  readonly assumed: string[] = [];
  private status = 'I';
  private batch: PsqlStatement[] = [];
  private batchLength = 0;
  /** How many statements to send at once. It starts again from one after an error, as errors come in runs. */
  private stride = 1;
  /** Whether a statement has failed that another server might have run. */
  private hasDiverged = false;
  /** Where in `executed` the open transaction starts. */
  private transactionStart = 0;

  constructor(
    private readonly connection: Connection,
    private readonly script: PsqlScript,
    private readonly job: Job,
  ) {}

  async take(step: Exclude<PsqlStep, { kind: 'connect' }>): Promise<void> {
    if (step.kind === 'unsupported') return this.fail({ ...step, isRefusal: false });
    if (SKIPPED.test(step.sql)) return;
    // Only these are many, and nothing after one depends on its outcome.
    const joinsBatch = /^(?:insert|update)\b/i.test(step.sql) && !step.then;
    if (!joinsBatch) await this.flush();
    this.batch.push(step);
    this.batchLength += step.sql.length;
    if (!joinsBatch || this.batch.length >= MAX_BATCH.statements || this.batchLength >= MAX_BATCH.length)
      await this.flush();
  }

  /** Ends the session, and starts another with these settings. */
  async reconnect(parameters: Record<string, string>): Promise<void> {
    await this.flush();
    if (this.status !== 'I') {
      const { line } = this.executed[this.transactionStart] ?? { line: 1 };
      await this.run([{ kind: 'statement', line, sql: 'ROLLBACK' }], true);
      this.failures.push({ line, sql: '', message: 'the transaction is never committed', isRefusal: true });
    }
    const settings = setStatements(Object.entries(parameters), 'session');
    await this.send(['DISCARD ALL', ...settings].map(query), 0);
  }

  private async flush(): Promise<void> {
    const { batch, failures } = this;
    [this.batch, this.batchLength] = [[], 0];
    for (let done = 0; done < batch.length;) {
      const failed = failures.length;
      done += await this.run(batch.slice(done, done + this.stride));
      const goesWell = batch.length > 1 && (failures.length === failed || this.status !== 'T');
      this.stride = goesWell ? Math.min(this.stride * 2, MAX_BATCH.statements) : 1;
    }
  }

  private fail(failure: Failure): void {
    this.failures.push(failure);
    this.hasDiverged ||= !failure.isRefusal && !/^drop\b/i.test(failure.sql);
  }

  /** Gives how many of the statements are done with. */
  private async run(statements: readonly PsqlStatement[], undoes = false): Promise<number> {
    const [first] = statements as [PsqlStatement];
    // In a transaction, what only this server lacks should cost no more than its own statement.
    const isGuarded = this.status === 'T' && !CONTROLS_TRANSACTION.test(first.sql);
    const request = statements.flatMap(({ sql, rows }, at) => [
      ...(isGuarded ? [query(`${at > 0 ? 'RELEASE dumpscope; ' : ''}SAVEPOINT dumpscope`)] : []),
      query(sql),
      ...(rows ? [message('d', rows), message('c')] : []),
    ]);
    if (isGuarded) request.push(query('RELEASE dumpscope'));
    const limit = /^create\s+extension\b/i.test(first.sql) ? EXTENSION_MS : STEP_MS;
    const all = await this.send(request, first.line, { limit, keepsRows: first.then !== undefined });
    const outcomes = isGuarded ? all.filter((_, at) => at % 2 === 1) : all;

    for (const [at, statement] of statements.entries()) {
      const { error, status } = outcomes[at]!;
      if (this.status === 'I') this.transactionStart = this.executed.length;
      const isLost = status === 'I' && (this.status === 'E' || (this.status === 'T' && (undoes || !!error)));
      if (isLost) this.loseTransaction();
      this.status = status;
      if (!error) {
        this.executed.push(statement);
        if (statement.then) await this.useResult(statement, outcomes[at]!);
        continue;
      }
      const { line, sql } = statement;
      const isRefusal =
        REFUSAL.test(error.sqlState) ||
        (MISMATCH.test(error.sqlState) && !this.hasDiverged && !/^drop\b/i.test(sql));
      if (isGuarded && !isRefusal) {
        await this.send([query('ROLLBACK TO dumpscope; RELEASE dumpscope')], line);
        this.status = 'T';
      }
      // The rest of a batch has run already, unless the error has failed its transaction.
      const isLast = isGuarded || at === statements.length - 1;
      if (isLast && !isRefusal && (await this.supply(statement, error))) return at;
      const reason = error.sqlState === IN_FAILED_TRANSACTION ? undefined : error.message;
      this.fail({ line, sql, message: reason, isRefusal });
      if (isGuarded) return at + 1;
    }
    return statements.length;
  }

  private loseTransaction(): void {
    for (const { line, sql } of this.executed.splice(this.transactionStart))
      this.failures.push({ line, sql, isRefusal: true });
  }

  /** Makes the role, schema or extension that a statement turns out to take for granted. */
  private async supply({ sql, line }: PsqlStatement, { message: text }: PostgresError): Promise<boolean> {
    const [, kind, name = ''] = /^(role|schema|type|function) "?(.*?)"? does not exist$/.exec(text) ?? [];
    if (!kind || /^drop\b/i.test(sql) || this.status === 'E') return false;
    const isOwn = kind === 'role' || kind === 'schema';
    const extension = isOwn
      ? undefined
      : IMPLIED_EXTENSIONS.find(([, names]) => names.test(name.replace(/\(.*/, '(')))?.[0];
    if (!isOwn && !extension) return false;
    const create = extension
      ? `CREATE EXTENSION ${quoteName(extension)} SCHEMA public`
      : `CREATE ${kind} ${quoteName(name)}`;
    const attempt = this.status === 'T' ? `SAVEPOINT dumpscope; ${create}; RELEASE dumpscope` : create;
    const [{ error }] = (await this.send([query(attempt)], line, { limit: EXTENSION_MS })) as [Outcome];
    if (error && this.status === 'T')
      await this.send([query('ROLLBACK TO dumpscope; RELEASE dumpscope')], line);
    if (!error && kind !== 'role')
      this.assumed.push(extension ? `the extension ${extension}` : `the schema ${name}`);
    return !error;
  }

  private async useResult({ line, then }: PsqlStatement, { names, rows }: Outcome): Promise<void> {
    if (then!.command === 'gset') {
      if (rows.length === 1)
        names.forEach((name, at) => this.script.setVariable(then!.prefix + name, rows[0]![at]!));
      return;
    }
    for (const sql of rows.flat())
      if (sql !== null) await this.take({ kind: 'statement', line, sql: sql.trim() });
    await this.flush();
  }

  /** Gives the outcome of each query of the request. */
  private async send(
    request: readonly WireMessage[],
    line: number,
    { limit = STEP_MS, keepsRows = false } = {},
  ): Promise<Outcome[]> {
    const length = request.reduce((sum, { body }) => sum + body.length, 0);
    const ms = limit + (STEP_MS_PER_MIB * length) / MiB;
    const what = `The statement at or after line ${formatCount(line)}`;
    const reply = await within(ms, what, this.job, (job) => this.connection.send(request, job));
    const outcomes: Outcome[] = [];
    let outcome: Outcome = { status: '', names: [], rows: [] };
    for await (const messages of readMessages(reply.output)) {
      for (const part of messages) {
        if (part.type === 'E') outcome.error ??= new PostgresError(part);
        else if (part.type === 'Z') {
          outcomes.push({ ...outcome, status: fromUtf8(part.body) });
          outcome = { status: '', names: [], rows: [] };
        } else if (!keepsRows || outcome.rows.length >= MAX_RESULT_ROWS) continue;
        else if (part.type === 'T') outcome.names = fieldDescriptions(part).map(({ name }) => name);
        else if (part.type === 'D') outcome.rows.push(rowText(part));
      }
    }
    return outcomes;
  }
}

/** Stops work that takes too long, since a script can loop for ever. */
export async function within<T>(
  ms: number,
  what: string,
  job: Job,
  work: (job: Job) => Promise<T>,
): Promise<T> {
  const timeout = AbortSignal.timeout(Math.ceil(ms));
  try {
    return await work(withSignal(job, timeout));
  } catch (error) {
    throwIfCancelled(job);
    if (!timeout.aborted) throw error;
    throw new DumpError('limit', `${what} took more than ${Math.round(ms / 1000)} s, and was stopped.`);
  }
}
