import type { Archive } from '../archive/archive.ts';
import { concat, fromRaw, MiB, toRaw } from '../base/bytes.ts';
import type { Notice } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { quoteName } from '../base/quoting.ts';
import { prefetch } from '../base/streams.ts';
import type { Column, Table } from '../catalog/model.ts';
import { pickColumns } from '../rows/copy-text.ts';
import { readRaw } from '../rows/read.ts';
import type { RawBatch } from '../rows/row.ts';
import type { Connection } from './connection.ts';
import { sqlName } from './stand-in.ts';

/** Each COPY takes about this much, while the next is decoded. A table that fits in one is loaded whole. */
const COPY_SIZE = 2 * MiB;

export interface CopyRequest {
  /** The tables that get rows, with their OIDs. Several are the partitions of `target`. */
  tables: readonly { table: Table; oid: number }[];
  target: Table;
  /** The columns that will do. All if absent. */
  columns?: ReadonlySet<string>;
  /** The table of an extension has rows of its own, which the dump's join. */
  appends: boolean;
}

export interface Copied {
  columns?: ReadonlySet<string>;
  notices: Notice[];
}

interface Piece {
  names: string[];
  bytes: Uint8Array;
  isPartial: boolean;
}

/** The bytes of a batch as the server must get them: `\xNN` for a byte that is not text stays those characters. */
export function copyText({ bytes, undecoded }: Pick<RawBatch, 'bytes' | 'undecoded'>): Uint8Array {
  return undecoded
    ? fromRaw(toRaw(bytes).replace(/\\\\|\\x/g, (found) => (found === '\\x' ? '\\\\x' : found)))
    : bytes;
}

/** Inside a transaction, replaces the rows of a table by those of the dump. */
export async function copyRows(
  archive: Archive,
  connection: Connection,
  request: CopyRequest,
  job: Job,
): Promise<Copied> {
  const { tables, target, appends } = request;
  const name = sqlName(target);
  const notices: Notice[] = [];
  const oids = tables.map(({ oid }) => oid).join();
  const isRouted = tables[0]!.table !== target;
  const restore = await suspendChecks(connection, oids, isRouted, job);
  if (!appends)
    await connection.run(`TRUNCATE ${tables.map(({ table }) => `ONLY ${sqlName(table)}`).join()}`, job);

  let isPartial = false;
  for (const { table } of tables) {
    const rowsJob: Job = {
      signal: job.signal,
      onProgress: (progress) => job.onProgress?.({ ...progress, task: `Loading ${table.qualifiedName}` }),
      onNotice: (notice) => notices.push(notice),
    };
    for await (const piece of prefetch(piecesOf(archive, table, request.columns, rowsJob))) {
      // A column that is left out must not take its default, which may advance a sequence.
      if (piece.isPartial && !isPartial)
        await connection.run(
          `UPDATE pg_attribute SET atthasdef = false, attidentity = '' WHERE attrelid IN (${oids})`,
          job,
        );
      isPartial = piece.isPartial;
      const list = piece.names.length > 0 ? `(${piece.names.map(quoteName).join()})` : '';
      await connection.copy(
        `COPY ${name} ${list} FROM STDIN ${appends || isRouted ? '' : '(FREEZE)'}`,
        piece.bytes,
        job,
      );
    }
  }
  await connection.run(restore, job);

  job.onProgress?.({ task: `Indexing ${target.qualifiedName}`, done: 0 });
  for (const { table, oid } of tables) {
    // An index that was not built must not be used. A unique one fails on duplicates, as it would in a restore.
    const indexed = `UPDATE pg_class SET relhasindex = EXISTS (SELECT FROM pg_index WHERE indrelid = oid) WHERE oid = ${oid}`;
    const error = isPartial
      ? undefined
      : await connection.attempt(`${indexed}; REINDEX TABLE ${sqlName(table)}`, job);
    if (error) {
      const message = `A restore of ${table.qualifiedName} would fail on an index: ${error.message}. All of its rows are here.`;
      notices.push({ code: 'index-failed', message });
    }
    await connection.attempt(`ANALYZE ${sqlName(table)}`, job);
  }
  return { columns: isPartial ? request.columns : undefined, notices };
}

/**
 * A restore adds triggers, keys and indexes after the rows. Here they exist already, so the catalog hides them for
 * a while, with the checks that a column left out would fail. Gives the SQL that brings back all but the indexes.
 */
async function suspendChecks(
  connection: Connection,
  oids: string,
  isRouted: boolean,
  job: Job,
): Promise<string> {
  const statements = await connection.run(
    `SELECT format('UPDATE pg_class SET relhastriggers = %L, relchecks = %s, relispartition = %L WHERE oid = %s',
        relhastriggers, relchecks, relispartition, oid) FROM pg_class WHERE oid IN (${oids})
      UNION ALL SELECT format('UPDATE pg_attribute SET attnotnull = %L, atthasdef = %L, attidentity = %L WHERE attrelid = %s AND attnum IN (%s)',
        attnotnull, atthasdef, attidentity, attrelid, string_agg(attnum::text, ','))
      FROM pg_attribute WHERE attrelid IN (${oids}) AND attnum > 0 AND (attnotnull OR atthasdef)
      GROUP BY attnotnull, atthasdef, attidentity, attrelid;
    UPDATE pg_class SET relhastriggers = false, relhasindex = false, relchecks = 0,
      relispartition = relispartition AND ${isRouted} WHERE oid IN (${oids});
    UPDATE pg_attribute SET attnotnull = false WHERE attrelid IN (${oids}) AND attnum > 0 AND attnotnull`,
    job,
  );
  return statements.join(';');
}

async function* piecesOf(
  archive: Archive,
  table: Table,
  wanted: ReadonlySet<string> | undefined,
  job: Job,
): AsyncGenerator<Piece> {
  let columns: readonly Column[] = [];
  let held: Uint8Array[] = [];
  let length = 0;
  let positions: number[] | undefined;
  let undecoded = false;
  const take = (): Piece => {
    const names = (positions?.map((at) => columns[at]!) ?? columns).map(({ name }) => name);
    const bytes = concat(held.map((part) => (positions ? pickColumns(part, positions) : part)));
    [held, length] = [[], 0];
    return { names, bytes, isPartial: positions !== undefined };
  };
  for await (const batch of readRaw(archive, table, job)) {
    ({ columns } = batch);
    undecoded ||= batch.undecoded;
    held.push(copyText(batch));
    if ((length += batch.bytes.length) < COPY_SIZE) continue;
    const used = columns.flatMap(({ name }, at) => (wanted?.has(name) === false ? [] : at));
    // COPY takes no empty list of columns.
    if (used.length < columns.length) positions = used.length > 0 ? used : [0];
    yield take();
  }
  if (length > 0) yield take();
  const message = `${table.qualifiedName} has bytes that are not valid in its encoding. They are read as text such as \\xE9.`;
  if (undecoded) job.onNotice?.({ code: 'undecoded', message });
}
