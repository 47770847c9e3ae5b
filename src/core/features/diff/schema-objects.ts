import type { Entry } from '../../archive/entry.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import { SqlReader } from '../../sql/reader.ts';
import { isAnnotation, isDatabase, isPrivilege, isRoutine, isSetting } from '../../script/entry-types.ts';
import { groupOids, ownedObject } from '../../script/statements.ts';
import { wordsOf, type Definition } from './definitions.ts';
import type { Side } from './sides.ts';

/** One thing that a dump defines, whatever entries its version and format spend on it. */
export interface SchemaObject extends Definition {
  type: string;
  database: string | undefined;
  name: string;
  catalog: Catalog;
  /** Empty where the object has none of its own, or the dump does not say. */
  owner: string;
  tablespace: string;
  accessMethod: string;
  /** The database, or the OID of the large object, that it is or is about. It counts only if both dumps have that. */
  needs?: string;
}

export const THE_DATABASE = 'DATABASE';
export const LARGE_OBJECT = 'LARGE OBJECT';

const DATA = new Set([
  'TABLE DATA',
  'BLOBS',
  'BLOB COMMENTS',
  'SEQUENCE SET',
  'MATERIALIZED VIEW DATA',
  'STATISTICS DATA',
  'EXTENDED STATISTICS DATA',
]);
/** Their names are unique only within a table, and old versions leave the table out of the tag. */
const OF_A_TABLE = new Set([
  'CONSTRAINT',
  'CHECK CONSTRAINT',
  'FK CONSTRAINT',
  'DEFAULT',
  'TRIGGER',
  'RULE',
  'POLICY',
]);
/** Old archives put them in a schema all the same. */
const IN_NO_SCHEMA = new Set(['CAST', 'PROCEDURAL LANGUAGE', 'TRANSFORM']);
/** What every database starts with, which some versions and formats write and others leave out. */
const BUILT_IN =
  /^(CREATE SCHEMA "?public"?;|COMMENT ON SCHEMA "?public"? IS 'standard public schema';|(CREATE|COMMENT ON) EXTENSION (IF NOT EXISTS )?"?plpgsql"? .*|CREATE (OR REPLACE )?PROCEDURAL LANGUAGE "?plpgsql"?;)$/i;
/** How a script says what an archive keeps in a field. */
const SET_ACCESS_METHOD = /\s*^ALTER TABLE .* SET ACCESS METHOD (.+);$/m;

/** What follows `ON`. Tags will not do: they vary with the version, and name a whole group of large objects. */
function annotated(entry: Entry): string {
  const sql = new SqlReader(entry.text('sql'), entry.standardStrings);
  while (sql.at('set', 'reset')) sql.nextStatement();
  sql.until('on');
  const ends = entry.type === 'ACL' ? ['to', 'from'] : ['is'];
  return (sql.accept('on') && sql.until(...ends)) || entry.name;
}

