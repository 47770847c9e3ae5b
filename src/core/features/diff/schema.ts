import type { Entry } from '../../archive/entry.ts';
import { printable } from '../../base/printable.ts';
import { isAnnotation, isPrivilege } from '../../script/entry-types.ts';
import { maskSecrets } from '../../sql/secrets.ts';
import { isQualified, wordsOf } from './definitions.ts';
import { AGES, both, type Age, type Pair, type SchemaChange } from './model.ts';
import { LARGE_OBJECT, schemaObjects, THE_DATABASE, type SchemaObject } from './schema-objects.ts';
import type { Side } from './sides.ts';

export interface SchemaOptions {
  ignoreOwners?: boolean;
  ignorePrivileges?: boolean;
}

/** The statements of an object, in a form that is the same whenever they mean the same. */
function meaningOf(object: SchemaObject, implied?: string[]): string {
  let words = wordsOf(object, { implied, catalog: object.catalog });
  if (object.needs === THE_DATABASE) words = words.filter((_, at) => words[at - 1] !== 'database');
  if (!isPrivilege(object.type)) return words.join('\0');
  // Grants are listed in the order they were made. Each keeps the role that made it.
  let role = '';
  const grants = words
    .join('\0')
    .split(/\0;\0?/)
    .flatMap((statement) => {
      if (/^(re)?set\0/.test(statement)) role = statement.startsWith('set') ? statement : '';
      else if (statement) return `${statement}\0${role}`;
      return [];
    });
  return grants.sort().join('\n');
}

function sameDefinition(a: SchemaObject, b: SchemaObject): boolean {
  if (a.tablespace !== b.tablespace || a.accessMethod !== b.accessMethod) return false;
  if (a.sql === b.sql && a.standardStrings === b.standardStrings) return true;
  // Old versions leave out the object's own schema. Between dumps that are alike in this, `public.f()` is not `f()`.
  const alike = a.schema !== '' && !isAnnotation(a.type) && isQualified(a) === isQualified(b);
  const implied = !alike ? undefined : isQualified(a) ? ['pg_catalog'] : [];
  return meaningOf(a, implied) === meaningOf(b, implied);
}

function shown(object: SchemaObject | undefined, owners: boolean): string {
  if (!object) return '';
  const facts = {
    Owner: owners && object.owner,
    Tablespace: object.tablespace,
    'Access method': object.accessMethod,
  };
  const lines = Object.entries(facts).flatMap(([label, value]) =>
    value ? `-- ${label}: ${printable(value)}` : [],
  );
  return `${[...lines, maskSecrets(object.sql, object.standardStrings)].join('\n')}\n`;
}

function changeOf(pair: Partial<Pair<SchemaObject>>, options: SchemaOptions): SchemaChange | undefined {
  const { old: before, new: after } = pair;
  const owners = !options.ignoreOwners && before?.owner !== '' && after?.owner !== '';
  const same = before && after && sameDefinition(before, after);
  if (same && (!owners || before.owner === after.owner)) return undefined;
  const { type, database, schema, name } = (after ?? before)!;
  // The public schema has an entry without statements when only its owner is not the usual one.
  if (options.ignoreOwners && type === 'SCHEMA' && meaningOf((after ?? before)!) === '') return undefined;
  const sql = both((age) => shown(pair[age], owners));
  if (sql.old === sql.new) sql.new += '-- A password has changed.\n';
  const change = !before ? 'added' : after ? 'changed' : 'removed';
  return { change, type, database, schema, name, only: same ? 'owner' : undefined, sql };
}

export function compareSchemas(
  sides: Pair<Side>,
  wanted: (age: Age, entry: Entry) => boolean,
  options: SchemaOptions,
): SchemaChange[] {
  const objects = both((age) =>
    schemaObjects(sides[age], (entry) => wanted(age, entry), !options.ignorePrivileges),
  );
  // A script has its database only with --create, and a large object that comes or goes is a change of the data.
  const present = both((age) => {
    const holders = [...objects[age].values()].filter(
      ({ type }) => type === LARGE_OBJECT || type === THE_DATABASE,
    );
    return new Set(holders.map(({ database, needs }) => `${database}\0${needs}`));
  });
  const counts = ({ database, needs }: SchemaObject): boolean =>
    needs === undefined ||
    (needs === THE_DATABASE && database !== undefined) ||
    AGES.every((age) => present[age].has(`${database}\0${needs}`));

  const changes = [...new Set([...objects.old.keys(), ...objects.new.keys()])].flatMap((identity) => {
    const pair = both((age) => objects[age].get(identity));
    const unknown = AGES.some((age) => !pair[age] && sides[age].incomplete);
    return (!unknown && counts((pair.old ?? pair.new)!) && changeOf(pair, options)) || [];
  });
  const sortKey = ({ database = '', schema, name, type }: SchemaChange): string =>
    [database, schema, name, type].join('\0');
  return changes.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
}
