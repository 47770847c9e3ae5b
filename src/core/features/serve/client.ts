import { fromUtf8 } from '../../base/bytes.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { BodyReader, message, type WireMessage } from '../../postgres/wire.ts';
import { wordsIn } from '../../sql/names.ts';
import { ClientError, type TransactionStatus } from './replies.ts';
import type { SharedDatabase } from './shared-database.ts';
import { splitStatements, type Statement } from './statements.ts';
import { rowsChecksum, VirtualSession, type Step } from './virtual-session.ts';
import * as wire from '../../postgres/wire.ts';
import * as replies from './replies.ts';

interface Portal {
  name: string;
  statement: Statement;
  /** Makes it again, whatever has become of its prepared statement. */
  messages: WireMessage[];
}

/** The server has sent an error, which is on its way to the client. */
class Reported extends Error {}

const NO_STATEMENT: Statement = { sql: '', offset: 0, effect: 'query' };
/** What only the extended protocol says: parsed, bound, closed, no data. */
const ACKNOWLEDGEMENTS = '123n';

/** One connection, after it has logged in: takes the client's messages, and gives those of a server. */
export class Client {
  private readonly session: VirtualSession;
  private readonly portals = new Map<string, Portal>();
  private readonly reported = new Map<string, string>();
  private status: TransactionStatus = 'I';
  /** After an error, the extended protocol drops all up to the next Sync. */
  private isSkipping = false;
  private readonly output: (ByteStream | Uint8Array[])[] = [];

  constructor(
    private readonly shared: SharedDatabase,
    settings: ReadonlyMap<string, string>,
  ) {
    this.session = new VirtualSession(shared, settings);
  }

  /** Applies the settings that the client has asked for, and gives the messages that report them. */
  async start(job: Job): Promise<WireMessage[]> {
    await this.shared.database.exclusive(job, () => this.session.readSettings(job));
    return this.changedSettings();
  }

  /** The server is free for other clients before the first byte is given, so a slow reader holds up nobody. */
  async *receive(messages: readonly WireMessage[], job: Job): ByteStream {
    await this.shared.database.exclusive({}, async () => {
      for (const one of messages) await this.handle(one, job);
    });
    for (const part of this.output.splice(0)) yield* part;
  }

  private async handle(received: WireMessage, job: Job): Promise<void> {
    const endsExchange = 'QSF'.includes(received.type);
    if (this.isSkipping && received.type !== 'S') return;
    try {
      await this.dispatch(received, job);
      if (endsExchange && this.status === 'I') await this.endTransaction(true, job);
    } catch (error) {
      if (!(error instanceof Reported)) this.say(replies.errorResponse(error));
      if (this.status === 'I') await this.endTransaction(false, job);
      else this.status = 'E';
      this.isSkipping = true;
    }
    if (!endsExchange) return;
    this.isSkipping = false;
    this.say(...this.changedSettings(), replies.readyForQuery(this.status));
  }

  private async dispatch(received: WireMessage, job: Job): Promise<void> {
    const reader = new BodyReader(received.body);
    switch (received.type) {
      case 'Q':
        return this.simpleQuery(reader.string(), job);
      case 'P':
        return this.parse(received, reader, job);
      case 'B':
        return this.bind(received, reader, job);
      case 'D': {
        const [kind, name] = [reader.char(), reader.string()];
        return this.forward({ messages: [received], uses: kind === 'S' ? [name] : [] }, job);
      }
      case 'E':
        return this.execute(received, reader.string(), reader.int32(), job);
      case 'C':
        return this.close(received, reader.char(), reader.string(), job);
      case 'F': {
        // A call of the functions for large objects, whose descriptors last until the transaction ends.
        this.refuseIfAborted(NO_STATEMENT);
        const step = { messages: [received] };
        await this.forward(step, job);
        return this.session.record(step);
      }
      default:
        // Sync, Flush, and the rows for a COPY that was refused.
        if (!'SHdcf'.includes(received.type)) throw new ClientError('08P01', 'invalid frontend message type');
    }
  }

