import type { Archive } from '../../archive/archive.ts';
import { fromRaw, KiB, MiB } from '../../base/bytes.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import { collationNotice, DEFAULT_ZONE_NOTICE } from '../../postgres/answer.ts';
import { EmbeddedDatabase } from '../../postgres/database.ts';
import { settingsOf } from '../../postgres/settings.ts';
import { BodyReader, encode, int32, message, readMessages, type WireMessage } from '../../postgres/wire.ts';
import { Client } from './client.ts';
import { ClientError, errorResponse, noticeResponse, readyForQuery } from './replies.ts';
import { SharedDatabase } from './shared-database.ts';

export interface ServerOptions {
  /** Overrides the dump's. */
  timeZone?: string;
  acceptsPassword(password: string): boolean;
}

/** One client's socket. */
export interface ClientSocket {
  input: ByteStream;
  /** Fires when the client has gone. */
  signal: AbortSignal;
  onLogin(): void;
}

/** What the first four bytes of a connection's first message can be, besides a version of the protocol. */
const CANCEL_REQUEST = 80877102;
const ENCRYPTION_REQUESTS = [80877103, 80877104];
const VERSION_3_0 = 0x30000;
const ASK_FOR_PASSWORD = message('R', int32(3));
const LOGGED_IN = message('R', int32(0));

const MAX_LOGIN_MESSAGE = 10 * KiB;
const MAX_MESSAGE = 64 * MiB;

/** Speaks PostgreSQL's protocol for a dump, to any number of clients. The archive must be loaded. */
export class DumpServer {
  /** The first is the one for a client that asks for `postgres`, as many do before they know another. */
  readonly databaseNames: string[];
  private readonly ownNames: (string | undefined)[];
  private readonly databases = new Map<string | undefined, Promise<SharedDatabase>>();
  /** What stops each connection's statement, by the key that it was given. */
  private readonly cancellers = new Map<string, () => void>();

  constructor(
    private readonly archive: Archive,
    private readonly options: ServerOptions,
  ) {
    const owners = new Set(catalogOf(archive).tables.map(({ database }) => database));
    this.ownNames = owners.size > 0 ? [...owners] : [archive.entries.at(-1)?.database];
    this.databaseNames = this.ownNames.map(
      (database) => settingsOf(archive, { database }).name || 'postgres',
    );
  }

  /** Starts the first database's server, which shows whether it can run at all, and with that time zone. */
  async start(job: Job): Promise<void> {
    const { client } = await this.connect(new Map());
    await client.start(job);
  }

