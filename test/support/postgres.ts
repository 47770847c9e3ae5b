import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { appendFileSync, chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../../scripts/lib/paths.js';
import { capture } from '../../scripts/lib/processes.js';
import { locate, TOOLS } from '../../scripts/lib/tools.js';

const CORPUS = join(ROOT, 'test/corpus');
const SETTINGS = {
  listen_addresses: '',
  fsync: 'off',
  full_page_writes: 'off',
  synchronous_commit: 'off',
  wal_level: 'minimal',
  max_wal_senders: '0',
  autovacuum: 'off',
  jit: 'off',
  timezone: 'GMT',
  shared_buffers: '32MB',
  allow_in_place_tablespaces: 'on',
};

type Release = typeof TOOLS.postgres;

const folders = new Map<Release, string>();

/** The path of one of PostgreSQL's programs. */
export function postgresProgram(name: string, release: Release = TOOLS.postgres): string {
  if (!folders.has(release)) folders.set(release, locate(release));
  return join(folders.get(release)!, name);
}

/** Without the user's own PG* variables, which could point a client at a real server. */
function cleanEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !name.startsWith('PG'));
  return { ...Object.fromEntries(kept), TZ: 'UTC', LC_ALL: 'C' };
}

function output(name: string, args: string[], options: SpawnSyncOptions, release?: Release): Buffer {
  const result = spawnSync(postgresProgram(name, release), args, { maxBuffer: Infinity, ...options });
  // A client that stops at an error leaves its input unread; its own message says more than EPIPE does.
  if (result.status === null) throw result.error ?? new Error(`${name} ended with ${result.signal}`);
  if (result.status !== 0) throw new Error(`${name} ${args.join(' ')} failed:\n${result.stderr}`);
  return result.stdout as Buffer;
}

/** The standard output of pg_restore 18, for runs that need no server. Throws when it fails. */
export function pgRestore(...args: string[]): Buffer {
  return output('pg_restore', args, { env: cleanEnvironment() });
}

/** How to run the server's programs in `folder`. They refuse to run as root. */
function serverRunner(folder: string, release: Release): (name: string, args: string[]) => void {
  const program = (name: string): string => postgresProgram(name, release);
  const options = { cwd: folder, env: cleanEnvironment() };
  if (process.getuid?.() !== 0) return (name, args) => capture(program(name), args, options);

  const [uid, gid] = ['-u', '-g'].map((flag) => Number(capture('id', [flag, 'nobody'])));
  if (spawnSync(program('postgres'), ['--version'], { uid, gid }).status === 0) {
    chownSync(folder, uid!, gid!);
    return (name, args) => capture(program(name), args, { ...options, uid, gid });
  }
  // The checkout is in a folder private to root. In a user namespace, nobody can stand for its owner.
  const namespace = [`--map-user=${uid}`, `--map-group=${gid}`];
  return (name, args) => capture('unshare', [...namespace, program(name), ...args], options);
}

/** A throw-away server, of PostgreSQL 18 unless told, that listens only on a Unix socket in a temporary folder. */
export class Postgres {
  /** Points PostgreSQL's clients at this server. */
  readonly env: NodeJS.ProcessEnv;
  private readonly folder = mkdtempSync(join(tmpdir(), 'dumpscope-pg-'));
  private readonly data = join(this.folder, 'data');
  private readonly runServer: ReturnType<typeof serverRunner>;
  private databases = 0;

  /** Starts a server that has the corpus's roles and tablespace. `settings` go into postgresql.conf. */
  constructor(
    settings: Record<string, string> = {},
    private readonly release: Release = TOOLS.postgres,
  ) {
    this.runServer = serverRunner(this.folder, release);
    this.env = {
      ...cleanEnvironment(),
      PGHOST: this.folder,
      PGUSER: 'postgres',
      PGOPTIONS: '-c client_min_messages=error',
    };
    this.runServer('initdb', [
      '-D',
      this.data,
      '-U',
      'postgres',
      '-A',
      'trust',
      '-E',
      'UTF8',
      '--locale=C',
      '-N',
    ]);
    const lines = Object.entries({ ...SETTINGS, unix_socket_directories: this.folder, ...settings }).map(
      ([name, value]) => `${name} = '${value.replaceAll('\\', '/')}'\n`,
    );
    appendFileSync(join(this.data, 'postgresql.conf'), lines.join(''));
    this.runServer('pg_ctl', ['-D', this.data, '-l', join(this.folder, 'log'), '-s', '-w', 'start']);
    process.once('exit', this.stop);
    this.psql('postgres', '', '-v', 'tsdir=', '-f', join(CORPUS, 'sql/cluster.sql'));
  }

  readonly stop = (): void => {
    process.off('exit', this.stop);
    this.runServer('pg_ctl', ['-D', this.data, '-s', '-w', '-m', 'immediate', 'stop']);
    rmSync(this.folder, { recursive: true, force: true });
  };

  /** Runs a client program against this server and returns its standard output. Throws when it fails. */
  run(name: string, args: string[], input?: string | Uint8Array): Buffer {
    return output(name, args, { env: this.env, input }, this.release);
  }

  /** Runs a script, stopping at the first error. Returns unaligned rows without the last line end. */
  psql(database: string, script: string | Uint8Array, ...args: string[]): string {
    const env = { ...this.env, PGDATABASE: database, PGCLIENTENCODING: 'UTF8' };
    const rows = output(
      'psql',
      ['-XqAt', '-v', 'ON_ERROR_STOP=1', ...args],
      { env, input: script },
      this.release,
    );
    return rows.toString().replace(/\r?\n$/, '');
  }

  /** Makes an empty database and returns its name. */
  createDatabase(name = `test${++this.databases}`, encoding = 'UTF8'): string {
    this.run('createdb', ['-T', 'template0', '-E', encoding, name]);
    return name;
  }

  /** pg_dump's standard output, which is a pipe: a custom archive taken from it has no offsets. */
  dump(database: string, ...args: string[]): Buffer {
    return this.run('pg_dump', [...args, database]);
  }

  /** Restores an archive into a new database and returns its name. */
  restore(archive: string, ...args: string[]): string {
    const database = this.createDatabase();
    this.run('pg_restore', ['--exit-on-error', '-d', database, ...args, archive]);
    return database;
  }

  /** Restores the corpus's kitchen archive into a new database and returns its name. */
  restoreKitchen(...args: string[]): string {
    return this.restore(join(CORPUS, 'archives/pg18-gzip.dump'), ...args);
  }
}
