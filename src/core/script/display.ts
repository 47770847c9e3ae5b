import type { Entry } from '../archive/entry.ts';
import { decodeRaw } from '../base/encoding.ts';
import { groupOids, ownedObject, ownerClause } from './statements.ts';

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