  private split(text: string): Statement[] {
    return splitStatements(text, this.session.current.get('standard_conforming_strings') !== 'off');
  }

  private async simpleQuery(text: string, job: Job): Promise<void> {
    const statements = this.split(text);
    if (statements.length === 0) this.say(message('I'));
    for (const statement of statements) {
      this.refuseIfAborted(statement);
      await this.shared.define(statement.sql, job);
      this.session.closePortal('');
      const portal = { name: '', statement, messages: [wire.parse(statement.sql), wire.bind()] };
      const messages = [...portal.messages, wire.DESCRIBE_PORTAL, wire.EXECUTE];
      await this.run(portal, messages, ACKNOWLEDGEMENTS, job);
    }
  }

  private async parse(received: WireMessage, reader: BodyReader, job: Job): Promise<void> {
    const name = reader.string();
    const copy = message('P', '', received.body.subarray(reader.at));
    const text = reader.string();
    const statement = { ...(this.split(text)[0] ?? NO_STATEMENT), sql: text, offset: 0 };
    this.refuseIfAborted(statement);
    await this.shared.define(text, job);
    await this.forward({ messages: [received], uses: name === '' ? [] : [name] }, job);
    this.session.prepare(name, { statement, copy, message: received });
  }

  private async bind(received: WireMessage, reader: BodyReader, job: Job): Promise<void> {
    const [name, source] = [reader.string(), reader.string()];
    const prepared = this.session.prepared.get(source);
    if (!prepared) throw new ClientError('26000', `prepared statement "${source}" does not exist`);
    const { statement, copy } = prepared;
    this.refuseIfAborted(statement);
    const parameters = received.body.subarray(reader.at);
    // A parameter can name a table, or a setting.
    const values = fromUtf8(parameters).replace(/\p{C}/gu, ' ');
    if (/\bregclass\b/i.test(statement.sql)) await this.shared.define(values, job);
    if (/\bset_config\b/i.test(statement.sql)) this.session.noteSettings(this.shared.settingsIn(values));

    if (name === '') this.session.closePortal(name);
    await this.forward({ messages: [received], uses: [source, ...this.preparedIn(statement)] }, job);
    const messages = [copy, message('B', name, '', parameters)];
    this.portals.set(name, { name, statement, messages });
    this.session.record({ messages, portal: name, uses: this.preparedIn(statement) });
  }

  private async execute(received: WireMessage, name: string, maxRows: number, job: Job): Promise<void> {
    const portal = this.portals.get(name);
    this.refuseIfAborted(portal?.statement ?? NO_STATEMENT);
    if (portal && (maxRows <= 0 || this.changesState(portal.statement)))
      return this.run(portal, [received], '', job);
    const step = { messages: [received], portal: name, rows: {} };
    await this.forward(step, job);
    this.session.record(step);
    if (portal) this.sayNotices(portal.statement);
  }

  private async close(received: WireMessage, kind: string, name: string, job: Job): Promise<void> {
    await this.forward({ messages: [received] }, job);
    if (kind === 'S') this.session.deallocate(name);
    else {
      this.portals.delete(name);
      this.session.closePortal(name);
    }
  }

  /** Runs a statement to its end, and keeps track of what it does to the session. */
  private async run(portal: Portal, messages: WireMessage[], hidden: string, job: Job): Promise<void> {
    const { session } = this;
    const { statement, name } = portal;
    const { effect, target, sql } = statement;
    const tag = await this.control(statement, job);
    if (tag) return this.say(message('C', tag));

    const uses = this.preparedIn(statement);
    const rows = effect === 'fetch' ? {} : undefined;
    await this.forward({ messages, uses, rows }, job, hidden, statement.offset);
    session.closePortal(name);
    this.sayNotices(statement);

    const repeat = { messages: [...portal.messages, wire.execute(name), wire.closePortal(name)], uses, rows };
    if (effect === 'prepare') {
      const query: Statement = { ...statement, effect: 'query' };
      session.prepare(target!, { statement: query, copy: wire.parse(''), message: wire.query(sql) });
    } else if (effect === 'deallocate') session.deallocate(target);
    else if (effect === 'close') session.closePortal(target);
    else if (effect === 'declare' || effect === 'fetch') session.record({ ...repeat, portal: target });
    else if (this.changesState(statement)) {
      session.record(repeat);
      session.noteSettings(this.shared.settingsIn(sql));
      if (effect === 'rollback to') this.status = 'T';
      if (effect === 'set' || effect === 'rollback to') await session.readSettings(job);
    }
  }

