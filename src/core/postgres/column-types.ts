import type { Notice } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { Catalog } from '../catalog/catalog.ts';
import type { BaseType, Column, Table } from '../catalog/model.ts';
import type { Scope } from '../catalog/names.ts';
import type { EmbeddedDatabase } from './database.ts';

/** How to give a column's text its type in the server, outside its table. */
export interface ColumnType {
  type: string;
  /** A `COLLATE` clause, or nothing. */
  collate: string;
  /** Set if it is not the type that the dumped server had. */
  notice?: Notice;
}

/** Domains are looked through, since old rows need not pass a constraint that was added as NOT VALID. */
const DESCRIBE = `WITH RECURSIVE typed (name, type, modifier, collated) AS (
    SELECT attname, atttypid, atttypmod, attcollation FROM pg_attribute WHERE attrelid = $1 AND attnum > 0
    UNION ALL SELECT name, typbasetype, typtypmod, collated FROM typed JOIN pg_type ON oid = type WHERE typtype = 'd')
  SELECT name, format_type(type, modifier), nullif(collated, 0)::regcollation
  FROM typed JOIN pg_type ON oid = type WHERE typtype <> 'd'`;

/** Creates the table in the server, without rows. Call it inside `exclusive`. */
export async function columnTypes(
  database: EmbeddedDatabase,
  table: Table,
  columns: readonly Column[],
  job: Job,
): Promise<Map<Column, ColumnType>> {
  const { connection, relations, schema } = database;
  if (table.definition) await database.define('', job, [table]);
  const oid = table.definition && relations.of(table)?.oid;
  const rows = await connection.rolledBack(job, async () => {
    await connection.run("SET LOCAL search_path = ''", job);
    return connection.run(DESCRIBE, job, [String(oid ?? 0)]);
  });
  const described = new Map(rows.map(([name, ...rest]) => [name, rest]));
  const untyped = untypedNotice(table);

  return new Map(
    columns.map((column): [Column, ColumnType] => {
      const [type, collation] = described.get(column.name) ?? [];
      const change = schema.columnChanges.get(table)?.get(column.name);
      const notice = change === undefined ? undefined : { code: 'kept-text', message: change };
      if (!type) return [column, { type: 'pg_catalog.text', collate: '', notice: notice ?? untyped }];
      return [column, { type, collate: collation ? `COLLATE ${collation}` : '', notice }];
    }),
  );
}

export function untypedNotice({ definition, qualifiedName }: Partial<Table>): Notice {
  const cause = definition
    ? 'The embedded PostgreSQL could not create'
    : 'The dump does not give the types of';
  return {
    code: 'untyped',
    message: `${cause} ${qualifiedName}, so its columns are text, and compare as text.`,
  };
}

/** A column's base type, with the collation that the column or its domain has. */
export function typeOf(catalog: Catalog, scope: Scope, { type, collation }: Column): BaseType {
  const base = catalog.baseType(type, scope);
  return collation === undefined ? base : { ...base, collation };
}
