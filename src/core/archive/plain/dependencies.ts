import { decodeRaw, encodeRaw } from '../../base/encoding.ts';
import { SqlReader, type QualifiedName } from '../../sql/reader.ts';
import { nameInString } from '../../sql/ddl.ts';
import {
  OUTSIDE_SCHEMAS,
  readOperator,
  RELATIONS,
  ROUTINES,
  TABLE_PARTS,
  type SqlObject,
} from '../../sql/objects.ts';
import type { PlainEntry } from './plain-entry.ts';
import { searchPath } from './session.ts';

/** Entries whose object is one that they are about, and do not make. */
const ABOUT_OTHERS =
  /^(?:COMMENT|SECURITY LABEL|STATEMENT|DEFAULT|ROW SECURITY|ROLE MEMBERSHIP|BLOBS|SEQUENCE .*|PUBLICATION .*|.*(?:ACL|DATA|ATTACH|PROPERTIES))$/;
/** Where a bare name is a table's, and not a column's that is spelt the same. */
const BEFORE_RELATION = new Set(
  'references inherits of from join on table only like setof returns by'.split(' '),
);
const BEFORE_UNSCOPED = new Map([
  ['server', 'SERVER'],
  ['wrapper', 'FOREIGN DATA WRAPPER'],
  ['language', 'PROCEDURAL LANGUAGE'],
  ['publication', 'PUBLICATION'],
  ['schema', 'SCHEMA'],
  ['using', 'ACCESS METHOD'],
  ['method', 'ACCESS METHOD'],
]);
/** What common extensions make, where that does not start with their own name. A dump does not say. */
const EXTENSION_WORDS = new Map([
  ['postgis', /^(?:geometry|geography|box[23]d|st_)/],
  ['uuid-ossp', /^uuid_(?:generate|nil|ns)/],
  ['pgcrypto', /^(?:crypt|digest|hmac|gen_salt|gen_random_|pgp_)/],
  ['pg_trgm', /trgm|similarity/],
  ['btree_gist', /^gist$/],
  ['btree_gin', /^gin$/],
  ['vector', /^(?:vector|halfvec|sparsevec|hnsw|ivfflat)/],
]);

function groupOf(type: string): string {
  return OUTSIDE_SCHEMAS.has(type) ? type : '';
}

function keyOf(
  database: string | undefined,
  object: Pick<SqlObject, 'type' | 'schema' | 'name' | 'table'>,
): string {
  const { type, schema, name, table } = object;
  const scope = TABLE_PARTS.has(type) ? `${type}\0${table?.name}` : groupOf(type);
  return [type === 'ROLE' || type === 'TABLESPACE' ? '' : database, scope, schema, name].join('\0');
}

function provides(extension: PlainEntry, word: string): boolean {
  return EXTENSION_WORDS.get(extension.name)?.test(word) ?? word.startsWith(extension.name);
}

/**
 * Works out what entries depend on from the names in their SQL. A file loads from top to bottom, so only earlier
 * entries count, and the answer never changes as the pass goes on.
 */
export class Dependencies {
  private readonly named = new Map<string, PlainEntry[]>();
  private indexed = 0;

  constructor(private readonly entries: readonly PlainEntry[]) {}

  of(entry: PlainEntry): number[] {
    while (this.indexed < this.entries.length) this.index(this.entries[this.indexed++]!);
    const { object, schema, toc } = entry.identity;
    const found = [
      ...(object ? this.subjects(entry, object) : []),
      ...this.mentioned(entry),
      ...this.unscoped(entry, 'SCHEMA', schema),
      ...this.unscoped(entry, 'ACCESS METHOD', entry.raw('accessMethod')),
      ...(toc?.dependencies.flatMap((id) => this.earlier(entry, `${entry.home}#${id}`)) ?? []),
    ];
    // A foreign key needs its target's key, and a query can group by a key in place of its columns.
    const tables = found.filter(({ type }) => type === 'TABLE');
    const groups = /VIEW$|RULE/.test(entry.type) && /group\s+by/i.test(entry.sql);
    for (const { identity } of entry.type === 'FK CONSTRAINT' ? tables.slice(-1) : groups ? tables : []) {
      if (identity.object)
        found.push(...this.earlier(entry, `keys of ${keyOf(entry.home, identity.object)}`));
    }
    return [...new Set(found.map(({ id }) => id))];
  }

  private index(entry: PlainEntry): void {
    const { home, type, identity } = entry;
    const { object, toc } = identity;
    const add = (key: string): void =>
      void (this.named.get(key)?.push(entry) ?? this.named.set(key, [entry]));
    if (toc) add(`${home}#${toc.id}`);
    if (type === 'EXTENSION') add(`extensions of ${home}`);
    if (type === 'BLOB METADATA') {
      for (const [name] of entry.sql.matchAll(/\d+/g))
        add(keyOf(home, { type: 'LARGE OBJECT', schema: undefined, name }));
    } else if (object && !ABOUT_OTHERS.test(type)) {
      add(keyOf(home, object));
      // The index behind a key has the key's name.
      if (type === 'CONSTRAINT') add(keyOf(home, { ...object, type: 'INDEX' }));
      if (object.table && (type === 'CONSTRAINT' || /^create\s+unique/i.test(entry.sql))) {
        add(`keys of ${keyOf(home, { ...object.table, type: 'TABLE' })}`);
      }
    }
  }

