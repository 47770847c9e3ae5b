import type { Entry } from '../archive/entry.ts';
import { parseStatement } from '../sql/ddl.ts';
import { SqlReader, type QualifiedName } from '../sql/reader.ts';
import { readCollation, readColumn } from '../sql/table-clauses.ts';
import { readerOf } from './declarations.ts';
import type { BaseType, Column, TypeCategory } from './model.ts';
import { Names, ownName, type Scope } from './names.ts';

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
  [
    'text',
    `text name char character bit uuid money xml interval inet cidr macaddr tsvector tsquery
    point line lseg box path polygon circle`.split(/\s+/),
  ],
]);

/** The grammar knows these, so without quotes they are built in whatever the search path. */
const KEYWORD =
  /^(smallint|int|integer|bigint|numeric|dec|decimal|real|float|boolean|bit|char|character|varchar|time|timestamp|interval|(small|big)?serial[248]?)\b/i;

/** Those of types that a dump does not define: the built-in `box`, and two of PostGIS. */
const DELIMITERS = new Map([
  ['box', ';'],
  ['geometry', ':'],
  ['geography', ':'],
]);

// Domains can be built on domains, and in a damaged dump on themselves.
const MAX_DOMAIN_DEPTH = 32;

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
  return type;
}

function isBuiltIn(name: string): boolean {
  return CATEGORIES.has(name) || CANONICAL_NAMES.has(name);
}

/** The labels of an enum, the fields of a composite type, or the type under a domain. */
function typeDefinition(
  entry: Entry,
): Pick<BaseType, 'labels' | 'fields' | 'collation' | 'delimiter'> & { over?: string } {
  const sql = readerOf(entry);
  while (!sql.at('create')) if (!sql.nextStatement()) return {};
  const { type } = parseStatement(sql);
  if (type === 'DOMAIN') {
    sql.accept('as');
    const over = sql.until('collate', 'default', 'constraint', 'not', 'null', 'check');
    return { over, collation: sql.accept('collate') ? readCollation(sql) : undefined };
  }
  if (type === 'TYPE' && sql.at('('))
    return { delimiter: sql.list(() => (sql.accept('delimiter', '=') ? sql.next()?.value : undefined))?.[0] };
  if (type !== 'TYPE' || !sql.accept('as')) return {};
  if (sql.accept('enum')) return { labels: sql.list(() => sql.next()?.value) };
  return { fields: sql.list(() => readColumn(sql)) };
}

/** The types that a dump defines, and what a type's name means there. It is fed entries in order. */
export class Types {
  private readonly defined = new Names<Entry>();
  /** Those that a bare name in their own schema finds before a built-in type. */
  private readonly hiding = new Names<Entry>();
  private hasSearchPathEntry = false;

  add(entry: Entry): void {
    if (entry.type === 'SEARCHPATH') this.hasSearchPathEntry = true;
    else {
      this.defined.set(entry, ownName(entry), entry);
      if (this.comesBeforeBuiltIns(entry)) this.hiding.set(entry, ownName(entry), entry);
    }
  }

  fields(name: QualifiedName, scope: Scope): readonly Column[] {
    const entry = this.defined.resolve(scope, name);
    return (entry && typeDefinition(entry).fields) ?? [];
  }

  resolve(text: string, scope: Scope, depth = 0): BaseType {
    const type = parseTypeName(text);
    const mayBeHidden = type.schema === undefined && isBuiltIn(type.name) && !KEYWORD.test(text);
    if (mayBeHidden && scope.schema && this.hiding.exact(scope, type)) type.schema = scope.schema;
    if (type.schema === 'pg_catalog') type.schema = undefined;
    if (type.schema === undefined) type.name = CANONICAL_NAMES.get(type.name) ?? type.name;

    const builtIn = type.schema === undefined ? CATEGORIES.get(type.name) : undefined;
    const entry = builtIn || depth > MAX_DOMAIN_DEPTH ? undefined : this.defined.resolve(scope, type);
    const {
      over,
      labels,
      fields,
      collation,
      delimiter = DELIMITERS.get(type.name),
    } = entry ? typeDefinition(entry) : {};
    const element: BaseType =
      entry && over
        ? { ...this.resolve(over, entry, depth + 1), domain: true }
        : {
            name: type.schema === undefined ? type.name : `${type.schema}.${type.name}`,
            modifiers: type.modifiers,
            dimensions: 0,
            category: builtIn ?? (labels ? 'enum' : fields ? 'composite' : 'text'),
            labels,
            fields,
          };
    if (collation) element.collation = collation;
    if (delimiter) element.delimiter = delimiter;
    const dimensions = element.dimensions + type.dimensions;
    return dimensions > 0 ? { ...element, dimensions, category: 'array' } : element;
  }

  /** A server looks in `pg_catalog` first, unless the search path names it later, as that of an old dump does. */
  private comesBeforeBuiltIns(entry: Entry): boolean {
    const path = entry.searchPath;
    if (!path) return !this.hasSearchPathEntry;
    const position = path.indexOf(entry.raw('schema') ?? '');
    return position >= 0 && position < path.indexOf('pg_catalog');
  }
}
