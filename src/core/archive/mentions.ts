import type { Raw } from '../base/bytes.ts';
import { decodeRaw, encodeRaw } from '../base/encoding.ts';
import { append } from '../base/lists.ts';
import { isKnownExtension, provides, requires } from '../sql/extensions.ts';
import { namesIn, type NameUse } from '../sql/names.ts';
import { OUTSIDE_SCHEMAS, RELATIONS, ROUTINES, TABLE_PARTS, type SqlObject } from '../sql/objects.ts';
import { SqlReader, type QualifiedName } from '../sql/reader.ts';
import type { Archive } from './archive.ts';
import type { Entry } from './entry.ts';

export interface Mention {
  entry: Entry;
  use: NameUse;
}

/** Entries whose object is one that they are about, and do not make. */
export const ABOUT_OTHERS =
  /^(?:COMMENT|SECURITY LABEL|STATEMENT|DEFAULT|ROW SECURITY|ROLE MEMBERSHIP|BLOBS|SEQUENCE .*|PUBLICATION .*|.*(?:ACL|DATA|ATTACH|PROPERTIES))$/;
const BEFORE_UNSCOPED = new Map([
  ['server', 'SERVER'],
  ['wrapper', 'FOREIGN DATA WRAPPER'],
  ['language', 'PROCEDURAL LANGUAGE'],
  ['publication', 'PUBLICATION'],
  ['schema', 'SCHEMA'],
  ['using', 'ACCESS METHOD'],
  ['method', 'ACCESS METHOD'],
]);
const FOUND_BY_NAME =
  /^(?:(?:FOREIGN )?TABLE|TABLE DATA|.*VIEW|SEQUENCE.*|(?:SHELL )?TYPE|DOMAIN|FUNCTION|PROCEDURE|AGGREGATE)$/;

type Named = Pick<SqlObject, 'type' | 'schema' | 'name' | 'table'>;

export function keyOf(database: string | undefined, { type, schema, name, table }: Named): string {
  const scope = TABLE_PARTS.has(type) ? `${type}\0${table?.name}` : OUTSIDE_SCHEMAS.has(type) ? type : '';
  return [type === 'ROLE' || type === 'TABLESPACE' ? '' : database, scope, schema, name].join('\0');
}

export function isFoundByName(type: string): boolean {
  return FOUND_BY_NAME.test(type);
}

export function mentionsOf(archive: Archive): Mentions {
  return archive.memo.get(Mentions, () => new Mentions(archive.entries, false));
}

export function schemaOfExtension(extension: Entry): Raw | undefined {
  const reader = new SqlReader(extension.raw('sql') ?? '');
  reader.until('schema');
  return reader.accept('schema') ? reader.name() : 'public';
}

/**
 * Finds the entries that SQL names. Plain SQL lists no dependencies, and an archive none of a function's body. A wrong
 * guess costs only a definition too many.
 */
export class Mentions {
  /** Each index is made when it is first asked, and follows the entries as they grow. */
  private readonly byKey = new Map<string, Entry[]>();
  private readonly byName = new Map<string, Entry[]>();
  private readonly indexed = { keys: 0, names: 0 };
  private spellsOutSchemas = false;

  /** With `earlierOnly`, an answer never changes as more entries come. */
  constructor(
    private readonly entries: readonly Entry[],
    private readonly earlierOnly: boolean,
  ) {}

  /** `bodies` adds what the strings of a function or trigger name. */
  *of(entry: Entry, bodies: boolean): Generator<Mention> {
    const { encoding, standardStrings, name } = entry;
    const extensions = this.find(entry, `extensions of ${entry.home}`);
    const sql = encoding.asciiSafe ? (entry.raw('sql') ?? '') : entry.text('sql');
    for (const use of namesIn(sql, standardStrings, bodies)) {
      if (!encoding.asciiSafe) use.path = use.path.map((part) => encodeRaw(part, encoding));
      const found =
        entry.type === 'EXTENSION' && use.previous === 'extension'
          ? extensions.filter((other) => requires(name, other.name))
          : this.resolve(entry, use, extensions);
      for (const other of found) if (other !== entry) yield { entry: other, use };
    }
  }

  /** The tables, types, routines and sequences of this bare name in any schema, with their data. */
  named(name: string): readonly Entry[] {
    while (this.indexed.names < this.entries.length) {
      const entry = this.entries[this.indexed.names++]!;
      const { type } = entry;
      if (!isFoundByName(type)) continue;
      append(
        this.byName,
        ROUTINES.has(type) ? decodeRaw(entry.object!.name, entry.encoding) : entry.name,
        entry,
      );
    }
    return this.byName.get(name) ?? [];
  }

  /** What has this decoded name in the database of `entry`. */
  inSchemaByName(entry: Entry, { schema, name }: QualifiedName): Entry[] {
    const { encoding } = entry;
    return this.inSchema(entry, {
      schema: schema && encodeRaw(schema, encoding),
      name: encodeRaw(name, encoding),
    });
  }

