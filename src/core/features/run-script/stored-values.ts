import type { Archive } from '../../archive/archive.ts';
import { groupBy } from '../../base/lists.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { SqlReader, type QualifiedName } from '../../sql/reader.ts';
import { tokenize } from '../../sql/tokens.ts';
import type { PsqlStatement } from './psql.ts';

const VOLATILE_CALL =
  /^(?:now|(?:clock|statement|transaction)_timestamp|timeofday|random(?:_normal)?|gen_random_(?:uuid|bytes)|gen_salt|uuid_generate_v[14]\w*|uuidv[47])$/;
const VOLATILE_WORD = /^(?:current_(?:date|time|timestamp)|localtime(?:stamp)?)$/;
/** Quick to test, and true of all SQL that `isVolatile`. */
const MAYBE_VOLATILE = /now|time|random|uuid|gen_salt|current_|today|tomorrow|yesterday/i;
/** A view, a check or a default stores nothing by itself. */
const STORES_VALUES =
  /^(?:insert|update|merge|with|do|call|select|create\s+(?:or\s+replace\s+)?(?:function|procedure|rule)|create\s+(?:\w+\s+)?table\s[^(]*\sas)\b/i;

/** Moves past `INSERT INTO table` or `COPY table`, and gives the table. */
export function loadedTable(reader: SqlReader): QualifiedName | undefined {
  return reader.accept('insert', 'into') || reader.accept('copy') ? reader.qualifiedName() : undefined;
}

/** Without the search path of the moment, a bare name could be that of any schema. */
export function isNamed(table: Table, { schema, name }: QualifiedName): boolean {
  return table.name === name && (schema === undefined || schema === table.schema);
}

function isVolatile(sql: string): boolean {
  if (!MAYBE_VOLATILE.test(sql)) return false;
  let previous = '';
  for (const { kind, value } of tokenize(sql, true)) {
    if (kind === 'word' && VOLATILE_WORD.test(value)) return true;
    if (kind === 'symbol' && value === '(' && VOLATILE_CALL.test(previous)) return true;
    // The body of a function is a string.
    if (kind === 'string' && sql.includes(`$${value}$`) && isVolatile(value)) return true;
    previous = kind === 'word' ? value : '';
  }
  return false;
}

function isVolatileValue(sql: string | undefined, { type = '', default: fallback = '' }: Column): boolean {
  if (sql === undefined || /^default$/i.test(sql)) return isVolatile(fallback);
  return (
    isVolatile(sql) || (/^(?:date|time)/.test(type) && /^'(?:now|today|tomorrow|yesterday)\b/i.test(sql))
  );
}

/** Names the columns, then the statements, that have stored what another run would not: the time, or something random. */
export function volatileValues(result: Archive, statements: readonly PsqlStatement[]): string[] {
  const tables = groupBy(catalogOf(result).tables, ({ name }) => name);
  const columns = new Set<string>();
  const others: string[] = [];

  for (const { sql, line } of statements) {
    const reader = new SqlReader(sql);
    const target = loadedTable(reader);
    const named = target ? (tables.get(target.name) ?? []).filter((table) => isNamed(table, target)) : [];
    const mayHold = (table: Table): boolean =>
      MAYBE_VOLATILE.test(sql) || table.columns.some((column) => MAYBE_VOLATILE.test(column.default ?? ''));
    if (named.length > 0 && !named.some(mayHold)) continue;

    const names = reader.nameList();
    const rows = named.length > 0 ? rowsOf(reader) : undefined;
    for (const table of named) {
      table.columns.forEach((column, position) => {
        const at = names ? names.indexOf(column.name) : position;
        const values = rows?.map((row) => row[at]) ?? (at < 0 ? [undefined] : []);
        if (values.some((value) => isVolatileValue(value, column)))
          columns.add(`${table.qualifiedName}.${column.name}`);
      });
    }
    if (rows ? isVolatile(sql.slice(reader.consumed)) : STORES_VALUES.test(sql) && isVolatile(sql))
      others.push(`what line ${line} stores`);
  }
  return [...columns, ...others];
}

/** The expressions of `VALUES`. Undefined where the rows come from elsewhere. */
function rowsOf(reader: SqlReader): string[][] | undefined {
  if (reader.accept('default', 'values')) return [[]];
  while (reader.at('overriding', 'system', 'user', 'value')) reader.next();
  if (!reader.accept('values')) return undefined;
  const rows: string[][] = [];
  do rows.push(reader.list(() => reader.until(',')) ?? []);
  while (reader.accept(','));
  return rows;
}
