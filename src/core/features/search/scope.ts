import type { Archive } from '../../archive/archive.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import { lineage } from '../../catalog/relations.ts';
import type { SearchOptions } from './search-dump.ts';

/** Part of a dump, by names as users type them. With neither field, all of it. */
export interface Scope {
  /** As `name` or `schema.name`. Each comes with its partitions and children. */
  tables?: readonly string[];
  schema?: string;
}

/** A plain dump on a pipe shows its tables only as it goes, so call this again after the search. */
export function checkScope(archive: Archive, { tables = [], schema }: Scope): void {
  if (archive.loaded) for (const table of tables) catalogOf(archive).find({ table, schema });
}

/** The options that search all that lies in a scope. */
export function searchWithin(archive: Archive, scope: Scope): SearchOptions {
  const { tables: names, schema } = scope;
  checkScope(archive, scope);
  const inSchema = (table: Table): boolean => schema === undefined || (table.schema || 'public') === schema;
  const named = (table: Table): boolean =>
    inSchema(table) &&
    names!.some((name) => name === table.name || name === `${table.schema || 'public'}.${table.name}`);
  const wanted = (table: Table): boolean =>
    names ? [...lineage(table, ({ parents }) => parents)].some(named) : inSchema(table);
  return {
    tables: wanted,
    largeObjects: !names && schema === undefined,
    definitions(entry) {
      const table = names && catalogOf(archive).tableOf(entry);
      return table ? wanted(table) : !names && (schema ?? entry.schema) === entry.schema;
    },
  };
}
