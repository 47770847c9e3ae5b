import type { Archive } from '../../core/archive/archive.ts';
import { concat, fromUtf8, MiB } from '../../core/base/bytes.ts';
import { DumpError } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import { quoteLiteral } from '../../core/base/quoting.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import {
  dropTable,
  storedColumn,
  type DuckDb,
  type StoredRows,
  type TypedColumn,
  type ValueType,
} from '../../core/features/query/duckdb.ts';
import { MACROS } from '../../core/features/query/macros.ts';
import { decodeFields, NULL_FIELD } from '../../core/rows/copy-text.ts';
import type { Row } from '../../core/rows/row.ts';
import { createWorkFolder, removeWorkFolder } from '../work-folder.ts';
import { codedError, unavailable } from './errors.ts';
import { loadThroughFiles, SMALLEST_BUFFER, type Target } from './load.ts';
import { createReadStream } from 'node:fs';
import { rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import type * as Api from '@duckdb/node-api';

/** In MiB, as all limits here. */
export const DEFAULT_MEMORY = 2048;
export const MIN_MEMORY = 128;
/** With less than this for each thread, a sort or a join runs out of memory where it could have spilled. */
const MEMORY_PER_THREAD = 256;
const WATCH_INTERVAL = 100;
const LINE_END = Uint8Array.of(10);

export interface DuckDbOptions {
  /** MiB that DuckDB may hold. What does not fit goes to the disk. */
  memory?: number;
  /** Keeps all rows off the disk, and fails where they do not fit. */
  memoryOnly?: boolean;
  /** Where the private folder is made. */
  directory?: string;
}

type RawVector = Parameters<typeof Api.DuckDBBlobVector.fromRawVector>[0];

const NO_EXTENSIONS = {
  autoinstall_known_extensions: 'false',
  autoload_known_extensions: 'false',
  allow_community_extensions: 'false',
  allow_persistent_secrets: 'false',
};

const AS_POSTGRESQL = {
  TimeZone: 'UTC',
  Calendar: 'gregorian',
  default_null_order: 'nulls_last_on_asc_first_on_desc',
  integer_division: 'true',
  ieee_floating_point_ops: 'false',
};

export interface SpillOptions {
  memory?: number;
  /** Lets the rows of an encrypted dump go to temporary files. */
  allowSpill?: boolean;
}

/** DuckDB cannot encrypt its files, so for an encrypted dump it has none, unless the user allows them. */
export function openDuckDbFor({ context }: Archive, { memory, allowSpill }: SpillOptions): Promise<DuckDb> {
  return openDuckDb({ memory, memoryOnly: context.isEncrypted && !allowSpill });
}

/** The dump's one database, which starts on first use and closes with it. A start that failed is tried again. */
export function duckDbOf(archive: Archive, options: SpillOptions): Promise<DuckDb> {
  const state = archive.memo.get<{ started?: Promise<DuckDb> }>(
    duckDbOf,
    () => ({}),
    async ({ started }) => (await started)?.close(),
  );
  return (state.started ??= openDuckDbFor(archive, options).catch((error: unknown) => {
    state.started = undefined;
    throw error;
  }));
}

/** Loads DuckDB, and starts an empty database that can reach no file outside a private folder of its own. */
export async function openDuckDb(options: DuckDbOptions = {}): Promise<DuckDb> {
  const memory = Math.max(MIN_MEMORY, Math.floor(options.memory ?? DEFAULT_MEMORY));
  const api = await import('@duckdb/node-api').catch((error: unknown) => {
    throw unavailable(error);
  });
  const folder = await createWorkFolder(options.directory ?? tmpdir());
  let database: NativeDuckDb | undefined;
  try {
    const instance = await api.DuckDBInstance.create(':memory:', {
      ...NO_EXTENSIONS,
      memory_limit: `${memory}MiB`,
      threads: String(Math.max(1, Math.min(availableParallelism(), Math.floor(memory / MEMORY_PER_THREAD)))),
      temp_directory: options.memoryOnly ? '' : join(folder, 'spill'),
      // Were the lock to fail, there would still be nowhere to fetch an extension from.
      custom_extension_repository: folder,
      home_directory: folder,
    });
    database = new NativeDuckDb({
      ...options,
      api,
      instance,
      folder,
      names: 0,
      isClosed: false,
      calls: new Map(),
    });
    const settings = { ...AS_POSTGRESQL, errors_as_json: 'true', enable_external_file_cache: 'false' };
    await database.run(
      [
        ...Object.entries(settings).map(([name, value]) => `SET GLOBAL ${name} = '${value}'`),
        `SET allowed_directories = [${quoteLiteral(folder + sep)}]`,
        'SET enable_external_access = false',
        "SET allowed_configs = ['enable_progress_bar', 'enable_progress_bar_print', 'progress_bar_time', 'errors_as_json', 'TimeZone']",
        'SET lock_configuration = true',
        MACROS,
      ].join(';'),
    );
    return database;
  } catch (error) {
    await (database?.close() ?? removeWorkFolder(folder));
    throw unavailable(error);
  }
}

/** What is the same in every time zone. */
interface Shared {
  api: typeof Api;
  instance: Api.DuckDBInstance;
  folder: string;
  memoryOnly?: boolean;
  names: number;
  isClosed: boolean;
  /** Each open connection, with its call into DuckDB if it is in one. */
  calls: Map<Api.DuckDBConnection, Promise<unknown> | undefined>;
}

class NativeDuckDb implements DuckDb {
  constructor(
    private readonly shared: Shared,
    private readonly timeZone?: string,
  ) {}

  newName(): string {
    return `dumpscope_${++this.shared.names}`;
  }

  inTimeZone(zone: string): DuckDb {
    return new NativeDuckDb(this.shared, zone);
  }

  async run(sql: string, job: Job = {}, task?: string): Promise<Row[]> {
    const pages: Row[][] = [];
    for await (const chunk of this.chunks(sql, job, task)) pages.push(this.textRows(chunk));
    return pages.flat();
  }

  async *lines(sql: string, job: Job = {}): AsyncGenerator<{ bytes: Uint8Array; count: number }> {
    for await (const chunk of this.chunks(sql, job)) {
      const count = chunk.rowCount;
      const values = this.asBytes(chunk.getColumnVector(0), count)!;
      const parts: Uint8Array[] = [];
      for (let at = 0; at < count; at++) parts.push(values.getItem(at)!.bytes, LINE_END);
      yield { bytes: concat(parts), count };
    }
  }

  private async *chunks(sql: string, job: Job, task?: string): AsyncGenerator<Api.DuckDBDataChunk> {
    const connection = await this.connect(job, task);
    const call = <T>(step: () => Promise<T>): Promise<T> => this.call(connection, sql, step, job, task);
    let result: Api.DuckDBResult | undefined;
    try {
      const opened = (result = await call(() => connection.stream(sql)));
      for (let chunk; (chunk = await call(() => opened.fetchChunk()))?.rowCount;) yield chunk;
    } finally {
      result?.closeSync();
      this.disconnect(connection);
    }
  }

  async describe(sql: string, job: Job = {}): Promise<TypedColumn[]> {
    const connection = await this.connect(job);
    try {
      const statement = await this.call(connection, sql, () => connection.prepare(sql), job);
      return Array.from({ length: statement.columnCount }, (_, at) => ({
        name: statement.columnName(at),
        type: this.valueType(statement.columnType(at)),
      }));
    } finally {
      this.disconnect(connection);
    }
  }

  async load(
    batches: ByteStream,
    width: number,
    job: Job = {},
    only?: readonly number[],
  ): Promise<StoredRows> {
    const table = this.newName();
    const positions = only ?? Array.from({ length: width }, (_, at) => at);
    const target = { table, width, kept: positions.length > 0 ? positions : [0] };
    await this.run(
      `CREATE TABLE ${table} (${target.kept.map((at) => `${storedColumn(at)} VARCHAR`).join()})`,
      job,
    );
    const loading = this.shared.memoryOnly
      ? this.loadByAppending(batches, target, job)
      : loadThroughFiles(this, [this.newPath(), this.newPath()], batches, target, job);
    return loading.catch(async (error: unknown) => {
      await dropTable(this, table);
      throw error;
    });
  }

  /** Value by value, which is slower than through files but keeps rows off the disk. */
  private async loadByAppending(
    batches: ByteStream,
    { table, width, kept }: Target,
    job: Job,
  ): Promise<StoredRows> {
    const stored = { table, rows: 0, longRows: false };
    for await (const bytes of batches) {
      const connection = await this.connect(job);
      const append = async (): Promise<void> => {
        const appender = await connection.createAppender(table);
        for (const fields of decodeFields(bytes, width)) {
          for (const at of kept) {
            if (fields[at] === NULL_FIELD) appender.appendNull();
            else appender.appendVarchar(fields[at] ?? '');
          }
          appender.endRow();
          stored.rows++;
        }
        appender.closeSync();
      };
      await this.call(connection, '', append, job).finally(() => this.disconnect(connection));
      stored.longRows ||= bytes.length > SMALLEST_BUFFER;
    }
    return stored;
  }

  async *parquet(sql: string, job: Job = {}): ByteStream {
    const path = this.newPath();
    if (this.shared.memoryOnly) {
      const message = 'The Parquet file is made in a private temporary folder, where it is not encrypted.';
      job.onNotice?.({ code: 'spill', message });
    }
    try {
      await this.run(`COPY (${sql}) TO ${quoteLiteral(path)} (FORMAT parquet)`, job, 'Writing Parquet');
      yield* createReadStream(path, { highWaterMark: MiB });
    } finally {
      await rm(path, { force: true });
    }
  }

  async close(): Promise<void> {
    if (this.shared.isClosed) return;
    this.shared.isClosed = true;
    await Promise.allSettled([...this.shared.calls.values()].map(async (call) => call));
    for (const connection of this.shared.calls.keys()) this.disconnect(connection);
    this.shared.instance.closeSync();
    await removeWorkFolder(this.shared.folder);
  }

  private newPath(): string {
    return join(this.shared.folder, this.newName());
  }

  private textRows(chunk: Api.DuckDBDataChunk): Row[] {
    const count = chunk.rowCount;
    const rows = Array.from({ length: count }, (): Row => []);
    for (let column = 0; column < chunk.columnCount; column++) {
      const vector = chunk.getColumnVector(column);
      const bytes = this.asBytes(vector, count);
      rows.forEach((row, at) => {
        const value = bytes ? bytes.getItem(at) : vector.getItem(at);
        row.push(
          value === null ? null : bytes ? fromUtf8((value as Api.DuckDBBlobValue).bytes) : String(value),
        );
      });
    }
    return rows;
  }

  /** The library's own strings lose a leading byte order mark, so text is read as bytes. */
  private asBytes(vector: Api.DuckDBVector, count: number): Api.DuckDBBlobVector | undefined {
    if (!(vector instanceof this.shared.api.DuckDBVarCharVector)) return undefined;
    return this.shared.api.DuckDBBlobVector.fromRawVector(vector['vector'] as RawVector, count);
  }

  private valueType(type: Api.DuckDBType): ValueType {
    const parts = 'entryTypes' in type ? type.entryTypes : 'valueType' in type ? [type.valueType] : [];
    const json = type.alias === 'JSON';
    return {
      id: json ? 'JSON' : this.shared.api.DuckDBTypeId[type.typeId],
      sql: json ? 'JSON' : type.toString(),
      parts: parts.map((part) => this.valueType(part)),
    };
  }

  /** A connection for each statement, so that stopping one leaves the others running. */
  private async connect(job: Job, task?: string): Promise<Api.DuckDBConnection> {
    this.throwIfStopped(job);
    const connection = await this.shared.instance.connect();
    this.shared.calls.set(connection, undefined);
    const progress =
      'SET enable_progress_bar_print = false; SET enable_progress_bar = true; SET progress_bar_time = 0';
    const zone = this.timeZone === undefined ? '' : `SET SESSION TimeZone = ${quoteLiteral(this.timeZone)};`;
    const sql = `SET errors_as_json = true; ${zone} ${task ? progress : ''}`;
    await this.call(connection, sql, () => connection.run(sql), job).catch((error: unknown) => {
      this.disconnect(connection);
      throw error;
    });
    return connection;
  }

  private disconnect(connection: Api.DuckDBConnection): void {
    if (this.shared.calls.delete(connection)) connection.closeSync();
  }

  private async call<T>(
    connection: Api.DuckDBConnection,
    sql: string,
    step: () => Promise<T>,
    job: Job,
    task?: string,
  ): Promise<T> {
    this.throwIfStopped(job);
    const watch = setInterval(() => {
      // Again and again, since DuckDB forgets an interrupt that comes before the statement starts.
      if (job.signal?.aborted || this.shared.isClosed) connection.interrupt();
      else if (task) job.onProgress?.({ task, ...shareDone(connection.progress.percentage) });
    }, WATCH_INTERVAL);
    try {
      const running = step();
      this.shared.calls.set(connection, running);
      const result = await running;
      // An interrupted stream can look as if it had ended.
      this.throwIfStopped(job);
      return result;
    } catch (error) {
      this.throwIfStopped(job);
      throw codedError(error, sql, this.shared.memoryOnly);
    } finally {
      clearInterval(watch);
    }
  }

  private throwIfStopped(job: Job): void {
    if (job.signal?.aborted || this.shared.isClosed) throw new DumpError('cancelled', 'Stopped.');
  }
}

/** DuckDB says -1 when it cannot tell. */
function shareDone(percentage: number): { done: number; total?: number; unit: string } {
  return { done: Math.max(0, Math.floor(percentage)), total: percentage < 0 ? undefined : 100, unit: '%' };
}
