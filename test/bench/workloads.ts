import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  createReadStream,
  createWriteStream,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
} from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { CACHE } from '../../scripts/lib/paths.js';
import { findPrograms } from '../../scripts/lib/processes.js';
import { BLOCK_HEAD } from '../../src/core/archive/custom/block-head.ts';
import { Postgres, postgresProgram } from '../support/postgres.ts';
import { withCustomArchive } from './custom-archive.ts';

export const CODECS = ['none', 'gzip', 'lz4', 'zstd'] as const;
export const TOC_COMPRESSORS = { gz: 'gzip', lz4: 'lz4', zst: 'zstd' };

/** A table's block ends with a chunk that holds the end marker, and a zero. */
const ENDING = 15;

const script = (name: string): string => readFileSync(join(import.meta.dirname, 'sql', name), 'utf8');

/** Fills the database of the same name. `scaled` turns a full-size count into this run's. */
const DATABASES = {
  pgbench(server: Postgres, scaled: (count: number) => number) {
    server.run('pgbench', ['--initialize', '--quiet', `--scale=${scaled(100)}`, 'pgbench']);
  },
  events(server: Postgres, scaled: (count: number) => number) {
    server.psql('events', script('events.sql'), '-v', `rows=${scaled(3_000_000)}`);
  },
  /** Eight tables, each a quarter of the size of events. */
  eight(server: Postgres, scaled: (count: number) => number) {
    const copies = [2, 3, 4, 5, 6, 7, 8].map((n) => `CREATE TABLE events${n} AS TABLE events;`);
    server.psql('eight', script('events.sql') + copies.join('\n'), '-v', `rows=${scaled(750_000)}`);
  },
  mixed(server: Postgres, scaled: (count: number) => number) {
    server.psql('mixed', script('events.sql') + script('mixed.sql'), '-v', `rows=${scaled(3_000_000)}`);
  },
  /** Large objects of 32 to 256 bytes. Each takes a lock, so they are made a thousand at a time. */
  objects(server: Postgres, scaled: (count: number) => number) {
    const thousand = `SELECT count(lo_from_bytea(0, repeat(md5(n::text), 1 + n % 8)::bytea)) FROM generate_series(1, 1000) n;`;
    server.psql('objects', thousand.repeat(scaled(200)));
  },
  partitions(server: Postgres, scaled: (count: number) => number) {
    server.psql('partitions', script('partitions.sql'), '-v', `partitions=${scaled(5000)}`);
  },
  wide(server: Postgres, scaled: (count: number) => number) {
    server.psql('wide', script('wide.sql'), '-v', `tables=${scaled(20_000)}`);
  },
  /** One row of as many columns as PostgreSQL allows. Most are narrow, as the row must fit in a page. */
  columns(server: Postgres) {
    const values = ['1', "'a'::text", 'true', "date '2024-01-01'", '1.5::real', '2::smallint'];
    const list = Array.from({ length: 1600 }, (_, at) => `${values[at % values.length]} AS c${at}`);
    server.psql('columns', `CREATE TABLE answers AS SELECT ${list.join()}`);
  },
  /** Without compression pg_dump 18 writes a chunk for each row, and these rows are 128 KiB long. */
  chunks(server: Postgres, scaled: (count: number) => number) {
    server.psql(
      'chunks',
      `CREATE TABLE pages (body text COMPRESSION lz4);
       INSERT INTO pages SELECT left(repeat(md5(n::text), 4096), -1) FROM generate_series(1, ${scaled(8192)}) n`,
    );
  },
};
type Database = keyof typeof DATABASES;

/** The benchmark's dumps, written by pg_dump when first asked for and kept between runs. */
export class Workloads {
  readonly folder: string;
  private server: Postgres | undefined;
  private smaller: Workloads | undefined;
  private readonly loaded = new Set<Database>();

  private readonly recipes: Record<string, (path: string) => Promise<void> | void> = {
    ...Object.fromEntries(
      (['pgbench', 'events', 'eight', 'mixed'] as const).flatMap((database) =>
        CODECS.map((codec) => [
          `${database}-${codec}.dump`,
          (path: string) => this.dumpThroughPipe(database, path, '-Fc', '-Z', codec),
        ]),
      ),
    ),
    'events-tenfold.dump': async (path) => repeatRows(await this.make('events-none.dump'), 10, path),
    'events.sql': (path) => this.dumpThroughPipe('events', path, '--restrict-key=dumpscope'),
    'chunks-128k.dump': (path) => this.dumpThroughPipe('chunks', path, '-Fc', '-Z', 'none'),
    'objects.dump': (path) => this.dumpThroughPipe('objects', path, '-Fc'),
    'partitions.dump': (path) => this.dumpThroughPipe('partitions', path, '-Fc'),
    'columns.dump': (path) => this.dumpThroughPipe('columns', path, '-Fc'),
    'wide.dump': (path) => this.dumpThroughPipe('wide', path, '-Fc'),
    'wide-dir': (path) => void this.load('wide').dump('wide', '-Fd', '-Z', 'none', '--no-sync', '-f', path),
    ...Object.fromEntries(
      Object.entries(TOC_COMPRESSORS).map(([ending, program]) => [
        `wide-dir-${ending}`,
        (path: string) => this.compressToc(path, ending, program),
      ]),
    ),
  };

