import type { Job } from '../../base/job.ts';
import { toCell } from '../../rows/copy-text.ts';
import type { Row } from '../../rows/row.ts';
import { sqlOf } from './column-sql.ts';
import { storedColumn, type ValueType } from './duckdb.ts';
import type { Bucket, Profile } from './profile-model.ts';
import type { Ordering, Relation } from './relation.ts';
import { describeType, spell } from './spelling.ts';

const MAX_FREQUENT = 10;
const MAX_BUCKETS = 24;
const MAX_VALUE = 300;

function shortened(field: string): string {
  return `if(length(${field}) > ${MAX_VALUE}, left(${field}, ${MAX_VALUE}) || '…', ${field})`;
}

/** Exact figures for one column. */
export async function profileColumn(
  relation: Relation,
  position: number,
  { rows, key }: Ordering,
  job: Job,
): Promise<Profile> {
  const { database, stored } = relation;
  const column = relation.columns[position]!;
  const values = (await relation.values([position], job))[0]!;
  const [value, field] = [sqlOf(values.value), sqlOf(column.field)];
  const run = (sql: string): Promise<Row[]> => database.run(sql, job, `Profiling ${column.name}`);
  const where = `WHERE ${storedColumn(position)} IS NOT NULL`;
  const [from, keyed] = [`FROM ${stored.table} ${where}`, `FROM ${rows} ${where}`];

  const [counts] = await run(`SELECT count(*), count(DISTINCT ${key}) ${keyed}`);
  const extreme = async (direction: string): Promise<string | undefined> => {
    const [row] = await run(`SELECT ${shortened(field)} ${keyed} ORDER BY ${key} ${direction} LIMIT 1`);
    return row && toCell(row[0]!)!;
  };
  const frequent =
    await run(`SELECT ${shortened('field')}, n FROM (SELECT min(${field}) AS field, count(*) AS n ${keyed}
    GROUP BY ${key} HAVING n > 1 ORDER BY n DESC, field LIMIT ${MAX_FREQUENT}) ORDER BY n DESC, field`);
  const { type } = (await database.describe(`SELECT ${value} ${from}`, job))[0]!;
  return {
    rows: stored.rows,
    nulls: stored.rows - Number(counts![0]),
    distinct: Number(counts![1]),
    minimum: await extreme('ASC'),
    maximum: await extreme('DESC'),
    frequent: frequent.map(([text, rows]) => ({ value: toCell(text!)!, rows: Number(rows) })),
    histogram: await histogram(run, value, type, from),
  };
}

async function histogram(
  run: (sql: string) => Promise<Row[]>,
  value: string,
  type: ValueType,
  from: string,
): Promise<Profile['histogram']> {
  const { category } = describeType(type);
  const timed =
    category === 'date' || category === 'timestamp' || type.id === 'INTERVAL' || type.id === 'TIME';
  const ofValues = timed || category === 'number';
  const length =
    category === 'bytes'
      ? `octet_length(${value})`
      : category === 'array'
        ? `len(${value})`
        : `length(${spell(value, type)})`;
  const point = ofValues ? value : length;
  const points = `FROM (SELECT ${point} AS point, ${timed ? 'epoch(point)' : 'point::DOUBLE'} AS x ${from}) WHERE isfinite(x)`;
  const of = ofValues ? 'values' : 'lengths';

  const [extent] = await run(`SELECT min(x), max(x), bool_and(x = floor(x)) ${points}`);
  if (extent![0] === null) return { of, buckets: [] };
  const [low, high] = [Number(extent![0]), Number(extent![1])];
  // Whole numbers and days get buckets of a whole width, or some would hold more of them than others.
  const step = type.id === 'DATE' ? 86_400 : extent![2] === 'true' ? 1 : 0;
  const even = high / MAX_BUCKETS - low / MAX_BUCKETS;
  const width = (step ? (Math.floor(even / step) + 1) * step : even) || 1;
  const label = (sql: string): string => (ofValues ? spell(sql, type) : `${sql}::VARCHAR`);
  const offset = Number.isFinite(high - low)
    ? `(x - '${low}'::DOUBLE) / '${width}'::DOUBLE`
    : `x / '${width}'::DOUBLE - '${low / width}'::DOUBLE`;
  const found = await run(`SELECT bucket, n, ${label('low')}, ${label('high')} FROM (
    SELECT least(floor(${offset}), ${MAX_BUCKETS - 1})::INTEGER AS bucket, count(*) AS n, min(point) AS low, max(point) AS high
    ${points} GROUP BY 1)`);
  const buckets: (Bucket | undefined)[] = [];
  for (const [at, rows, least, greatest] of found)
    buckets[Number(at)] = { range: [least!, greatest!], rows: Number(rows) };
  return { of, buckets: Array.from(buckets, (bucket) => bucket ?? { rows: 0 }) };
}