  /** Statements about transactions never reach the server, whose transaction is ours. Gives their tag. */
  private async control({ effect, sql }: Statement, job: Job): Promise<string | undefined> {
    const { status } = this;
    if (effect === 'begin') {
      this.status = 'T';
      return /^\W*start/i.test(sql) ? 'START TRANSACTION' : 'BEGIN';
    }
    if (effect === 'commit' || effect === 'rollback') {
      const commits = effect === 'commit' && status !== 'E';
      this.status = 'I';
      await this.endTransaction(commits, job);
      if (/\band\s+chain\b/i.test(sql)) this.status = 'T';
      return commits ? 'COMMIT' : 'ROLLBACK';
    }
    if (effect === 'discard all') {
      if (status !== 'I') throw new ClientError('25001', 'DISCARD ALL cannot run inside a transaction block');
      this.portals.clear();
      await this.session.reset(job);
      return 'DISCARD ALL';
    }
    // Nothing changes in a dump, so every level of isolation holds.
    return effect === 'set transaction' ? 'SET' : undefined;
  }

  private async endTransaction(commits: boolean, job: Job): Promise<void> {
    this.portals.clear();
    this.session.closePortal('');
    await this.session.endTransaction(commits, job);
  }

  private changesState({ effect, sql, target }: Statement): boolean {
    if (effect === 'execute')
      return this.shared.maySetState(this.session.prepared.get(target!)?.statement.sql ?? '');
    return effect !== 'query' || this.shared.maySetState(sql);
  }

  /** The prepared statements that SQL may name. */
  private preparedIn({ sql, effect }: Statement): string[] {
    if (effect !== 'prepare' && !/\b(execute|deallocate|pg_prepared_statements)\b/i.test(sql)) return [];
    const names = wordsIn(sql);
    return [...this.session.prepared.keys()].filter(
      (name) => name && (names.has(name) || names.has('pg_prepared_statements')),
    );
  }

  private refuseIfAborted({ effect }: Statement): void {
    if (this.status !== 'E' || /^(commit|rollback)/.test(effect)) return;
    throw new ClientError(
      '25P02',
      'current transaction is aborted, commands ignored until end of transaction block',
    );
  }

  /** Passes the server's reply on, but for its settings and its status, which are not this client's. */
  private async forward(step: Step, job: Job, hidden = '', offset = 0): Promise<void> {
    const reply = await this.session.send(step, job);
    async function* passed(): ByteStream {
      let checksum = 0;
      for await (const messages of wire.readMessages(reply.output)) {
        if (step.rows) checksum = rowsChecksum(messages, checksum);
        const shown = messages.filter(({ type }) => !`SZ${hidden}`.includes(type));
        yield wire.encode(shown.map((one) => (one.type === 'E' ? replies.withOffset(one, offset) : one)));
      }
      if (step.rows) step.rows.checksum = checksum;
    }
    this.output.push(passed());
    if (reply.aborted) throw new Reported();
  }

  private say(...messages: WireMessage[]): void {
    this.output.push([wire.encode(messages)]);
  }

  private sayNotices({ sql }: Statement): void {
    this.say(...this.shared.noticesOf(sql).map((notice) => replies.noticeResponse(notice)));
  }

  private changedSettings(): WireMessage[] {
    const changed = [...this.session.current].filter(
      ([name, value]) => name !== 'statement_timeout' && this.reported.get(name) !== value,
    );
    for (const [name, value] of changed) this.reported.set(name, value);
    return changed.map((setting) => message('S', ...setting));
  }
}
