import { withSignal, type Job } from '../../base/job.ts';
import { crc32 } from '../../codec/byte-sums.ts';
import type { Reply } from '../../io/postgres-backend.ts';
import { messagesOf } from '../../postgres/connection.ts';
import { escapeLiteral, setStatements } from '../../postgres/settings.ts';
import { closeStatement, readMessages, SYNC, type WireMessage } from '../../postgres/wire.ts';
import type { Row } from '../../rows/row.ts';
import { ClientError } from './replies.ts';
import type { SharedDatabase } from './shared-database.ts';
import type { Statement } from './statements.ts';

/** Messages that have changed the state of a transaction, and can do so again. */
export interface Step {
  messages: WireMessage[];
  /** The portal or cursor that it is about. The step is not needed once that is closed. */
  portal?: string;
  /** The prepared statements that it needs. */
  uses?: string[];
  /** Filled in as the client gets them. A cursor is in its place again only after the same rows. */
  rows?: { checksum?: number };
}

interface Prepared {
  statement: Statement;
  /** Makes it again, when it is next used. */
  message: WireMessage;
  /** Makes a copy of it that has no name. */
  copy: WireMessage;
}

/** After its first query, a transaction cannot be made writable again. */
const BEGIN = 'BEGIN READ ONLY; SELECT';

/** Those that a server tells its client of, whenever they change. */
const REPORTED = `application_name client_encoding DateStyle default_transaction_read_only in_hot_standby
  integer_datetimes IntervalStyle is_superuser search_path server_encoding server_version session_authorization
  standard_conforming_strings TimeZone`.split(/\s+/);

/** These go last, as the role that they give may not set the others. */
const IDENTITY = ['session_authorization', 'role'];

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, min: 60_000, h: 3_600_000, d: 86_400_000 };

export function rowsChecksum(messages: readonly WireMessage[], before: number): number {
  return messages.reduce((sum, { type, body }) => (type === 'D' ? crc32(body, sum) : sum), before);
}

function namesSql(names: Iterable<string>): string {
  return `pg_catalog.unnest(ARRAY[${[...names].map(escapeLiteral).join()}]::pg_catalog.text[]) name`;
}

/**
 * What one client has done to its session, kept outside the server. The server has a single session, which is wiped
 * for another client, for loading a table and by a cancel; this then builds the client's again. Whatever a client sends
 * runs in a read-only transaction that we have begun.
 */
export class VirtualSession {
  readonly prepared = new Map<string, Prepared>();
  /** The values of the reported settings, and `statement_timeout`. */
  current = new Map<string, string>();
  /** As of the end of the last transaction. */
  private settings: Map<string, string>;
  private readonly customSettings = new Set<string>();
  /** The steps of cursors that have outlived their transaction. */
  private held: Step[] = [];
  private journal: Step[] = [];
  private readonly parsed = new Set<string>();
  private hasBegun = false;

  constructor(
    private readonly shared: SharedDatabase,
    private readonly defaults: ReadonlyMap<string, string>,
  ) {
    this.settings = new Map(defaults);
    this.noteSettings([...defaults.keys()].filter((name) => name.includes('.')));
  }

  /** Sends messages, and again after loading whatever they turn out to read. The reply may hold an error. */
  async send(step: Step, job: Job): Promise<Reply> {
    for (;;) {
      await this.attach(job);
      const reply = await this.timed(job, (limited) => this.exchange(step, limited));
      // No statement should be able to end our transaction. If one does, the next must not run outside it.
      if (reply.idle) await this.shared.release();
      if (reply.touched.length === 0) return { ...reply, aborted: reply.aborted || reply.idle };
      reply.discard();
      await this.shared.load(reply.touched, job);
    }
  }

  /** Takes note of one that the server has just made. */
  prepare(name: string, prepared: Prepared): void {
    this.prepared.set(name, prepared);
    // Our own queries take the place of the one without a name.
    if (name !== '') this.parsed.add(name);
  }

  deallocate(name: string | undefined): void {
    for (const names of [this.prepared, this.parsed]) {
      if (name === undefined) names.clear();
      else names.delete(name);
    }
  }

  record(step: Step): void {
    this.journal.push(step);
  }

  /** Without a name, all of them. */
  closePortal(name: string | undefined): void {
    const stays = ({ portal }: Step): boolean =>
      portal === undefined || (name !== undefined && portal !== name);
    [this.held, this.journal] = [this.held.filter(stays), this.journal.filter(stays)];
  }

  noteSettings(names: readonly string[]): void {
    for (const name of names) this.customSettings.add(name);
  }

  async endTransaction(commits: boolean, job: Job): Promise<void> {
    const { journal } = this;
    if (journal.length === 0) {
      if (this.shared.isHeldBy(this) && this.hasBegun) await this.run('ROLLBACK', {});
      this.hasBegun = false;
      return;
    }
    try {
      if (commits) await this.commit(job);
      else if (this.shared.isHeldBy(this)) await this.run('ROLLBACK', {});
    } finally {
      const heldBefore = new Set(this.held.map(({ portal }) => portal));
      if (!commits) this.held.push(...journal.filter(({ portal }) => heldBefore.has(portal)));
      [this.journal, this.hasBegun] = [[], false];
    }
    if (!commits) await this.readSettings({});
  }

