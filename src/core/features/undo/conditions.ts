// Pieces of SQL about one row of a stage, which is always called `dumped`. Its live row is `live`.

import { quoteLiteral, quoteName, quoteQualified } from '../../base/quoting.ts';
import type { Key, Table } from '../../catalog/model.ts';
import { relationOf } from '../../script/live-script.ts';
import type { Reference } from './stage.ts';

/** Gives the SQL for a column's value. */
export type ValueSql = (column: string) => string;

export const dumped: ValueSql = (column) => `dumped.${quoteName(column)}`;
export const live: ValueSql = (column) => `live.${quoteName(column)}`;

export const IS_LIVE_ROW = `live.tableoid = dumped."#table" AND live.ctid = dumped."#ctid"`;

/** Rows are compared as text, which suits NULL, types such as json that have no `=`, and 1.0 beside 1.00. */
export function textOf(columns: readonly string[], values: ValueSql): string {
  return `ROW(${columns.map(values).join(', ')})::text`;
}

export function areEqual(columns: readonly string[], a: ValueSql, b: ValueSql): string {
  return columns.map((column) => `${a(column)} = ${b(column)}`).join(' AND ');
}

export function verdict(action: 'insert' | 'update' | 'skip' | 'conflict', why: string): string {
  return `"#do" = '${action}', "#why" = ${quoteLiteral(why)}`;
}

/** Whether `target` is the row that `dumped` refers to. */
export function refersTo({ key }: Reference): string {
  const tests = key.targetColumns.map((name, at) => {
    const collation = key.target.columns.find((column) => column.name === name)?.collation;
    return `target.${quoteName(name)} = ${dumped(key.columns[at]!)}${collation ? ` COLLATE ${collation}` : ''}`;
  });
  return tests.join(' AND ');
}

/** Whether it refers to a row that the live database lacks. */
export function lacksTarget(reference: Reference): string {
  const { columns, target } = reference.key;
  const hasValue = columns.map((column) => `${dumped(column)} IS NOT NULL`).join(' AND ');
  return `${hasValue}\n    AND NOT EXISTS (SELECT FROM ${relationOf(target)} target WHERE ${refersTo(reference)})`;
}

/** The rows of the target's stages that meet a condition, as `target`. */
export function stagedTargets({ key, targets }: Reference, condition: string): string {
  const columns = ['"#id"', ...key.targetColumns.map(quoteName)].join(', ');
  return `(${targets.map(({ name }) => `SELECT ${columns} FROM ${name} WHERE ${condition}`).join(' UNION ALL ')}) target`;
}

/** Whether it refers to a row that is put back, or would be but for a conflict. */
export function getsTarget(reference: Reference): string {
  if (reference.targets.length === 0) return 'false';
  return `EXISTS (SELECT FROM ${stagedTargets(reference, `"#do" IN ('insert', 'conflict')`)} WHERE ${refersTo(reference)})`;
}

/** What a key that clears links puts into one of its columns. */
export function clearedValue({ key }: Reference, name: string): string {
  const column = key.table.columns.find((one) => one.name === name);
  const hasDefault = key.onDelete!.action === 'set default' && column?.default;
  return hasDefault ? `CAST(${column.default} AS ${column.type})` : 'NULL';
}

export function regclassOf({ schema, name }: Pick<Table, 'schema' | 'name'>): string {
  return `to_regclass(${quoteLiteral(quoteQualified(schema, name))})`;
}

export function namesArray(names: readonly string[]): string {
  return `ARRAY[${names.map((name) => quoteLiteral(name)).join(', ')}]::name[]`;
}

/** Whether the live table still has a key. */
export function hasKey(table: Table, { columns }: Key): string {
  return `EXISTS (SELECT FROM pg_index WHERE indrelid = ${regclassOf(table)} AND indisunique AND indpred IS NULL AND indexprs IS NULL
      AND ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = indrelid
        AND attnum = ANY (indkey[0:cardinality(indclass::oid[]) - 1])) <@ ${namesArray(columns)})`;
}
