import type { TypeCategory } from '../../catalog/model.ts';
import type { ValueType } from './duckdb.ts';

const SEQUENCES = ['LIST', 'ARRAY'];
const RECORDS = ['STRUCT', 'TUPLE'];

/** DuckDB's types under PostgreSQL's names. */
const KNOWN: Record<string, [name: string, category?: TypeCategory]> = {
  BOOLEAN: ['boolean', 'boolean'],
  TINYINT: ['smallint', 'number'],
  UTINYINT: ['smallint', 'number'],
  SMALLINT: ['smallint', 'number'],
  USMALLINT: ['integer', 'number'],
  INTEGER: ['integer', 'number'],
  UINTEGER: ['bigint', 'number'],
  BIGINT: ['bigint', 'number'],
  UBIGINT: ['numeric', 'number'],
  HUGEINT: ['numeric', 'number'],
  UHUGEINT: ['numeric', 'number'],
  BIGNUM: ['numeric', 'number'],
  FLOAT: ['real', 'number'],
  DOUBLE: ['double precision', 'number'],
  DATE: ['date', 'date'],
  TIMESTAMP: ['timestamp without time zone', 'timestamp'],
  TIMESTAMP_TZ: ['timestamp with time zone', 'timestamp'],
  TIME: ['time without time zone'],
  TIME_TZ: ['time with time zone'],
  VARCHAR: ['text'],
  SQLNULL: ['text'],
  JSON: ['json', 'json'],
  BLOB: ['bytea', 'bytes'],
  ENUM: ['enum', 'enum'],
};

export function describeType(type: ValueType): { typeName: string; category: TypeCategory } {
  if (type.id === 'DECIMAL') return { typeName: type.sql.replace('DECIMAL', 'numeric'), category: 'number' };
  if (RECORDS.includes(type.id)) return { typeName: 'record', category: 'composite' };
  if (SEQUENCES.includes(type.id)) {
    return { typeName: `${describeType(type.parts[0]!).typeName}[]`, category: 'array' };
  }
  const [typeName, category = 'text'] = KNOWN[type.id] ?? [type.id.toLowerCase()];
  return { typeName, category };
}

/** SQL for the text that PostgreSQL would print for a value. */
export function spell(value: string, { id, sql, parts }: ValueType): string {
  if (SEQUENCES.includes(id)) {
    const element = spell('item', parts[0]!);
    const item = SEQUENCES.includes(parts[0]!.id)
      ? `coalesce(${element}, 'NULL')`
      : `dumpscope_element(${element})`;
    return `('{' || array_to_string(list_transform(${value}, lambda item: ${item}), ',') || '}')`;
  }
  if (RECORDS.includes(id)) {
    const members = parts.map(
      (part, at) => `dumpscope_member(${spell(`struct_extract_at(${value}, ${at + 1})`, part)})`,
    );
    return `CASE WHEN ${value} IS NOT NULL THEN '(' || concat_ws(',', ${members.join()}) || ')' END`;
  }
  if (id === 'DATE' || id.startsWith('TIMESTAMP')) return `dumpscope_moment(${value})`;
  switch (id) {
    case 'BOOLEAN':
      return `left(${value}::VARCHAR, 1)`;
    case 'FLOAT':
      return `dumpscope_float(${value}, 1e6)`;
    case 'DOUBLE':
      return `dumpscope_float(${value}, 1e15)`;
    case 'INTERVAL':
      return `dumpscope_interval(${value})`;
    case 'BLOB':
      return `('\\x' || lower(hex(${value})))`;
    case 'DECIMAL':
      // With no room for a digit before the point, DuckDB writes ".5".
      if (/\((\d+),\1\)/.test(sql)) return `replace(${value}::VARCHAR, '.', '0.')`;
  }
  return `${value}::VARCHAR`;
}

/** The same text as a raw batch spells it. `escape` gives SQL for that form of any text. */
export function spellField(value: string, type: ValueType, escape: (text: string) => string): string {
  const { category } = describeType(type);
  if (category === 'bytes') return `('\\\\x' || lower(hex(${value})))`;
  const plain = ['number', 'boolean', 'date', 'timestamp'].includes(category);
  return plain ? spell(value, type) : escape(spell(value, type));
}