  /** What to send to a client. It ends when the connection should. */
  async *serve(socket: ClientSocket): ByteStream {
    const state = { expectsStartup: true, maxLength: MAX_LOGIN_MESSAGE };
    // A startup message has no type byte, so it is given one. A client waits for the answer before it sends more.
    async function* typed(): ByteStream {
      for await (const piece of socket.input) {
        if (state.expectsStartup) yield fromRaw('\0');
        state.expectsStartup = false;
        yield piece;
      }
    }
    const batches = readMessages(typed(), () => state.maxLength);
    const next = async (): Promise<BodyReader> => {
      for (let read = await batches.next(); !read.done; read = await batches.next())
        if (read.value[0]) return new BodyReader(read.value[0].body);
      throw new ClientError('08006', 'the connection was closed');
    };

    try {
      let startup = await next();
      let code = startup.int32();
      for (; ENCRYPTION_REQUESTS.includes(code); code = (startup = await next()).int32()) {
        state.expectsStartup = true;
        yield fromRaw('N');
      }
      if (code === CANCEL_REQUEST) return this.cancellers.get(startup.bytes(8).join())?.();
      if (code >> 16 !== 3) throw new ClientError('0A000', 'unsupported frontend protocol');

      const parameters = startupParameters(startup);
      yield encode([...negotiation(code, parameters), ASK_FOR_PASSWORD]);
      if (!this.options.acceptsPassword((await next()).string()))
        throw new ClientError('28P01', `password authentication failed for user "${parameters.get('user')}"`);
      socket.onLogin();
      state.maxLength = MAX_MESSAGE;
      yield* this.session(parameters, batches, socket.signal);
    } catch (error) {
      yield encode([errorResponse(error, 'FATAL')]);
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.databases.values()].map(async (one) => (await one).database.close()));
  }

  private async *session(
    parameters: Map<string, string>,
    batches: AsyncIterable<WireMessage[]>,
    gone: AbortSignal,
  ): ByteStream {
    let running = new AbortController();
    const nextJob = (): Job => {
      running = new AbortController();
      if (gone.aborted) running.abort();
      return { signal: running.signal };
    };
    const cancel = (): void => running.abort();
    // A process id, which must be positive, and a secret.
    const key = crypto.getRandomValues(new Uint8Array(8));
    key[0] = 0;
    this.cancellers.set(key.join(), cancel);
    gone.addEventListener('abort', cancel);
    try {
      const { client, notices } = await this.connect(parameters);
      const settings = await client.start(nextJob());
      yield encode([LOGGED_IN, ...settings, message('K', key), ...notices, readyForQuery('I')]);
      for await (const messages of batches) {
        const end = messages.findIndex(({ type }) => type === 'X');
        yield* client.receive(end < 0 ? messages : messages.slice(0, end), nextJob());
        if (end >= 0) return;
      }
    } finally {
      this.cancellers.delete(key.join());
    }
  }

  private async connect(
    parameters: Map<string, string>,
  ): Promise<{ client: Client; notices: WireMessage[] }> {
    const { archive, databases } = this;
    const name = parameters.get('database') ?? 'postgres';
    const at = this.databaseNames.indexOf(name);
    if (at < 0 && name !== 'postgres') throw new ClientError('3D000', `database "${name}" does not exist`);
    const database = this.ownNames[Math.max(at, 0)];
    if (!databases.has(database))
      databases.set(
        database,
        EmbeddedDatabase.open(archive, database).then((opened) => new SharedDatabase(opened)),
      );

    const asked = [...parameters].filter(
      ([key]) => !/^(user|database|options|replication|_pq_\..*)$/.test(key),
    );
    const own = settingsOf(archive, {
      database,
      timeZone: parameters.get('timezone') ?? this.options.timeZone,
    });
    const settings = new Map([
      ['default_transaction_read_only', 'on'],
      ...Object.entries(own.parameters),
      ...asked,
    ]);
    const notices = [own.hasTimeZone ? undefined : DEFAULT_ZONE_NOTICE, collationNotice(own)];
    if (!/^(utf-?8|unicode|sql_ascii)$/i.test(settings.get('client_encoding')?.replaceAll("'", '') ?? 'utf8'))
      notices.push({
        code: 'encoding',
        message: 'Text is sent as UTF-8, whatever the client has asked for.',
      });
    settings.delete('client_encoding');
    return {
      client: new Client(await databases.get(database)!, settings),
      notices: notices.flatMap((notice) => (notice ? noticeResponse(notice) : [])),
    };
  }
}

/** Names are in lower case. Those that `options` sets as `-c name=value` or `--name=value` are among them. */
function startupParameters(reader: BodyReader): Map<string, string> {
  const parameters = new Map<string, string>();
  for (let name = reader.string(); name !== ''; name = reader.string())
    parameters.set(name.toLowerCase(), reader.string());
  const options = (parameters.get('options') ?? '').matchAll(/(?:-c\s*|--)([\w.-]+)=((?:\\.|\S)*)/g);
  for (const [, name, value] of options)
    parameters.set(name!.toLowerCase().replaceAll('-', '_'), value!.replace(/\\(.)/g, '$1'));
  return parameters;
}

/** Tells a client that asks for a later version, or for extensions of the protocol, to do without. */
function negotiation(version: number, parameters: Map<string, string>): WireMessage[] {
  const unknown = [...parameters.keys()].filter((name) => name.startsWith('_pq_.'));
  if (version === VERSION_3_0 && unknown.length === 0) return [];
  return [message('v', int32(VERSION_3_0), int32(unknown.length), ...unknown)];
}