function objectsOf(side: Side, entry: Entry, groups: Map<string, string[]>): SchemaObject[] {
  const { type } = entry;
  const hasOwner = isRoutine(type) || /^(OPERATOR|BLOB)/.test(type) || ownedObject(entry) !== undefined;
  const object: SchemaObject = {
    type,
    database: side.databaseOf(entry),
    schema: IN_NO_SCHEMA.has(type) ? '' : entry.schema,
    name: entry.name,
    catalog: side.catalog,
    sql: entry.text('sql').trim(),
    standardStrings: entry.standardStrings,
    owner: hasOwner ? entry.text('owner') : '',
    tablespace: entry.text('tablespace'),
    accessMethod: entry.text('accessMethod').replace(/^heap$/, ''),
  };
  if (type === 'TABLE') {
    const table = side.catalog.tableOf(entry);
    if (table?.isPartition) object.parent = table.parents[0];
  }
  if (BUILT_IN.test(object.sql)) return [];
  // Before version 14 a partition was attached in its own entry.
  if (type === 'TABLE ATTACH') return [{ ...object, type: 'TABLE' }];
  if (entry.relationKind === 'p') {
    object.sql = object.sql.replace(SET_ACCESS_METHOD, (_, name: string) => {
      object.accessMethod = name === 'heap' ? '' : new SqlReader(name).name()!;
      return '';
    });
  }
  if (type.startsWith('BLOB')) {
    const oids = type === 'BLOB' ? [entry.name] : groupOids(entry);
    for (const oid of oids) groups.set(oid, oids);
    const sqlOf = (oid: string): string => `SELECT pg_catalog.lo_create('${oid}');`;
    return oids.map((oid) => ({ ...object, type: LARGE_OBJECT, name: oid, sql: sqlOf(oid), needs: oid }));
  }
  if (isDatabase(type)) return [{ ...object, needs: THE_DATABASE }];
  if (OF_A_TABLE.has(type)) {
    const table = side.catalog.tableOf(entry)?.name;
    if (table !== undefined && !object.name.startsWith(`${table} `)) object.name = `${table} ${object.name}`;
  } else if (type === 'DEFAULT ACL') {
    object.name += ` OF ${entry.text('owner')}${entry.schema && ` IN ${entry.schema}`}`;
  }
  if (!isAnnotation(type)) return [object];

  const name = annotated(entry);
  const first = /^LARGE OBJECT (\d+)$/.exec(name)?.[1];
  if (first === undefined)
    return [{ ...object, name, needs: name.startsWith('DATABASE ') ? THE_DATABASE : undefined }];
  const oids =
    entry.name.startsWith('LARGE OBJECTS') && grantsByObject(object.sql).length <= 1
      ? (groups.get(first) ?? [first])
      : undefined;
  const about = (oid: string, sql: string): SchemaObject => ({
    ...object,
    name: `${LARGE_OBJECT} ${oid}`,
    sql,
    needs: oid,
  });
  // An archive grants to the first of a group, and means all; a script spells each one out.
  if (oids) return oids.map((oid) => about(oid, object.sql.replaceAll(name, `${LARGE_OBJECT} ${oid}`)));
  return type === 'ACL'
    ? grantsByObject(object.sql).map(([oid, sql]) => about(oid, sql))
    : [about(first, object.sql)];
}

const GRANTED_OBJECT = / ON LARGE OBJECT (\d+) /;

/** A line that names no object changes the role, and so belongs to all. */
function grantsByObject(grants: string): [oid: string, sql: string][] {
  const byObject = new Map<string, string[]>();
  const shared: string[] = [];
  for (const line of grants.split('\n')) {
    const oid = GRANTED_OBJECT.exec(line)?.[1];
    if (oid === undefined) for (const lines of [shared, ...byObject.values()]) lines.push(line);
    else byObject.set(oid, [...(byObject.get(oid) ?? shared), line]);
  }
  return [...byObject].map(([oid, lines]) => [oid, lines.join('\n')]);
}

function identityOf(object: SchemaObject): string {
  const { type, database, schema, name, needs } = object;
  // A copy of a database under another name is still the same database.
  if (needs === THE_DATABASE) return [type, database, needs].join('\0');
  const holdsSql = isAnnotation(type) || isRoutine(type) || type === 'CAST' || type === 'TRANSFORM';
  // Only its definition tells an operator's arguments, and the index method of a class or family.
  const detail =
    type.startsWith('OPERATOR') &&
    (object.sql.match(/(?:LEFTARG|RIGHTARG) = .*[^,\n]|USING \S+?(?=;| |$)/gm) ?? []);
  const parts = [
    holdsSql ? wordsOf({ ...object, sql: name }) : name,
    detail ? wordsOf({ ...object, sql: detail.slice(0, 2).join(' ') }) : [],
  ];
  return [type, database, schema, ...parts.flat()].join('\0');
}

/** By identity. Entries that share one, such as the grants on a table and on its columns, are joined. */
export function schemaObjects(
  side: Side,
  wanted: (entry: Entry) => boolean,
  privileges: boolean,
): Map<string, SchemaObject> {
  const objects = new Map<string, SchemaObject>();
  const groups = new Map<string, string[]>();
  for (const entry of side.entries) {
    const { type } = entry;
    if (isSetting(type) || DATA.has(type) || (!privileges && isPrivilege(type)) || !wanted(entry)) continue;
    for (const object of objectsOf(side, entry, groups)) {
      const identity = identityOf(object);
      const earlier = objects.get(identity);
      if (earlier) earlier.sql += `\n${object.sql}`;
      else objects.set(identity, object);
    }
  }
  return objects;
}