  /** The extensions that may make what has this decoded name, if the dump does not. */
  extensionsMaking(entry: Entry, { schema, name }: QualifiedName): Entry[] {
    if (this.inSchemaByName(entry, { schema, name }).length > 0) return [];
    const path = [schema || 'public', name].map((part) => encodeRaw(part, entry.encoding));
    const use = { path, previous: '', mayBeRelation: true, called: true, late: false };
    return this.providers(entry, use, this.find(entry, `extensions of ${entry.home}`), true);
  }

  /** The entries that make an object, as seen from `entry`. */
  making(entry: Entry, object: Named): Entry[] {
    return this.find(entry, keyOf(entry.home, object));
  }

  /** Code that runs later has the search path of its caller, which could hold any schema. */
  inSchema(entry: Entry, { schema, name }: QualifiedName, late = false): Entry[] {
    const path = late ? [entry.raw('schema') ?? '', 'public'] : this.searchPath(entry);
    for (const candidate of schema === undefined ? path : [schema]) {
      const found = this.making(entry, { type: '', schema: candidate, name });
      if (found.length > 0) return found;
    }
    if (!late || schema !== undefined || this.earlierOnly) return [];
    return this.named(decodeRaw(name, entry.encoding)).filter(
      ({ home, type }) => home === entry.home && !ABOUT_OTHERS.test(type),
    );
  }

  private searchPath(entry: Entry): readonly Raw[] {
    return entry.searchPath ?? (this.spellsOutSchemas ? [] : [entry.raw('schema') ?? '', 'public']);
  }

  private find(entry: Entry, key: string): Entry[] {
    while (this.indexed.keys < this.entries.length) this.index(this.entries[this.indexed.keys++]!);
    const found = this.byKey.get(key) ?? [];
    return found.filter(({ id }) => !this.earlierOnly || id < entry.id);
  }

  private index(entry: Entry): void {
    const { home, type } = entry;
    const add = (object: Named): void => append(this.byKey, keyOf(home, object), entry);
    if (type === 'SEARCHPATH') this.spellsOutSchemas = true;
    if (type === 'EXTENSION') append(this.byKey, `extensions of ${home}`, entry);
    if (type === 'BLOB METADATA') {
      for (const [name] of entry.raw('sql')!.matchAll(/\d+/g))
        add({ type: 'LARGE OBJECT', schema: undefined, name });
    }
    const object = ABOUT_OTHERS.test(type) ? undefined : entry.object;
    if (!object) return;
    add(object);
    // The index behind a key has the key's name, which in an archive's tag follows that of the table.
    if (type === 'CONSTRAINT')
      add({
        ...object,
        type: 'INDEX',
        name: entry.inScript ? object.name : object.name.replace(/^\S+ /, ''),
      });
  }

  private resolve(entry: Entry, use: NameUse, extensions: Entry[]): Entry[] {
    const { path, previous, called, late } = use;
    const [first, second] = path as [string, string | undefined];
    const unscoped = BEFORE_UNSCOPED.get(previous);
    const found = second === undefined ? [] : this.inSchema(entry, { schema: first, name: second });
    if (found.length === 0) {
      const fits = ({ type }: Entry): boolean =>
        RELATIONS.has(type)
          ? use.mayBeRelation || entry.type.endsWith('VIEW')
          : ROUTINES.has(type)
            ? called || previous === '='
            : type !== 'INDEX' && type !== 'CONSTRAINT';
      found.push(...this.inSchema(entry, { schema: undefined, name: first }, late).filter(fits));
      if (unscoped) found.push(...this.making(entry, { type: unscoped, schema: undefined, name: first }));
    }
    const own = !late && (second ?? first) === entry.object?.name;
    // Overloads share a name, and nothing else.
    if (own && ROUTINES.has(entry.type)) return found.filter(({ type }) => !ROUTINES.has(type));
    if (own || found.some(({ type }) => !ROUTINES.has(type))) return found;
    // An extension's function may be overloaded by one in the dump.
    return [...found, ...this.providers(entry, use, extensions, found.length === 0)];
  }

  private providers(entry: Entry, use: NameUse, extensions: Entry[], isUndefined: boolean): Entry[] {
    const { path, previous, called, late } = use;
    const [first, second] = path as [string, string | undefined];
    if (second === undefined) {
      // Without a search path, only what is in no schema can have a bare name.
      const mayBeBare =
        late || BEFORE_UNSCOPED.has(previous) || previous === 'without' || this.searchPath(entry).length > 0;
      return mayBeBare ? extensions.filter(({ name }) => provides(name, first, called)) : [];
    }
    if (first === 'pg_catalog' || second === entry.object?.table?.name) return [];
    const hosted = extensions.filter((extension) => schemaOfExtension(extension) === first);
    const likely = [
      ...hosted.filter(({ name }) => provides(name, second, true)),
      // Some extensions make schemas of their own.
      ...extensions.filter(({ name }) => (called || !late) && provides(name, first)),
    ];
    if (likely.length > 0 || !isUndefined) return likely;
    // A name that the dump does not define can only come from an extension in that schema.
    const unknown = hosted.filter(({ name }) => !isKnownExtension(name));
    return unknown.length > 0 || previous === 'operator' ? unknown : hosted;
  }
}
