import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import type { Notice } from '../base/errors.ts';
import { plural } from '../base/format.ts';
import { quoteLiteral, quoteName, quoteQualified } from '../base/quoting.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Column, Table } from '../catalog/model.ts';

const NEXT_VALUE = /^\(*nextval\(\(*'((?:[^']|'')+)'(?:::\w+\)?)*\)+$/i;
const MAX_NAMED = 5;

/** An SQL expression for the sequence whose values the column takes as they are. */
function sequenceOf(
  table: Table,
  { name, type = '', identity, default: expression = '' }: Column,
  isNumber: boolean,
): string | undefined {
  if (identity || /serial\d?$/i.test(type)) {
    const target = quoteLiteral(quoteQualified(table.schema, table.name));
    return `pg_catalog.pg_get_serial_sequence(${target}, ${quoteLiteral(name)})::pg_catalog.regclass`;
  }
  const sequence = NEXT_VALUE.exec(expression)?.[1]?.replaceAll("''", "'");
  if (!sequence || !isNumber) return undefined;
  // Old dumps leave out the schema.
  const qualified = sequence.includes('.') ? sequence : `${quoteName(table.schema)}.${sequence}`;
  return `pg_catalog.to_regclass(${quoteLiteral(qualified)})`;
}

/** Moves the sequence past the values that are in use, and never back. */
function setFromRows(table: Table, column: Column, sequence: string): string {
  const value = `t.${quoteName(column.name)}`;
  return `SELECT pg_catalog.setval(s.seqrelid, used.value::bigint) FROM pg_catalog.pg_sequence s, LATERAL (
    SELECT CASE WHEN s.seqincrement > 0 THEN max(${value}) ELSE min(${value}) END::numeric AS value
    FROM ${quoteQualified(table.schema, table.name)} t WHERE ${value} BETWEEN s.seqmin AND s.seqmax) used
  WHERE s.seqrelid = ${sequence}
    AND (used.value - coalesce(pg_catalog.pg_sequence_last_value(s.seqrelid), s.seqstart::numeric - s.seqincrement)) * s.seqincrement > 0;

`;
}

function lostObjects({ header }: Archive, entries: readonly Entry[]): string | undefined {
  if (entries.some(({ type }) => type === 'BLOBS')) return undefined;
  const countOf = (entry: Entry): number =>
    entry.type === 'BLOB METADATA'
      ? (entry.raw('sql')?.match(/\d+/g)?.length ?? 0)
      : Number(entry.type === 'BLOB');
  const count = entries.reduce((sum, entry) => sum + countOf(entry), 0);
  if (count > 0) return `The contents of ${plural(count, 'large object')} are lost.`;
  // From version 17 on, nothing before the rows tells of them.
  return parseInt(header.dumpVersion ?? '17') >= 17
    ? 'Large objects, if the database had any, are lost: they come after the rows.'
    : undefined;
}

/**
 * A plain dump has its sequence values and large objects after its rows, so a cut takes them too. Gives SQL that sets
 * the sequences of the `written` data from its rows, and what to report.
 */
export function afterCut(archive: Archive, written: readonly Entry[]): { sql: string; losses: Notice[] } {
  const database = archive.entries.at(-1)?.database;
  const entries = archive.entries.filter((entry) => entry.database === database);
  const lastData = entries.findLastIndex(({ section }) => section === 'data');
  if (lastData >= 0 && entries.slice(lastData).some(({ section }) => section === 'post-data'))
    return { sql: '', losses: [] };

  const catalog = catalogOf(archive);
  const filled = new Set(
    written.flatMap((entry) => (entry.database === database && catalog.tableOf(entry)) || []),
  );
  const statements = catalog.tables
    .filter((table) => filled.has(table) || table.descendants.some((child) => filled.has(child)))
    .flatMap((table) =>
      table.columns.flatMap((column) => {
        const isNumber = catalog.baseType(column.type, table).category === 'number';
        const sequence = sequenceOf(table, column, isNumber);
        return sequence ? setFromRows(table, column, sequence) : [];
      }),
    );

  const set = new Set(entries.flatMap((entry) => (entry.type === 'SEQUENCE SET' ? entry.qualifiedName : [])));
  const unset = entries.flatMap(({ type, qualifiedName }) =>
    type === 'SEQUENCE' && !set.has(qualifiedName) ? qualifiedName : [],
  );
  const names = unset.slice(0, MAX_NAMED).join(', ') + (unset.length > MAX_NAMED ? ', …' : '');
  const lacksValues = unset.length > 0 || (set.size === 0 && statements.length > 0);
  const sequences = `The values of sequences are lost${names && ` (${names})`}. One that fills a column is set from the rows that are kept; any other starts again.`;
  const objects = lostObjects(archive, entries);
  return {
    sql: lacksValues ? statements.join('') : '',
    losses: [
      ...(lacksValues ? [{ code: 'lost-sequences', kind: 'loss', message: sequences } as const] : []),
      ...(objects ? [{ code: 'lost-large-objects', kind: 'loss', message: objects } as const] : []),
    ],
  };
}
