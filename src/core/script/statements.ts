import type { Entry } from '../archive/entry.ts';
import type { Raw } from '../base/bytes.ts';
import { decodeRaw } from '../base/encoding.ts';
import { DumpError } from '../base/errors.ts';
import { quoteName, quoteQualified } from '../base/quoting.ts';
import { isRoutine } from './entry-types.ts';

const OWNED_BY_NAME = new Set([
  'COLLATION',
  'CONVERSION',
  'DATABASE',
  'DOMAIN',
  'EVENT TRIGGER',
  'FOREIGN DATA WRAPPER',
  'FOREIGN TABLE',
  'MATERIALIZED VIEW',
  'PROCEDURAL LANGUAGE',
  'PROPERTY GRAPH',
  'PUBLICATION',
  'SCHEMA',
  'SEQUENCE',
  'SERVER',
  'STATISTICS',
  'SUBSCRIPTION',
  'TABLE',
  'TEXT SEARCH CONFIGURATION',
  'TEXT SEARCH DICTIONARY',
  'TYPE',
  'VIEW',
]);

export function qualifiedTag(entry: Entry): Raw {
  return quoteQualified(entry.raw('schema'), entry.raw('tag') ?? '');
}

/** The end of an `ALTER` that gives the object back to its owner, if the entry has an owner of its own. */
export function ownerClause(entry: Entry): Raw | undefined {
  const owner = entry.raw('owner');
  return owner && entry.raw('dropSql') ? ` OWNER TO ${quoteName(owner)}` : undefined;
}

/** How `ALTER` names the object. Indexes, constraints and the like belong to their table, and have no answer. */
export function ownedObject(entry: Entry): Raw | undefined {
  const { type } = entry;
  if (OWNED_BY_NAME.has(type)) return `${type} ${qualifiedTag(entry)}`;
  if (type === 'BLOB') return `LARGE OBJECT ${checkedOid(entry, entry.raw('tag'))}`;
  // Only the drop statement spells out the arguments or the index method.
  if (isRoutine(type) || type.startsWith('OPERATOR')) {
    return entry.raw('dropSql')?.replace(/^DROP |;\s*$/g, '');
  }
  return undefined;
}

/** The objects of a `BLOB METADATA` entry, which keeps one OID on each line in place of SQL. */
export function groupOids(group: Entry): string[] {
  return (group.raw('sql') ?? '')
    .split('\n')
    .filter(Boolean)
    .map((oid) => checkedOid(group, oid));
}

function checkedOid(entry: Entry, oid: Raw | null): string {
  if (oid && /^\d{1,10}$/.test(oid)) return oid;
  throw new DumpError('corrupt', 'The OID of a large object is not a number.', { entry: entry.reference });
}

export function unlinkStatement(oid: string | number, ifExists: boolean | undefined): Raw {
  return ifExists
    ? `SELECT pg_catalog.lo_unlink(oid) FROM pg_catalog.pg_largeobject_metadata WHERE oid = '${oid}';\n`
    : `SELECT pg_catalog.lo_unlink('${oid}');\n`;
}

/** The entry's drop statement, changed so that it passes when the object is not there. */
export function dropIfExists(entry: Entry, drop: Raw): Raw {
  const { type } = entry;
  if (drop.startsWith('--')) return drop;
  if (type.startsWith('BLOB')) return unlinkStatement(checkedOid(entry, entry.raw('oid')), true);
  const guarded = drop.replace(/^ALTER TABLE/, '$& IF EXISTS');
  if (type === 'DEFAULT' || type === 'DATABASE PROPERTIES' || drop.startsWith('CREATE OR REPLACE VIEW')) {
    return guarded;
  }
  const words = `DROP ${type.endsWith('CONSTRAINT') ? 'CONSTRAINT' : type}`;
  return guarded.replace(words, () => `${words} IF EXISTS`);
}

/** The psql command that moves to a database. */
export function connectCommand(name: Raw, entry?: Entry): Raw {
  if (/[\r\n]/.test(name)) {
    throw new DumpError('unsupported', 'psql cannot connect to a database whose name has a line break.', {
      entry: entry?.reference,
      hint: 'Extract its objects without the database itself: leave out --create.',
    });
  }
  if (/^[\w.]*$/.test(name)) return `\\connect ${quoteName(name)}\n`;
  // A connection string keeps "=" and the like literal, and SQL_ASCII makes psql pass its bytes on unchanged.
  const connection = `dbname='${name.replace(/['\\]/g, '\\$&')}'`;
  return `\\encoding SQL_ASCII\n\\connect -reuse-previous=on ${quoteName(connection)}\n`;
}

/** The SQL of one entry, for people: no settings, no comment header and no rows. */
export function displaySql(entry: Entry): string {
  const owner = ownerClause(entry);
  let statements: (string | null | undefined)[];
  if (entry.type === 'BLOB METADATA') {
    const oids = groupOids(entry);
    statements = [
      oids.map((oid) => `SELECT pg_catalog.lo_create('${oid}');`).join('\n'),
      owner && oids.map((oid) => `ALTER LARGE OBJECT ${oid}${owner};`).join('\n'),
    ];
  } else {
    const object = owner && ownedObject(entry);
    const owning = entry.ownerSql ?? (object && `ALTER ${object}${owner};`);
    statements = [entry.raw('sql'), owning, entry.raw('copySql')];
  }
  return statements
    .flatMap((statement) => (statement ? `${decodeRaw(statement, entry.encoding).trim()}\n` : []))
    .join('\n');
}
