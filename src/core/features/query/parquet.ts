import type { Job } from '../../base/job.ts';
import { alwaysQuoteName } from '../../base/quoting.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { ValueType } from './duckdb.ts';
import type { Relation, RelationColumn } from './relation.ts';
import { distinct } from './result-columns.ts';

export interface ParquetOptions extends Job {
  /** All rows and columns if absent. */
  range?: { start: number; end?: number; columns: readonly number[] };
}

/** Parquet would cut an interval to milliseconds, and drop the zone of a time. It has no such types as the rest. */
const ALWAYS_TEXT = /^(INTERVAL|TIME_TZ|BIT|BIGNUM|UNION|VARIANT|TUPLE|SQLNULL)$/;
/** DuckDB would write these as doubles. */
const WIDE_INTEGER = /^U?HUGEINT$/;

function contains(type: ValueType, id: RegExp): boolean {
  return id.test(type.id) || type.parts.some((part) => contains(part, id));
}

/** SQL that is true for a value which Parquet cannot hold. */
function misfit(value: string, type: ValueType): string | undefined {
  if (WIDE_INTEGER.test(type.id))
    return `TRY_CAST(${value} AS DECIMAL(38,0)) IS NULL AND ${value} IS NOT NULL`;
  if (type.id === 'TIME') return `${value} = '24:00:00'`;
  if (/^(DATE|TIMESTAMP)/.test(type.id)) return `isinf(${value})`;
  return contains(type, /^(DATE|TIME)/)
    ? `regexp_matches(${value}::VARCHAR, 'infinity|24:00:00')`
    : undefined;
}

/** Typed columns, but text wherever the type would change a value. */
export async function* writeParquet(relation: Relation, options: ParquetOptions): ByteStream {
  const { range, onNotice } = options;
  const { database, stored } = relation;
  const columns = range?.columns.map((at) => relation.columns[at]!) ?? relation.columns;
  const rows = range ? `WHERE rowid >= ${range.start} AND rowid < ${range.end ?? stored.rows}` : '';
  const from = `FROM ${stored.table} ${rows}`;
  const names = distinct(columns.map(({ name }) => name));
  const list: string[] = [];
  for (const [at, column] of columns.entries()) {
    const name = names[at]!;
    list.push(`${await parquetValue(relation, column, from, options)} AS ${alwaysQuoteName(name)}`);
    if (name !== column.name)
      onNotice?.({ code: 'renamed', message: `${column.name} is named ${name} in the file.` });
  }
  yield* database.parquet(`SELECT ${list.join() || 'NULL::VARCHAR AS "(no columns)"'} ${from}`, options);
}

async function parquetValue(
  { database }: Relation,
  column: RelationColumn,
  from: string,
  options: ParquetOptions,
): Promise<string> {
  const text = `dumpscope_cell(${column.field})`;
  const { value, notice } = await column.values(options);
  if (notice?.code === 'kept-text') options.onNotice?.(notice);
  const { type } = (await database.describe(`SELECT ${value} ${from}`, options))[0]!;
  if (type.id === 'VARCHAR') return text;

  const test = misfit(value, type);
  const unfit =
    contains(type, ALWAYS_TEXT) ||
    type.parts.some((part) => contains(part, WIDE_INTEGER)) ||
    (test !== undefined &&
      (await database.run(`SELECT 1 FROM (SELECT ${test} AS unfit ${from}) WHERE unfit LIMIT 1`, options))
        .length > 0);
  if (!unfit) return WIDE_INTEGER.test(type.id) ? `${value}::DECIMAL(38,0)` : value;
  const message = `${column.name} is written as text, because Parquet cannot hold its ${column.typeName} values exactly.`;
  if (type.id !== 'SQLNULL') options.onNotice?.({ code: 'kept-text', message });
  return text;
}