  private earlier(entry: PlainEntry, key: string): PlainEntry[] {
    return this.named.get(key)?.filter(({ id }) => id < entry.id) ?? [];
  }

  private unscoped(entry: PlainEntry, type: string, name: string | null | undefined): PlainEntry[] {
    return name ? this.earlier(entry, keyOf(entry.home, { type, schema: undefined, name })) : [];
  }

  private inSchema(entry: PlainEntry, { schema, name }: QualifiedName): PlainEntry[] {
    for (const candidate of schema === undefined ? searchPath(entry.session) : [schema]) {
      const found = this.earlier(entry, keyOf(entry.home, { type: '', schema: candidate, name }));
      if (found.length > 0) return found;
    }
    return [];
  }

  /** What it is about comes first, as in an archive. */
  private subjects(entry: PlainEntry, object: SqlObject): PlainEntry[] {
    const relation = (name: QualifiedName): PlainEntry[] =>
      this.inSchema(entry, name)
        .filter(({ type }) => RELATIONS.has(type) || type === 'DOMAIN')
        .slice(-1);
    if (RELATIONS.has(object.type) && !object.table) return RELATIONS.has(entry.type) ? [] : relation(object);
    const about = ABOUT_OTHERS.test(entry.type) && object.type !== 'COLUMN';
    const same = about ? this.earlier(entry, keyOf(entry.home, object)) : [];
    const overload = same.filter((other) => other.identity.object?.tag === object.tag);
    if (same.length > 0) return overload.length > 0 ? overload : same;
    return object.table ? relation(object.table) : [];
  }

  private *mentioned(entry: PlainEntry): Generator<PlainEntry> {
    if (/^(?:COMMENT|ACL|SECURITY LABEL|.*DATA)$/.test(entry.type)) return;
    const { encoding } = entry;
    const raw = (name: string): string => (encoding.asciiSafe ? name : encodeRaw(name, encoding));
    const reader = new SqlReader(
      encoding.asciiSafe ? entry.sql : decodeRaw(entry.sql, encoding),
      entry.standardStrings,
    );
    const extensions = this.earlier(entry, `extensions of ${entry.home}`);
    let previous = '';
    while (reader.token) {
      const path = reader.path().map(raw);
      if (path.length === 0) {
        const { kind, value } = reader.next()!;
        const isName = kind === 'string' && (/^(next|set|curr)val$/.test(previous) || reader.at('::'));
        const cast = isName && reader.accept('::') ? reader.token?.value : undefined;
        const name = isName && /^(?:reg|text$|$)/.test(cast ?? '') ? nameInString(raw(value)) : undefined;
        if (name) yield* this.inSchema(entry, name);
        if (value !== '(' && !(value === ',' && previous === 'inherits')) previous = value;
        continue;
      }
      if (previous === 'operator' && path.length === 1) path.push(readOperator(reader));
      yield* this.resolve(entry, path, previous, reader.at('('), extensions);
      if (previous !== 'inherits') previous = path.length === 1 ? path[0]! : '';
    }
  }

  private resolve(
    entry: PlainEntry,
    path: string[],
    previous: string,
    called: boolean,
    extensions: PlainEntry[],
  ): PlainEntry[] {
    const [first, second] = path as [string, string | undefined];
    const unscoped = BEFORE_UNSCOPED.get(previous);
    const found = second === undefined ? [] : this.inSchema(entry, { schema: first, name: second });
    if (found.length === 0) {
      const isRelation = BEFORE_RELATION.has(previous) || entry.type.endsWith('VIEW');
      const fits = ({ type }: PlainEntry): boolean =>
        RELATIONS.has(type)
          ? isRelation
          : ROUTINES.has(type)
            ? called || previous === '='
            : type !== 'INDEX' && type !== 'CONSTRAINT';
      found.push(...this.inSchema(entry, { schema: undefined, name: first }).filter(fits));
      if (unscoped) found.push(...this.unscoped(entry, unscoped, first));
    }
    const { object } = entry.identity;
    const own = (second ?? first) === object?.name;
    // Overloads share a name, and nothing else.
    if (own && ROUTINES.has(entry.type)) return found.filter(({ type }) => !ROUTINES.has(type));
    if (found.length > 0 || own) return found;

    const likely = extensions.filter((extension) => provides(extension, second || first));
    if (likely.length > 0 || second === undefined || second === object?.table?.name) return likely;
    // A name that the file does not define can only come from an extension in that schema.
    return extensions.filter((extension) => this.schemaOf(extension) === first && first !== 'pg_catalog');
  }

  private schemaOf(extension: PlainEntry): string | undefined {
    const reader = new SqlReader(extension.sql);
    reader.until('schema');
    return reader.accept('schema') ? reader.name() : 'public';
  }
}
