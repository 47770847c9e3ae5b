import type { Archive } from '../../archive/archive.ts';
import type { Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { Table } from '../../catalog/model.ts';
import { columnsNamed } from '../../rows/columns.ts';
import { bytesOf } from '../../rows/writer.ts';
import { aggregateEach, project, selectList, wrapped, type ColumnSql } from '../query/column-sql.ts';
import type { DuckDb, ValueType } from '../query/duckdb.ts';
import { Relation } from '../query/relation.ts';
import { distinct } from '../query/result-columns.ts';
import { StoredTable } from '../query/stored-table.ts';
import { declaredColumns } from '../query/table-store.ts';
import { withTableRows, type ExportOptions } from './export.ts';

/** The rows that `exportRows` would write, as Parquet. All are read first, since any of them can settle a type. */
export function exportParquet(
  database: DuckDb,
  archive: Archive,
  table: Table,
  options: ExportOptions,
  job: Job = {},
): ByteStream {
  return withTableRows(archive, table, options, job, async function* (rows) {
    const names = rows.columns.map(({ name }) => name);
    const stored = await database.load(bytesOf(rows, job), names.length, job);
    const columns = declaredColumns(archive, table, columnsNamed(table, names));
    const relation = Relation.of(new StoredTable(database, rows.subject, columns, stored));
    try {
      yield* writeParquet(relation, job);
    } finally {
      await relation.drop();
    }
  });
}

export interface ParquetOptions extends Job {
  /** All rows and columns if absent. */
  range?: { start: number; end?: number; columns: readonly number[] };
}

/** Parquet would cut an interval to milliseconds, and drop the zone of a time. It has no such types as the rest. */
const ALWAYS_TEXT = /^(INTERVAL|TIME_TZ|BIT|BIGNUM|UNION|VARIANT|TUPLE)$/;
/** DuckDB would write these as doubles. */
const WIDE_INTEGER = /^U?HUGEINT$/;

function contains(type: ValueType, id: RegExp): boolean {
  return id.test(type.id) || type.parts.some((part) => contains(part, id));
}

/** Gives SQL that is true for a value which Parquet cannot hold. */
function unfitTest(type: ValueType): ((value: string) => string) | undefined {
  if (WIDE_INTEGER.test(type.id))
    return (value) => `TRY_CAST(${value} AS DECIMAL(38,0)) IS NULL AND ${value} IS NOT NULL`;
  if (type.id === 'TIME') return (value) => `${value} = '24:00:00'`;
  if (/^(DATE|TIMESTAMP)/.test(type.id)) return (value) => `isinf(${value})`;
  if (contains(type, /^(DATE|TIME)/))
    return (value) => `regexp_matches(${value}::VARCHAR, 'infinity|24:00:00')`;
  return undefined;
}

/** Typed columns, but text wherever the type would change a value. */
export async function* writeParquet(relation: Relation, options: ParquetOptions): ByteStream {
  const { range, onNotice } = options;
  const { database, stored } = relation;
  const positions = range?.columns ?? relation.columns.map((_, at) => at);
  const within = range ? `WHERE rowid >= ${range.start} AND rowid < ${range.end ?? stored.rows}` : '';
  const rows = `${stored.table} ${within}`;
  const { list, from } = project(await parquetValues(relation, positions, rows, options), rows);
  const given = positions.map((at) => relation.columns[at]!.name);
  const names = distinct(given);
  for (const [at, name] of names.entries())
    if (name !== given[at])
      onNotice?.({ code: 'renamed', message: `${given[at]} is named ${name} in the file.` });
  yield* database.parquet(`SELECT ${selectList(names, list)} ${from}`, options);
}

async function parquetValues(
  relation: Relation,
  positions: readonly number[],
  rows: string,
  job: Job,
): Promise<ColumnSql[]> {
  if (positions.length === 0) return [];
  const { database } = relation;
  const values = await relation.values(positions, job);
  const { list, from } = project(
    values.map(({ value }) => value),
    rows,
  );
  const types = (await database.describe(`SELECT ${list.join()} ${from}`, job)).map(({ type }) => type);
  const tests = types.map(unfitTest).map((test, at) => test && wrapped(values[at]!.value, test));
  const hasUnfit = await aggregateEach(database, { aggregate: 'max', rows }, tests, job);

  return values.map(({ value, text, notice }, at) => {
    const type = types[at]!;
    if (notice?.code === 'kept-text') job.onNotice?.(notice);
    if (type.id === 'VARCHAR' || type.id === 'SQLNULL') return text;
    const unfit =
      hasUnfit[at] === 'true' ||
      contains(type, ALWAYS_TEXT) ||
      type.parts.some((part) => contains(part, WIDE_INTEGER));
    if (!unfit) return WIDE_INTEGER.test(type.id) ? wrapped(value, (sql) => `${sql}::DECIMAL(38,0)`) : value;
    const { name, typeName } = relation.columns[positions[at]!]!;
    const message = `${name} is written as text, because Parquet cannot hold its ${typeName} values exactly.`;
    job.onNotice?.({ code: 'kept-text', message });
    return text;
  });
}
