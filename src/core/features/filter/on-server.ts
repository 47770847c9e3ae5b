import type { Archive } from '../../archive/archive.ts';
import type { Raw } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { quoteName } from '../../base/quoting.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { notSeekable } from '../../io/source.ts';
import { noticesOf } from '../../postgres/answer.ts';
import { columnTypes, type ColumnType } from '../../postgres/column-types.ts';
import { PostgresError, rowsAmong } from '../../postgres/connection.ts';
import { databaseOfTable, type SessionOptions } from '../../postgres/database.ts';
import { bind, EXECUTE, parse, SYNC } from '../../postgres/wire.ts';
import { NULL_FIELD, rawToText, toCell } from '../../rows/copy-text.ts';
import { tokenize } from '../../sql/tokens.ts';

export interface FilterContext {
  archive: Archive;
  table: Table;
  /** Those that the rows have. */
  columns: readonly Column[];
  session: SessionOptions;
}

/** Gives the field of a batch's row at a position. */
export type FieldReader = (row: number, position: number) => Raw;

/** Gives those of some rows of a batch that pass. */
export type RowTest = (rows: number[], field: FieldReader, job: Job) => Promise<number[]>;

/**
 * Has the embedded PostgreSQL check a condition now, and evaluate it for each batch. The table is never loaded:
 * the columns that the condition names go to the server as arrays.
 */
export async function serverTest(context: FilterContext, condition: string, job: Job): Promise<RowTest> {
  const { archive, table, columns, session } = context;
  requireOneExpression(condition);
  const used = usedColumns(context, condition);
  const stored = used.filter((column) => columns.includes(column));
  const positions = stored.map((column) => columns.indexOf(column));
  const database = await databaseOfTable(archive, table, job);

  const { sql, plan } = await database.exclusive(job, async () => {
    const types = await columnTypes(database, table, used, job);
    const statement = (array: (at: number) => string): string =>
      statementFor(table, types, stored, array, condition);
    const planned = statement(() => "'{}'");
    const plan = await database.plan(planned, session, job).catch(withZoneError);
    if (plan.usage.columns.size > 0 && !archive.loaded)
      throw notSeekable('The condition reads a table, which a script in a pipe does not allow.');
    const changes = [...types.values()].flatMap(({ notice }) => notice ?? []);
    for (const notice of [...new Set(changes), ...noticesOf(database, planned, plan, session)])
      job.onNotice?.(notice);
    return { sql: statement((at) => `$${at + 1}`), plan };
  });

  return async (rows, field, batchJob) => {
    if (rows.length === 0) return rows;
    const arrays = positions.map((position) => arrayOf(rows.map((row) => field(row, position))));
    const request = [parse(sql), bind([`{${rows.join()}}`, ...arrays]), EXECUTE, SYNC];
    // The caller shows how far the table has been read.
    const quiet = { signal: batchJob.signal };
    const [passed] = await database.exclusive(quiet, async () =>
      rowsAmong(await database.execute(request, plan, session, quiet)),
    );
    return (JSON.parse(`[${passed![0] ?? ''}]`) as number[]).sort((a, b) => a - b);
  };
}

function withZoneError(error: unknown): never {
  if (!(error instanceof PostgresError) || !error.message.includes('parameter "TimeZone"')) throw error;
  throw new DumpError('usage', `${error.message}.`, {
    hint: 'Name a time zone with --timezone, such as Europe/Paris.',
  });
}

/** It is put in parentheses, which it must not close. */
function requireOneExpression(condition: string): void {
  let depth = 0;
  for (const { kind, value } of tokenize(condition)) {
    if (kind !== 'symbol') continue;
    depth += value === '(' ? 1 : value === ')' ? -1 : 0;
    if (depth < 0 || value === ';' || value === '$')
      throw new DumpError('query', `syntax error at or near "${value}"`);
  }
}

/** Those that the condition names, and those that the generated ones among them are worked out from. */
function usedColumns({ table, columns }: FilterContext, condition: string): Column[] {
  const all = [...columns, ...generatedColumns(table, columns)];
  const namedIn = (sql: string): Column[] => {
    const words = [...tokenize(sql)].map(({ kind, value }) => (kind === 'string' ? '' : value));
    const isWholeRow = words.some(
      (word, at) =>
        word === table.name && words[at - 1] !== 'from' && (words[at + 1] !== '.' || words[at + 2] === '*'),
    );
    const isColumn = all.some(({ name }) => name === table.name);
    return isWholeRow && !isColumn ? all : all.filter(({ name }) => words.includes(name));
  };
  const used = new Set(namedIn(condition).flatMap((column) => [column, ...namedIn(column.generated ?? '')]));
  const place = (column: Column): number => table.columns.findIndex(({ name }) => name === column.name);
  return [...used].sort((a, b) => place(a) - place(b));
}

export function generatedColumns(table: Table, stored: readonly Column[]): Column[] {
  return table.columns.filter(
    ({ name, generated }) => generated !== undefined && !stored.some((column) => column.name === name),
  );
}

/** `array` gives SQL for the rows' numbers at 0, and then for the fields of each stored column. */
function statementFor(
  table: Table,
  types: ReadonlyMap<Column, ColumnType>,
  stored: readonly Column[],
  array: (at: number) => string,
  condition: string,
): string {
  const typed = (column: Column, value: string): string => {
    const { type, collate } = types.get(column)!;
    return `CAST(${value} AS ${type}) ${collate} AS ${quoteName(column.name)}`;
  };
  const fields = stored.map((_, at) => `dumpscope_${at}`);
  const arrays = [
    `${array(0)}::pg_catalog.int4[]`,
    ...stored.map((_, at) => `${array(at + 1)}::pg_catalog.text[]`),
  ];
  const values = stored.map((column, at) => typed(column, fields[at]!));
  const row = [...types.keys()].map((column) =>
    stored.includes(column) ? quoteName(column.name) : typed(column, `(${column.generated})`),
  );
  return `SELECT pg_catalog.string_agg(dumpscope_row::pg_catalog.text, ',')
    FROM unnest(${arrays.join()}) AS dumpscope_batch (${['dumpscope_row', ...fields].join()}),
    LATERAL (SELECT ${row.join()} FROM (SELECT ${values.join()}) AS dumpscope_stored) AS ${quoteName(table.name)}
    WHERE (${condition}\n)`;
}

function arrayOf(fields: readonly Raw[]): string {
  const elements = fields.map((field) => {
    if (field === NULL_FIELD) return 'NULL';
    return /["\\]/.test(field) ? `"${toCell(field)!.replace(/["\\]/g, '\\$&')}"` : `"${field}"`;
  });
  return rawToText(`{${elements.join()}}`);
}
