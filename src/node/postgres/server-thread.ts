import { PGlite } from '@electric-sql/pglite';
import { unzipSync } from 'fflate';
import { randomBytes } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { concat, copyOf, MiB } from '../../core/base/bytes.ts';
import { DumpError } from '../../core/base/errors.ts';
import { quoteLiteral } from '../../core/base/quoting.ts';
import type { Guard } from '../../core/io/postgres-backend.ts';
import type { Caller } from '../../protocol/rpc.ts';
import { cipherAt } from '../spool.ts';
import { systemError } from '../system-error.ts';
import { connectToParent } from '../worker-peer.ts';
import { confinement, FileWatch, refuseNewFiles, type EmscriptenFiles } from './confinement.ts';
import { encryption, FileCipher } from './file-cipher.ts';
import { dumpOf } from './pg-dump.ts';
import { DATABASE_OIDS, type ExchangeResult, type ServerSide, type StartParams } from './protocol.ts';

// The program of the thread that runs PGlite. The build puts the server's files beside it.

const MAX_HELD_OUTPUT = 1 * MiB;
/** What PGlite's main loop throws for an SQL error, and then recovers from. */
const SQL_ERROR_STATUS = 100;
// As PostgreSQL numbers the context and the source of a setting.
const PGC_BACKEND = 4;
const PGC_S_OVERRIDE = 10;
const FAILED_TRANSACTION = 'E'.charCodeAt(0);

/** Extensions that come in another's bundle, or need it. */
const BUNDLES: [RegExp, string][] = [
  [/^(postgis|address_standardizer)/, 'postgis'],
  [/^postgis_tiger/, 'fuzzystrmatch'],
  [/^(autoinc|insert_username|moddatetime|refint)$/, 'spi'],
  [/^earthdistance$/, 'cube'],
];

function settings(memory: number): Record<string, string | number> {
  return {
    search_path: '"$user", public',
    timezone: 'UTC',
    shared_buffers: '32MB',
    work_mem: `${Math.floor(memory / 32)}MB`,
    maintenance_work_mem: `${Math.floor(memory / 16)}MB`,
    max_locks_per_transaction: 1024,
    default_statistics_target: 10,
    // Rows that are copied into a table just emptied then skip the log.
    wal_level: 'minimal',
    max_wal_senders: 0,
    wal_skip_threshold: 0,
    // The same query must give the same order, so that a cursor can be opened again.
    synchronize_seqscans: 'off',
    event_triggers: 'off',
    log_min_messages: 'panic',
  };
}

function bundlesFor(extensions: readonly string[]): Record<string, URL> {
  const names = extensions.flatMap((name) => [
    name,
    ...BUNDLES.flatMap(([pattern, bundle]) => (pattern.test(name) ? bundle : [])),
  ]);
  const bundles = names
    .filter((name) => /^[\w-]+$/.test(name))
    .map((name) => [name, new URL(`./${name}.tar.gz`, import.meta.url)] as const);
  return Object.fromEntries(bundles.filter(([, url]) => existsSync(url)));
}

