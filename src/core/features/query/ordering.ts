import type { Archive } from '../../archive/archive.ts';
import { concat, MiB } from '../../base/bytes.ts';
import { DumpError, type Notice } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { inGroups, type ByteStream } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Column, Table } from '../../catalog/model.ts';
import type { Reply } from '../../io/postgres-backend.ts';
import { collationNotice, DEFAULT_ZONE_NOTICE, noticesOf } from '../../postgres/answer.ts';
import { columnTypes, typeOf, untypedNotice, type ColumnType } from '../../postgres/column-types.ts';
import { messagesOfType, PostgresError } from '../../postgres/connection.ts';
import { embeddedDatabase, type EmbeddedDatabase } from '../../postgres/database.ts';
import { hasByteOrder, settingsOf } from '../../postgres/settings.ts';
import { query } from '../../postgres/wire.ts';
import { sqlOf } from './column-sql.ts';
import { dropTable, storedColumn, type DuckDb, type StoredRows } from './duckdb.ts';
import type { Ordering, Relation } from './relation.ts';

/** Where a relation's rows are from, which decides their types and collations. */
export interface OrderContext {
  archive: Archive;
  /** Absent for the result of a query. */
  table?: Table;
  /** In a pg_dumpall file. */
  database?: string;
}

/** The types of DuckDB's that order as PostgreSQL's do. Intervals, lists and zoned times of day do not. */
const SAME_ORDER =
  /^(BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL|FLOAT|DOUBLE|UUID|DATE|TIME|TIMESTAMP.*|ENUM|BLOB)$/;
const PLAIN_TEXT = /^(text|character|character varying)$/;
const COPY_SIZE = 4 * MiB;

/** PostgreSQL's order of a column, or else that of its text, with a notice. The caller drops its `ranks`. */
export async function orderingOf(
  relation: Relation,
  position: number,
  context: OrderContext,
  job: Job,
): Promise<Ordering> {
  const { archive, table } = context;
  const { database, stored } = relation;
  const { name, typeName } = relation.columns[position]!;
  const { value, text } = (await relation.values([position], job))[0]!;
  const asText = (notice: Notice): Ordering => ({ rows: stored.table, key: sqlOf(text), notices: [notice] });
  if (table && !typeName) return asText(untypedNotice(table));

  const column = table?.columns.find((column) => column.name === name) ?? { name, type: typeName };
  const type = typeOf(catalogOf(archive), table ?? { database: context.database, schema: '' }, column);
  const own = { rows: stored.table, key: sqlOf(value), notices: [] };
  const [described] = await database.describe(`SELECT ${own.key} FROM ${stored.table}`, job);
  if (SAME_ORDER.test(described!.type.id)) return own;
  const settings = settingsOf(archive, context);
  const isPlainText = PLAIN_TEXT.test(type.name) && type.dimensions === 0;
  const warnings = isPlainText && !table ? resultCollationNotices(archive, name) : [];
  if (isPlainText && type.collation === undefined && hasByteOrder(settings))
    return { ...own, notices: [collationNotice(settings) ?? [], warnings].flat() };

  try {
    const ranked = await rankedByServer(relation, position, column, context, job);
    return { ...ranked, notices: [...ranked.notices, ...warnings] };
  } catch (error) {
    return asText({ code: 'as-text', message: `${name} is ordered as text. ${whyText(error)}` });
  }
}

/** Only the distinct values go to the server. Their ranks are joined to the rows. */
async function rankedByServer(
  { database, stored, columns }: Relation,
  position: number,
  column: Column,
  context: OrderContext,
  job: Job,
): Promise<Ordering> {
  const { archive, table } = context;
  const task = `Ordering ${column.name}`;
  const field = sqlOf(columns[position]!.field);
  const [distinct, ranks] = [database.newName(), database.newName()];
  const temporary = [distinct];
  try {
    const [count] = await database.run(
      `CREATE TABLE ${distinct} AS SELECT DISTINCT ${field} AS ranked FROM ${stored.table}
        WHERE ${storedColumn(position)} IS NOT NULL`,
      job,
      task,
    );
    const values = numberedValues(database, { table: distinct, rows: Number(count![0]) }, task, job);
    const server = await embeddedDatabase(archive, context, job);
    const { batches, notices } = await server.exclusive(job, async () => {
      const type = table
        ? (await columnTypes(server, table, [column], job)).get(column)!
        : { type: column.type!, collate: '' };
      return rankValues(server, type, values, job);
    });
    const { table: byNumber } = await database.load(batches, 2, job);
    temporary.push(byNumber);
    await database.run(
      `CREATE TABLE ${ranks} AS SELECT ranked, c1::BIGINT AS rank
        FROM ${distinct} JOIN ${byNumber} ON ${distinct}.rowid = c0::BIGINT`,
      job,
      task,
    );
    return { rows: `${stored.table} LEFT JOIN ${ranks} ON ranked = ${field}`, key: 'rank', ranks, notices };
  } finally {
    for (const name of temporary) await dropTable(database, name);
  }
}

/**
 * Takes COPY text of numbered values, and gives that of their numbers and ranks. Equal values have the same rank. It
 * fails before it reads any if the type has no order.
 */
async function rankValues(
  database: EmbeddedDatabase,
  { type, collate, notice }: ColumnType,
  values: ByteStream,
  job: Job,
): Promise<{ batches: ByteStream; notices: Notice[] }> {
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
  return { batches: copiedRows(reply), notices: notice ? [notice] : notices };
}

async function* copiedRows(reply: Reply): ByteStream {
  for await (const rows of messagesOfType('d', reply)) yield concat(rows.map(({ body }) => body));
}

/** In pieces that are worth a trip to the server. */
async function* numberedValues(
  database: DuckDb,
  { table, rows }: StoredRows,
  task: string,
  job: Job,
): ByteStream {
  const lines = database.lines(`SELECT rowid || chr(9) || ranked FROM ${table}`, job);
  let done = 0;
  for await (const group of inGroups(lines, COPY_SIZE)) {
    for (const { count } of group) done += count;
    job.onProgress?.({ task, done, total: rows, unit: 'values' });
    yield concat(group.map(({ bytes }) => bytes));
  }
  // The server does not say how far its sort is.
  job.onProgress?.({ task, done: 0 });
}

/** A server does not tell the collations of a result. */
function resultCollationNotices(archive: Archive, name: string): Notice[] {
  const catalog = catalogOf(archive);
  const mayDiffer = catalog.tables.some((table) =>
    table.columns.some((column) => column.name === name && typeOf(catalog, table, column).collation),
  );
  const message = `${name} is ordered by the database's collation here. For a column's own, use ORDER BY.`;
  return mayDiffer ? [{ code: 'collation', message }] : [];
}

function whyText(error: unknown): string {
  if (error instanceof PostgresError) {
    return error.sqlState === '42883'
      ? 'PostgreSQL has no order for its type.'
      : `PostgreSQL cannot order it: ${error.message}.`;
  }
  if (error instanceof DumpError && error.code === 'unavailable') return error.message;
  throw error;
}
