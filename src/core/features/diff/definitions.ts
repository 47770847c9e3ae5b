import { quoteName } from '../../base/quoting.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { toField } from '../../rows/copy-text.ts';
import { identityForm } from '../../rows/equality.ts';
import { tokenize, type Token } from '../../sql/tokens.ts';

export interface Definition {
  sql: string;
  schema: string;
  standardStrings: boolean;
  /** The table that it is a partition of, whose key gives its bounds their types. */
  parent?: Table;
}

export interface WordOptions {
  /** Schemas that make no difference in front of a name. The object's own and pg_catalog, unless given. */
  implied?: readonly string[];
  /** With it, a constant is given in the form that its type has in any time zone. */
  catalog?: Catalog;
}

/** Bare, these are values. In quotes they are names. */
const VALUE_WORD = /^(null|true|false|(current_|session_|system_)?user|current_\w+|localtime(stamp)?)$/;
const CAST =
  /::(timestamp(?:\(\d\))? with time zone|double precision|(?:"(?:[^"]|"")*"|[\w$.\x80-\uffff])+)(?:\[\])?/y;

/** Whether the object is named with its schema, as every name is that a pg_dump of 2018 or later writes. */
export function isQualified({ sql, schema, standardStrings }: Definition): boolean {
  let previous: string | undefined;
  for (const { kind, value } of tokenize(sql, standardStrings)) {
    if (value === '.' && previous === schema) return true;
    if (kind !== 'name' && (value === '(' || value === 'as')) break;
    previous = value;
  }
  return false;
}

/** An expression in a partition key has no declared type, so a bound that reads as a zoned timestamp is taken for one. */
function boundTypes({ definition, columns }: Table): (string | undefined)[] {
  const key = /\bPARTITION BY \w+ \((.*)/i.exec(definition?.text('sql') ?? '')?.[1] ?? '';
  if (key.includes('(')) return ['timestamp with time zone'];
  const names = [...tokenize(key)].map(({ value }) => value);
  return columns.filter(({ name }) => names.includes(name)).map(({ type }) => type);
}

function constantOf(
  { value, end }: Token,
  before: string[],
  definition: Definition,
  catalog: Catalog,
): string {
  CAST.lastIndex = end;
  const cast = CAST.exec(definition.sql)?.[0].slice(2);
  const isExpiry = before.at(-2) === 'valid' && before.at(-1) === 'until';
  const isBound = definition.parent && before.includes('values');
  const types = cast ? [cast] : isExpiry ? ['timestamptz'] : isBound ? boundTypes(definition.parent!) : [];
  return types.reduce<string>(
    (field, type) => identityForm({ catalog, type, scope: definition })?.(field) ?? field,
    toField(value),
  );
}

/** SQL without what versions, options and settings write differently: blanks, quotes, implied schemas, time zones. */
export function wordsOf(definition: Definition, { implied, catalog }: WordOptions = {}): string[] {
  const schemas = implied ?? [definition.schema || 'public', 'pg_catalog'];
  const words: string[] = [];
  for (const token of tokenize(definition.sql, definition.standardStrings)) {
    const { kind, value } = token;
    const previous = words.at(-1);
    if (kind === 'string' && previous === '(' && words.at(-2) === 'nextval') {
      const prefix = schemas.map((name) => `${quoteName(name)}.`).find((text) => value.startsWith(text));
      words.push(`'${value.slice(prefix?.length)}`);
    } else if (kind === 'string')
      words.push(`'${catalog ? constantOf(token, words, definition, catalog) : value}`);
    else if (kind === 'name') words.push(VALUE_WORD.test(value) ? `"${value}` : value);
    else if (value === '.' && schemas.includes(previous!)) words.pop();
    else words.push(value === 'procedure' && previous === 'execute' ? 'function' : value);
  }
  return words;
}