/** Making a cluster takes seconds, so the build has made one. */
function unpackCluster(folder: string, databaseOid: number, cipher: FileCipher | undefined): void {
  mkdirSync(folder);
  const files = unzipSync(gunzipSync(readFileSync(new URL('./cluster.zip.gz', import.meta.url))));
  for (const [name, bytes] of Object.entries(files)) {
    const path = join(folder, name.replace(/^base\/5\//, `base/${databaseOid}/`));
    if (name.endsWith('/')) mkdirSync(path, { recursive: true });
    else writeFileSync(path, cipher?.encrypt(bytes, 0) ?? bytes);
  }
}

/** A server with one user never notes who logged in, so `RESET SESSION AUTHORIZATION` would do nothing. */
async function setDefaultUser(pglite: PGlite): Promise<void> {
  const module = pglite.Module as typeof pglite.Module & { _SetConfigOption(...values: number[]): void };
  await pglite.exec('BEGIN');
  const [name, user] = ['session_authorization', 'postgres'].map((text) => module.stringToUTF8OnStack(text));
  module._SetConfigOption(name!, user!, PGC_BACKEND, PGC_S_OVERRIDE);
  await pglite.exec('COMMIT');
}

async function startServer(params: StartParams): Promise<PGlite> {
  const { folder, memory, locale, database, extensions, isNew, key } = params;
  const dataDir = join(folder, 'data');
  const oid = DATABASE_OIDS[locale];
  // The name goes on the server's command line.
  const name = database && !database.startsWith('-') ? database : 'postgres';
  const cipher = key && new FileCipher(key);
  if (isNew) unpackCluster(dataDir, oid, cipher);
  const options = Object.entries(settings(memory)).flatMap((setting) => ['-c', setting.join('=')]);
  const pglite = await PGlite.create({
    dataDir,
    database: isNew ? locale : name,
    startParams: [...PGlite.defaultStartParams, ...options],
    extensions: {
      ...bundlesFor(extensions),
      confinement: confinement(memory),
      ...(cipher && { encryption: encryption(cipher) }),
      projections: {
        name: 'projections',
        setup(_, { PGLITE_ENV }: { PGLITE_ENV: Record<string, string> }) {
          PGLITE_ENV.PROJ_DATA = '/pglite/share/proj';
          return Promise.resolve({});
        },
      },
    },
  });
  if (isNew) {
    await pglite.exec(`DELETE FROM pg_database WHERE oid <> ${oid};
        UPDATE pg_database SET datname = ${quoteLiteral(name)}`);
  }
  await setDefaultUser(pglite);
  return pglite;
}

class Server {
  private readonly watch: FileWatch;
  private crash: unknown;
  private replies = 0;

  constructor(
    private readonly pglite: PGlite,
    private readonly folder: string,
  ) {
    const module = pglite.Module;
    const files = module.FS as unknown as EmscriptenFiles;
    refuseNewFiles(files);
    this.watch = new FileWatch(files);
    // PGlite swallows a crash, and then answers every query with no rows.
    const step = module._PostgresMainLoopOnce;
    module._PostgresMainLoopOnce = () => {
      try {
        step();
      } catch (error) {
        if ((error as { status?: number }).status === SQL_ERROR_STATUS) throw error;
        this.crash = error;
        // Its loop catches all, so only the next thing that it calls can end it.
        module.stackRestore = () => {
          throw error;
        };
        throw error;
      }
    };
  }

  async exchange(messages: Uint8Array, guard: Guard | undefined): Promise<ExchangeResult> {
    let file: string | undefined;
    const fileKey = randomBytes(32);
    let cipher: ReturnType<typeof cipherAt> | undefined;
    let held: Uint8Array[] = [];
    let length = 0;
    // The server cannot wait for a slow reader, so a large output goes to the disk.
    const onRawData = (bytes: Uint8Array): void => {
      if (length > MAX_HELD_OUTPUT) {
        file ??= join(this.folder, `reply-${Date.now()}-${this.replies++}`);
        appendFileSync(file, (cipher ??= cipherAt(fileKey, 0)).update(concat(held)));
        [held, length] = [[], 0];
      }
      held.push(copyOf(bytes));
      length += bytes.length;
    };
    const touched = await this.watch
      .during(guard, () => this.pglite.execProtocolRawStream(messages, { syncToFs: false, onRawData }))
      .catch((error: unknown) => {
        throw crashError(this.crash ?? error);
      });
    const tail = concat(held);
    return { tail, file, fileKey, touched, aborted: tail.at(-1) === FAILED_TRANSACTION };
  }

  dump(options: readonly string[], maxBytes: number): Promise<Uint8Array> {
    return dumpOf(this.pglite, options, maxBytes).catch((error: unknown) => {
      throw crashError(this.crash ?? error);
    });
  }
}

function crashError(cause: unknown): unknown {
  const diskError = systemError(cause, 'write a result to the temporary folder');
  if (diskError instanceof DumpError) return diskError;
  const reason = (cause as { message?: string }).message ?? String(cause);
  const message = `The embedded PostgreSQL cannot run this, and has stopped: ${reason}.`;
  return new DumpError('unsupported', message, {
    hint: 'It has no conversions between encodings, and runs no other programs.',
  });
}

let server: Server;

connectToParent<ServerSide, Caller>({
  start: async (params) => void (server = new Server(await startServer(params), params.folder)),
  exchange: ({ messages, guard }) => server.exchange(messages, guard),
  dump: ({ options, maxBytes }) => server.dump(options, maxBytes),
});
