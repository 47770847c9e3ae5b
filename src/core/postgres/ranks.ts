import { concat } from '../base/bytes.ts';
import type { Notice } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import type { Reply } from '../io/postgres-backend.ts';
import { DEFAULT_ZONE_NOTICE, noticesOf } from './answer.ts';
import type { ColumnType } from './column-types.ts';
import { messagesOfType } from './connection.ts';
import type { EmbeddedDatabase } from './database.ts';
import { query } from './wire.ts';

export interface Ranks {
  /** COPY text: each value's number, and its rank. Equal values have the same rank. */
  batches: ByteStream;
  notices: Notice[];
}

/**
 * Orders values as their type does. They come as COPY text, each after a number. It fails before it reads any if the
 * type has no order. Call it inside `exclusive`.
 */
export async function rankValues(
  database: EmbeddedDatabase,
  { type, collate }: ColumnType,
  values: ByteStream,
  job: Job,
): Promise<Ranks> {
  const { connection } = database;
  const trial = `SELECT CAST(NULL AS ${type}) ${collate} ORDER BY 1`;
  const plan = await database.plan(trial, {}, job);
  const reply = await database.session({}, job, async () => {
    await connection.run(`CREATE TEMP TABLE dumpscope_ranked (number bigint, value ${type} ${collate})`, job);
    for await (const bytes of values) await connection.copy('dumpscope_ranked', { columns: [], bytes }, job);
    const ranks = 'SELECT number, pg_catalog.dense_rank() OVER (ORDER BY value) FROM dumpscope_ranked';
    return connection.send([query(`COPY (${ranks}) TO STDOUT`)], job);
  });
  // No zone changes the order of two times.
  const notices = noticesOf(database, trial, plan, {}).filter(
    ({ code }) => code !== DEFAULT_ZONE_NOTICE.code,
  );
  return { batches: copiedRows(reply), notices };
}

async function* copiedRows(reply: Reply): ByteStream {
  for await (const rows of messagesOfType('d', reply)) yield concat(rows.map(({ body }) => body));
}
