import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { MiB } from '../base/bytes.ts';
import { DumpError, type ErrorCode } from '../base/errors.ts';
import { throwIfCancelled, type Job } from '../base/job.ts';
import { quoteLiteral } from '../base/quoting.ts';
import { prefetch } from '../base/streams.ts';
import { catalogOf } from '../catalog/catalog.ts';
import { RowScan } from '../rows/scan.ts';
import {
  isAnnotation,
  isDatabase,
  isLargeObjectEntry,
  isSetting,
  loadsViaRoot,
} from '../script/entry-types.ts';
import { PostgresError } from './connection.ts';
import { copyPieces } from './copy-rows.ts';
import { EmbeddedDatabase } from './database.ts';
import { FailureLog } from './failure-log.ts';
import { loadLargeObjects } from './large-objects.ts';
import { ancestry } from './relations.ts';
import { sqlName } from './stand-in.ts';

export interface RestoreFailure {
  entry: Entry;
  /** Whether a real restore would fail too. Otherwise the embedded server could not decide. */
  isFault: boolean;
  message: string;
  sqlState?: string;
}

export interface TrialRestore {
  /** How many entries were restored in full. */
  restored: number;
  failures: RestoreFailure[];
}

/** The rows and decoded bytes of each entry that has data, by its id. */
export type DataSizes = ReadonlyMap<number, { rows: number; rawBytes?: number }>;

/** What a server stores for each row beyond its values, in the table and again in each index. */
const ROW_OVERHEAD = 32;
/** For the cluster, its log, and the files of a sort. */
const SPARE_ROOM = 256 * MiB;
/** Any other error ends the trial. */
const ABOUT_ONE_ENTRY: readonly ErrorCode[] = ['query', 'limit', 'unsupported', 'not-found'];
const DISK_FULL = '53100';
/** These belong to a cluster, or only inform the planner. Roles are made as they are needed. */
const NOT_OF_A_DATABASE = /^(ROLE.*|TABLESPACE|DROP.*|STATISTICS DATA|EXTENDED STATISTICS DATA)$/;
/** As in pg_restore, these come after all else. */
const LAST = /^(EVENT TRIGGER|MATERIALIZED VIEW DATA)$/;

/** Restores each database of a sound dump into a server of its own, which is then removed. */
export async function trialRestore(archive: Archive, sizes: DataSizes, job: Job): Promise<TrialRestore> {
  const result: TrialRestore = { restored: 0, failures: [] };
  const entries = archive.entries.filter(isRestored);
  const isLast = (entry: Entry): number =>
    Number(LAST.test(entry.type) || entry.tagStartsWith('EVENT TRIGGER '));
  let done = 0;
  for (const name of new Set(entries.map(({ database }) => database))) {
    const database = await EmbeddedDatabase.open(archive, name);
    try {
      const log = new FailureLog(database);
      const own = entries.filter((entry) => entry.database === name).sort((a, b) => isLast(a) - isLast(b));
      await database.connection.backend.requireRoom(roomFor(archive, own, sizes));
      for (const entry of own) {
        const task = `Restoring ${entry.reference.label}`;
        job.onProgress?.({ task, done: done++, total: entries.length, unit: 'entries' });
        try {
          await restoreEntry(database, entry, log, { signal: job.signal });
          result.restored++;
        } catch (error) {
          throwIfCancelled(job);
          result.failures.push(failureOf(entry, error, log));
        }
      }
    } finally {
      await database.close();
    }
  }
  return result;
}

function roomFor(archive: Archive, entries: readonly Entry[], sizes: DataSizes): number {
  const sizeOf = (entry: Entry): number => {
    const { rows = 0, rawBytes = archive.knownExtent(entry)?.length ?? 0 } = sizes.get(entry.id) ?? {};
    const attachments = (rows > 0 && catalogOf(archive).tableOf(entry)?.attachments) || [];
    const indexes = attachments.filter(({ type }) => type === 'INDEX' || type === 'CONSTRAINT').length;
    return rawBytes + rows * ROW_OVERHEAD * (1 + indexes);
  };
  return entries.reduce((sum, entry) => sum + sizeOf(entry), SPARE_ROOM);
}

function isRestored(entry: Entry): boolean {
  const { type } = entry;
  if (isSetting(type) || isDatabase(type) || NOT_OF_A_DATABASE.test(type)) return false;
  if (isLargeObjectEntry(entry)) return type === 'BLOBS';
  return !isAnnotation(type) || !/^(DATABASE|ROLE|TABLESPACE|PARAMETER) /.test(entry.name);
}

/** Throws the error again if it ends the trial. */
function failureOf(entry: Entry, error: unknown, log: FailureLog): RestoreFailure {
  if (!(error instanceof DumpError) || !ABOUT_ONE_ENTRY.includes(error.code)) throw error;
  const message = [error.message.replace(/(?<!\.)$/, '.'), error.details.hint].filter(Boolean).join(' ');
  const { sqlState, context } = error instanceof PostgresError ? error : ({} as Partial<PostgresError>);
  if (sqlState === DISK_FULL) throw error;
  const limit = error instanceof PostgresError ? log.limitBehind(entry, error) : '';
  const place = context && `(${context.replaceAll('\n', '; ')})`;
  log.add(entry);
  return {
    entry,
    isFault: limit === undefined,
    message: [limit, message, place].filter(Boolean).join(' '),
    sqlState,
  };
}

/** Each entry has a transaction of its own, as in pg_restore. */
async function restoreEntry(
  database: EmbeddedDatabase,
  entry: Entry,
  log: FailureLog,
  job: Job,
): Promise<void> {
  const { archive, connection, schema } = database;
  if (entry.type.startsWith('SUBSCRIPTION'))
    throw new DumpError('unsupported', 'A subscription needs another server.');
  if (entry.type === 'BLOBS')
    return connection.transaction(job, () => loadLargeObjects(archive, [entry], connection, job));
  if (entry.type === 'TABLE DATA')
    return connection.transaction(job, () => copyEntry(database, entry, log, job));
  const error = await schema.restore(entry, job);
  if (error) throw error;
}

async function copyEntry(database: EmbeddedDatabase, entry: Entry, log: FailureLog, job: Job): Promise<void> {
  const { archive, connection, schema } = database;
  const table = catalogOf(archive).tableOf(entry)!;
  const name = sqlName(loadsViaRoot(entry) ? ancestry(table).at(-1)! : table);
  const { timeZone } = database.settings();
  await connection.run(`${schema.sessionFor(entry)}; SET LOCAL timezone = ${quoteLiteral(timeZone)}`, job);
  // Rows that go into a table emptied in the same transaction skip the log.
  const [[isEmpty] = []] = await connection.run(`SELECT NOT EXISTS (SELECT FROM ONLY ${name})`, job);
  if (isEmpty === 't') await connection.attempt(`TRUNCATE ONLY ${name}`, job);

  const scan = new RowScan(archive, entry, { ...job, ahead: true });
  for await (const piece of prefetch(copyPieces(scan.batches()))) {
    if (piece.undecoded) log.undecoded.add(table);
    await connection.copy(name, piece, job).catch((error: unknown) => {
      if (!(error instanceof PostgresError)) throw error;
      const context = error.context?.replace(
        /, line (\d+)/,
        (_, line: string) => `, row ${piece.firstRow + +line}`,
      );
      throw Object.assign(error, { context });
    });
  }
}
