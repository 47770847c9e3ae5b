import type { Entry } from '../archive/entry.ts';
import { SqlReader, type QualifiedName } from '../base/sql-reader.ts';
import { acceptCreate, readColumn, readerOf } from './declarations.ts';
import type { BaseType, TypeCategory } from './model.ts';
import type { Names, Scope } from './names.ts';

function byWord<T>(groups: [T, string[]][]): Map<string, T> {
  return new Map(groups.flatMap(([value, words]) => words.map((word) => [word, value] as const)));
}

const CANONICAL_NAMES = byWord([
  ['smallint', ['int2', 'smallserial', 'serial2']],
  ['integer', ['int', 'int4', 'serial', 'serial4']],
  ['bigint', ['int8', 'bigserial', 'serial8']],
  ['numeric', ['decimal', 'dec']],
  ['real', ['float4']],
  ['double precision', ['float', 'float8']],
  ['boolean', ['bool']],
  ['character', ['bpchar']],
  ['character varying', ['varchar']],
  ['bit varying', ['varbit']],
  ['timestamp without time zone', ['timestamp']],
  ['timestamp with time zone', ['timestamptz']],
  ['time without time zone', ['time']],
  ['time with time zone', ['timetz']],
]);

const CATEGORIES = byWord<TypeCategory>([
  ['number', ['smallint', 'integer', 'bigint', 'numeric', 'real', 'double precision', 'oid']],
  ['boolean', ['boolean']],
  ['date', ['date']],
  ['timestamp', ['timestamp without time zone', 'timestamp with time zone']],
  ['json', ['json', 'jsonb']],
  ['bytes', ['bytea']],
  // A bare name means these even where the dump defines a type of the same name.
  [
    'text',
    `text name char character bit uuid money xml interval inet cidr macaddr tsvector tsquery
    point line lseg box path polygon circle`.split(/\s+/),
  ],
]);

// Domains can be built on domains, and in a damaged dump on themselves.
const DEEPEST_DOMAIN = 32;

interface TypeName extends QualifiedName {
  modifiers: number[];
  dimensions: number;
}

function parseTypeName(text: string): TypeName {
  const sql = new SqlReader(text);
  const first = sql.qualifiedName();
  const type: TypeName = { schema: first?.schema, name: first?.name ?? '', modifiers: [], dimensions: 0 };
  while (sql.token) {
    if (sql.at('(')) type.modifiers = sql.list(() => Number(sql.until(',')))!.filter(Number.isFinite);
    else if (sql.accept('array')) type.dimensions += sql.at('[') ? 0 : 1;
    else if (sql.token.kind === 'word') type.name += ` ${sql.name()}`;
    else if (sql.skip().startsWith('[')) type.dimensions++;
  }
  if (type.schema === 'pg_catalog') type.schema = undefined;
  if (type.schema === undefined) type.name = CANONICAL_NAMES.get(type.name) ?? type.name;
  return type;
}

/** The labels of an enum, the fields of a composite type, or the type under a domain. */
export function typeDefinition(entry: Entry): Pick<BaseType, 'labels' | 'fields'> & { over?: string } {
  const sql = readerOf(entry);
  while (!acceptCreate(sql)) if (!sql.nextStatement()) return {};
  if (sql.accept('domain')) {
    sql.qualifiedName();
    sql.accept('as');
    return { over: sql.until('collate', 'default', 'constraint', 'not', 'null', 'check') };
  }
  if (!sql.accept('type') || !sql.qualifiedName() || !sql.accept('as')) return {};
  if (sql.accept('enum')) return { labels: sql.list(() => sql.next()?.value) };
  return { fields: sql.list(() => readColumn(sql)) };
}

export function resolveType(text: string, scope: Scope, types: Names<Entry>, depth = 0): BaseType {
  const type = parseTypeName(text);
  const builtIn = type.schema === undefined ? CATEGORIES.get(type.name) : undefined;
  const entry = builtIn || depth > DEEPEST_DOMAIN ? undefined : types.resolve(scope, type);
  const { over, labels, fields } = entry ? typeDefinition(entry) : {};
  const element: BaseType =
    entry && over
      ? { ...resolveType(over, entry, types, depth + 1), domain: true }
      : {
          name: type.schema === undefined ? type.name : `${type.schema}.${type.name}`,
          modifiers: type.modifiers,
          dimensions: 0,
          category: builtIn ?? (labels ? 'enum' : fields ? 'composite' : 'text'),
          labels,
          fields,
        };
  const dimensions = element.dimensions + type.dimensions;
  return dimensions > 0 ? { ...element, dimensions, category: 'array' } : element;
}
