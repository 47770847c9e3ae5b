import type { Job } from '../../base/job.ts';
import { append } from '../../base/lists.ts';
import { alwaysQuoteName } from '../../base/quoting.ts';
import type { Cell } from '../../rows/row.ts';
import type { DuckDb } from './duckdb.ts';

/** SQL that is worked out from one stored column. */
export interface ColumnSql {
  column: string;
  /** The column's own type, unless that is text. */
  type?: string;
  of: (column: string) => string;
}

/** Below this, a list costs more for each row than it saves in planning. */
const MIN_GROUP = 12;

export function sqlOf({ column, of }: ColumnSql): string {
  return of(column);
}

export function wrapped(inner: ColumnSql, outer: (value: string) => string): ColumnSql {
  return { ...inner, of: (column) => outer(inner.of(column)) };
}

/**
 * The select list and the FROM clause that give these values of `rows`, which is a table and perhaps a WHERE clause.
 * DuckDB's planning time grows faster than the size of a statement, so columns that are treated alike go through one
 * expression, as a list.
 */
export function project(values: readonly ColumnSql[], rows: string): { list: string[]; from: string } {
  const alike = new Map<string, number[]>();
  values.forEach(({ type = '', of }, at) => {
    const sql = of('member');
    // A list would lose the collation.
    if (sql === 'member' || sql.includes(' COLLATE ')) return;
    append(alike, type + sql, at);
  });
  const groups = [...alike.values()].filter((places) => places.length >= MIN_GROUP);
  if (groups.length === 0) return { list: values.map(sqlOf), from: `FROM ${rows}` };

  const grouped = new Map<number, string>();
  const inner = groups.map((places, group) => {
    places.forEach((at, index) => grouped.set(at, `group${group}[${index + 1}]`));
    const columns = places.map((at) => values[at]!.column);
    return `list_transform([${columns.join()}], lambda member: ${values[places[0]!]!.of('member')}) AS group${group}`;
  });
  const list = values.map((value, at) => {
    if (!grouped.has(at)) inner.push(`${sqlOf(value)} AS single${at}`);
    return grouped.get(at) ?? `single${at}`;
  });
  return { list, from: `FROM (SELECT ${inner.join()} FROM ${rows})` };
}

/** DuckDB has no table without columns. */
export function selectList(names: readonly string[], values: readonly string[]): string {
  const list = names.map((name, at) => `${values[at]} AS ${alwaysQuoteName(name)}`);
  return list.join() || 'NULL::VARCHAR AS "(no columns)"';
}

/** One aggregate of each value that is given, all in one pass. The others are NULL. */
export async function aggregateEach(
  database: DuckDb,
  { aggregate, rows, task }: { aggregate: 'min' | 'max' | 'bit_or'; rows: string; task?: string },
  values: readonly (ColumnSql | undefined)[],
  job: Job,
): Promise<Cell[]> {
  const given = values.filter((value) => value !== undefined);
  const { list, from } = project(given, rows);
  const sql = `SELECT ${list.map((value) => `${aggregate}(${value})`).join()} ${from}`;
  const [found = []] = given.length > 0 ? await database.run(sql, job, task) : [];
  return values.map((value) => (value ? found.shift()! : null));
}
