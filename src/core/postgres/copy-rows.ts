import type { Archive } from '../archive/archive.ts';
import { concat, fromRaw, MiB, toRaw } from '../base/bytes.ts';
import { undecodedNotice } from '../base/encoding.ts';
import type { Notice } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { inGroups, prefetch } from '../base/streams.ts';
import type { Table } from '../catalog/model.ts';
import { pickColumns } from '../rows/copy-text.ts';
import { readRaw } from '../rows/read.ts';
import type { RawBatch } from '../rows/row.ts';
import type { Connection } from './connection.ts';
import type { Relation } from './relations.ts';
import { sqlName } from './stand-in.ts';

/** Each COPY takes about this much, while the next is decoded. A table that fits in one is loaded whole. */
const COPY_SIZE = 2 * MiB;

export interface CopyRequest {
  /** The tables that get rows. Several are the partitions of `target`. */
  tables: readonly Relation[];
  target: Table;
  /** The columns that will do. All if absent. */
  columns?: ReadonlySet<string>;
  /** The table of an extension has rows of its own, which the dump's join. */
  appends: boolean;
}

type Piece = Pick<RawBatch, 'bytes' | 'columns' | 'firstRow' | 'undecoded'>;

/** Joins batches into the rows for one COPY. `\xNN` for a byte that is not text stays those characters. */
export async function* copyPieces(batches: AsyncIterable<RawBatch>): AsyncGenerator<Piece> {
  const escaped = (bytes: Uint8Array): Uint8Array =>
    fromRaw(toRaw(bytes).replace(/\\\\|\\x/g, (found) => (found === '\\x' ? '\\\\x' : found)));
  for await (const group of inGroups(batches, COPY_SIZE)) {
    const bytes = concat(group.map(({ bytes, undecoded }) => (undecoded ? escaped(bytes) : bytes)));
    yield { ...group[0]!, bytes, undecoded: group.some(({ undecoded }) => undecoded) };
  }
}

/** Inside a transaction, replaces the rows of a table by those of the dump. */
export async function copyRows(
  archive: Archive,
  connection: Connection,
  request: CopyRequest,
  job: Job,
): Promise<Pick<Relation, 'loaded' | 'notices'>> {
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
    const onProgress: Job['onProgress'] = (progress) =>
      job.onProgress?.({ ...progress, task: `Loading ${table.qualifiedName}` });
    const pieces = copyPieces(readRaw(archive, table, { signal: job.signal, onProgress }));
    let undecoded = false;
    for await (const piece of prefetch(withOnly(request.columns, pieces))) {
      undecoded ||= piece.undecoded;
      // A column that is left out must not take its default, which may advance a sequence.
      if (piece.isPartial && !isPartial)
        await connection.run(
          `UPDATE pg_attribute SET atthasdef = false, attidentity = '' WHERE attrelid IN (${oids})`,
          job,
        );
      isPartial = piece.isPartial;
      await connection.copy(name, piece, job, appends || isRouted ? '' : '(FREEZE)');
    }
    if (undecoded) notices.push(undecodedNotice(table.qualifiedName));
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
  return { loaded: isPartial ? request.columns : 'all', notices };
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

async function* withOnly(
  wanted: ReadonlySet<string> | undefined,
  pieces: AsyncIterable<Piece>,
): AsyncGenerator<Piece & { isPartial: boolean }> {
  let isPartial = false;
  for await (const piece of pieces) {
    const used = piece.columns.flatMap(({ name }, at) => (wanted?.has(name) === false ? [] : at));
    isPartial ||= used.length < piece.columns.length && piece.bytes.length >= COPY_SIZE;
    // COPY takes no empty list of columns.
    const positions = used.length > 0 ? used : [0];
    const columns = isPartial ? positions.map((at) => piece.columns[at]!) : piece.columns;
    yield {
      ...piece,
      columns,
      bytes: isPartial ? pickColumns(piece.bytes, positions) : piece.bytes,
      isPartial,
    };
  }
}