  /** As `DISCARD ALL` would. */
  async reset(job: Job): Promise<void> {
    await this.shared.release();
    this.deallocate(undefined);
    [this.settings, this.held, this.journal] = [new Map(this.defaults), [], []];
    await this.readSettings(job);
  }

  /** Updates `current`, and gives what the client has set. `RESET` leads to the server's defaults, so ours are put back. */
  async readSettings(job: Job): Promise<Map<string, string>> {
    await this.attach(job, false);
    const listed = (names: Iterable<string>): string =>
      `SELECT name, pg_catalog.current_setting(name, true) FROM ${namesSql(names)}`;
    const own = await this.run(
      `SELECT pg_catalog.lower(name), setting FROM pg_catalog.pg_settings WHERE source = 'session' AND name !~ '^transaction_';
        ${listed(this.customSettings)}; ${listed(IDENTITY)}`,
      job,
    );
    const set = new Map(own.flatMap(([name, value]) => (value === null ? [] : [[name!, value!] as const])));
    const isLost = (name: string): boolean => !set.has(name) || (name.includes('.') && set.get(name) === '');
    const lost = new Map([...this.defaults].filter(([name]) => isLost(name)));
    const current = await this.run(`${settingSql(lost)}; ${listed([...REPORTED, 'statement_timeout'])}`, job);
    this.current = new Map(current.filter((row) => row.length === 2) as [string, string][]);
    return new Map([...set, ...lost]);
  }

  private async commit(job: Job): Promise<void> {
    await this.attach(job);
    // A few statements, such as CLUSTER, write even in a read-only transaction.
    const [[written]] = (await this.run('SELECT pg_catalog.pg_current_xact_id_if_assigned()', job)) as [Row];
    await this.run(written === null ? 'COMMIT' : 'ROLLBACK', job);
    const steps = [...this.held, ...this.journal];
    [this.journal, this.hasBegun] = [[], false];
    const open = new Set((await this.run('SELECT name FROM pg_catalog.pg_cursors', {})).flat());
    this.held = steps.filter(({ portal }) => portal && open.has(portal));
    this.settings = await this.readSettings({});
  }

  /** Makes the server's session this client's, and inside a transaction unless none is wanted or under way. */
  private async attach(job: Job, begins = true): Promise<void> {
    if (!this.shared.isHeldBy(this)) {
      await this.shared.handOver(this, async () => {
        this.parsed.clear();
        this.hasBegun = false;
        await this.run(settingSql(this.settings), job);
        if (this.held.length > 0) {
          await this.replay(this.held, job);
          await this.run('COMMIT', job);
          this.hasBegun = false;
        }
        if (this.journal.length > 0) await this.replay(this.journal, job);
      });
    }
    if (begins) await this.begin(job);
  }

  private async begin(job: Job): Promise<void> {
    if (!this.hasBegun) await this.run(BEGIN, job);
    this.hasBegun = true;
  }

  private async replay(steps: readonly Step[], job: Job): Promise<void> {
    await this.begin(job);
    for (const step of steps) {
      const reply = await this.exchange(step, job);
      let checksum = 0;
      for await (const messages of readMessages(reply.output)) checksum = rowsChecksum(messages, checksum);
      if (!reply.aborted && checksum === (step.rows?.checksum ?? checksum)) continue;
      this.closePortal(undefined);
      throw new ClientError(
        '40001',
        'An open cursor was lost: its query gives other rows each time it runs.',
      );
    }
  }

  private async exchange({ messages, uses = [] }: Step, job: Job): Promise<Reply> {
    const { connection, loader } = this.shared.database;
    for (const name of uses) {
      const prepared = this.prepared.get(name);
      if (!prepared || this.parsed.has(name)) continue;
      const reply = await connection.send([closeStatement(name), prepared.message, SYNC], job);
      if (reply.aborted) return reply;
      await messagesOf(reply);
      this.prepare(name, prepared);
    }
    const ending = messages.at(-1)!.type === 'F' ? [] : [SYNC];
    return connection.send([...messages, ...ending], job, { files: loader.guardedFiles(), refuses: true });
  }

  /** The embedded server has no timers. */
  private async timed(job: Job, work: (job: Job) => Promise<Reply>): Promise<Reply> {
    const [, amount, unit] = /^(\d+)(\D*)$/.exec(this.current.get('statement_timeout') ?? '0')!;
    if (amount === '0') return work(job);
    const timeout = AbortSignal.timeout(Number(amount) * MILLISECONDS[unit!]!);
    return work(withSignal(job, timeout)).catch((error: unknown) => {
      throw timeout.aborted
        ? new ClientError('57014', 'canceling statement due to statement timeout')
        : error;
    });
  }

  private run(sql: string, job: Job): Promise<Row[]> {
    return this.shared.database.connection.run(sql, job);
  }
}

function settingSql(settings: ReadonlyMap<string, string>): string {
  const ordered = [...settings].sort(([a], [b]) => IDENTITY.indexOf(a) - IDENTITY.indexOf(b));
  return setStatements(ordered, 'session').join(';');
}