  constructor(readonly scale: number) {
    this.folder = join(CACHE, 'bench', `scale-${scale}`);
  }

  get tenth(): Workloads {
    return (this.smaller ??= new Workloads(Number((this.scale / 10).toPrecision(6))));
  }

  async makeAll(): Promise<void> {
    for (const name of Object.keys(this.recipes)) await this.make(name);
    this.stopServer();
  }

  async path(name: string): Promise<string> {
    const path = await this.make(name);
    this.stopServer();
    return path;
  }

  private async make(name: string): Promise<string> {
    const path = join(this.folder, name);
    if (existsSync(path)) return path;
    const recipe = this.recipes[name];
    if (!recipe) throw new Error(`There is no workload ${name}.`);

    console.error(`Making ${name}`);
    const partial = `${path}.partial`;
    mkdirSync(this.folder, { recursive: true });
    rmSync(partial, { recursive: true, force: true });
    await recipe(partial);
    renameSync(partial, path);
    return path;
  }

  private stopServer(): void {
    this.server?.stop();
    this.server = undefined;
    this.loaded.clear();
  }

  private load(database: Database): Postgres {
    this.server ??= new Postgres({ max_locks_per_transaction: '1024', max_wal_size: '4GB' });
    if (!this.loaded.has(database)) {
      this.server.createDatabase(database);
      DATABASES[database](this.server, (count) => Math.ceil(count * this.scale));
      this.server.psql(database, 'CREATE TABLE zedtable (f1 int); INSERT INTO zedtable VALUES (1)');
      this.loaded.add(database);
    }
    return this.server;
  }

  /** pg_dump cannot seek in a pipe, so the archive gets no offsets. */
  private dumpThroughPipe(database: Database, path: string, ...args: string[]): Promise<void> {
    return saveOutput(postgresProgram('pg_dump'), [...args, database], path, this.load(database).env);
  }

  private async compressToc(path: string, ending: string, compressor: string): Promise<void> {
    const original = await this.make('wide-dir');
    mkdirSync(path);
    for (const name of readdirSync(original)) {
      if (name !== 'toc.dat') linkSync(join(original, name), join(path, name));
    }
    // conda-forge installs lz4 and zstd beside PostgreSQL.
    const program = findPrograms(compressor, [postgresProgram('')])[0] ?? compressor;
    await saveOutput(program, ['-c', join(original, 'toc.dat')], join(path, `toc.dat.${ending}`));
  }
}

/** Repeats the chunks of the first table of an uncompressed archive: a server would take minutes to write as much. */
async function repeatRows(original: string, times: number, path: string): Promise<void> {
  const { offset, length } = await withCustomArchive(original, {}, (archive, [table]) =>
    archive.extent(table!),
  );
  const [start, end] = [offset! + BLOCK_HEAD, offset! + length - ENDING];
  const read = (range: { start?: number; end?: number }) =>
    createReadStream(original, { ...range, highWaterMark: 1 << 20 });
  await pipeline(async function* () {
    yield* read({ end: start - 1 });
    for (let copy = 0; copy < times; copy++)
      for await (const bytes of read({ start, end: end - 1 })) yield withOwnAddresses(bytes, copy);
    yield* read({ start: end });
  }, createWriteStream(path));
}

/** Masking remembers each distinct address, so each copy gets domains that start with its own digit. */
function withOwnAddresses(bytes: Buffer, copy: number): Buffer {
  // In a chunk's length, no letter follows this byte.
  for (let at = 0; (at = bytes.indexOf('@', at) + 1) > 0;)
    if (bytes[at]! >= 0x61) bytes.write(String(copy), at);
  return bytes;
}

async function saveOutput(program: string, args: string[], path: string, env = process.env): Promise<void> {
  const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  const [[status]] = await Promise.all([
    once(child, 'close'),
    pipeline(child.stdout, createWriteStream(path)),
  ]);
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} ended with status ${status}.`);
}
