import { fromRaw, MiB } from '../../core/base/bytes.ts';
import type { Job } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import { leadingNumber } from '../../core/features/diff/changes.ts';
import type { ChangeLine, UnmatchedRow, RowChanges } from '../../core/features/diff/model.ts';
import type { DuckDb } from '../../core/features/query/duckdb.ts';
import { NULL_FIELD } from '../../core/rows/copy-text.ts';

/** Stands for the tabs of a row that is stored as one value. Raw batches always escape it. */
const SEPARATOR = '\b';
const STORED_WIDTH = 5;
const BATCH = 1 * MiB;

/** The first character keeps a row of one NULL from being NULL. */
function packed(text: string | undefined): string {
  return text === undefined ? NULL_FIELD : SEPARATOR + text.replaceAll('\t', SEPARATOR);
}

async function* encoded(batches: AsyncIterable<UnmatchedRow[]>): ByteStream {
  let text = '';
  for await (const batch of batches) {
    for (let row; (row = batch.pop());) {
      const { age, line, canonical, key, copies } = row;
      const fields = [
        age === 'old' ? -copies : copies,
        leadingNumber(row),
        packed(key),
        packed(canonical === line ? undefined : canonical),
        packed(line),
      ];
      text += `${fields.join('\t')}\n`;
      if (text.length < BATCH) continue;
      yield fromRaw(text);
      text = '';
    }
  }
  if (text) yield fromRaw(text);
}

/**
 * Cancels the equal rows that were too far apart to meet in memory, then pairs and sorts the rest as `pairRows` does.
 * Rows are grouped by their digests, so that only the last step moves their text, into the table `result`.
 */
export async function pairInDatabase(
  database: DuckDb,
  result: string,
  batches: AsyncIterable<UnmatchedRow[]>,
  width: number,
  job: Job,
): Promise<RowChanges> {
  const { table: loaded } = await database.load(encoded(batches), STORED_WIDTH, job);
  const [surplus, kinds] = [database.newName(), database.newName()];
  const steps = [
    `CREATE TABLE ${surplus} AS SELECT sum(c0::BIGINT)::BIGINT AS copies,
       CASE WHEN copies < 0 THEN min(rowid) FILTER (c0::BIGINT < 0) ELSE min(rowid) FILTER (c0::BIGINT > 0) END AS id
     FROM ${loaded} GROUP BY unhex(sha256(coalesce(c3, c4))) HAVING copies <> 0`,
    `CREATE TABLE ${kinds} AS SELECT id, copies,
       CASE WHEN c2 IS NOT NULL AND sum(abs(copies)) OVER same = 2 AND sum(copies) OVER same = 0
         THEN if(copies < 0, 'old', 'new') ELSE if(copies < 0, 'removed', 'added') END AS kind
     FROM ${surplus} JOIN ${loaded} l ON l.rowid = id WINDOW same AS (PARTITION BY coalesce(c2, id::VARCHAR))`,
    `CREATE TABLE ${result} AS SELECT kind, c4 AS line
     FROM ${loaded} l JOIN (SELECT id, copies, kind, unnest(range(abs(copies))) FROM ${kinds}) ON l.rowid = id
     ORDER BY c1::DOUBLE, coalesce(c2, left(coalesce(c3, c4), 200)), copies > 0`,
  ];
  try {
    for (const sql of steps) await database.run(sql, job, 'Matching rows');
  } finally {
    await database.run([loaded, surplus, kinds].map((table) => `DROP TABLE IF EXISTS ${table}`).join(';'));
  }
  const totals = await database.run(`SELECT kind, count(*) FROM ${result} GROUP BY kind`, job);
  const total = (kind: ChangeLine['kind']): number =>
    Number(totals.find(([name]) => name === kind)?.[1] ?? 0);
  return {
    added: total('added'),
    removed: total('removed'),
    changed: total('new'),
    async lines(start, count, job) {
      const sql = `SELECT kind, line FROM ${result} WHERE rowid >= ${Math.trunc(start)} AND rowid < ${Math.trunc(start + count)} ORDER BY rowid`;
      return (await database.run(sql, job)).map(([kind, line]) => ({
        kind: kind as ChangeLine['kind'],
        fields: line!.slice(1).split(SEPARATOR, width),
      }));
    },
  };
}
