import type { Archive } from '../../core/archive/archive.ts';
import type { Entry } from '../../core/archive/entry.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import type { Table } from '../../core/catalog/model.ts';
import type { Target } from '../../protocol/tree.ts';

const TABLE_TYPES = new Set(['TABLE', 'TABLE DATA']);
export const LARGE_OBJECT_TYPES = new Set(['BLOBS', 'BLOB', 'BLOB METADATA']);

/** The table that an entry defines or holds the rows of. */
export function ownTable(archive: Archive, entry: Entry): Table | undefined {
  return TABLE_TYPES.has(entry.type) ? catalogOf(archive).tableOf(entry) : undefined;
}

export function hasRows(table: Table): boolean {
  return table.data.length > 0 || table.descendants.some((child) => child.data.length > 0);
}

export function targetOf(archive: Archive, entry: Entry): Target {
  const table = ownTable(archive, entry);
  if (table && (hasRows(table) || !archive.loaded)) {
    return { entry: entry.id, views: ['data', 'definition', 'diagram', 'statistics'] };
  }
  if (table || entry.type === 'SCHEMA') return { entry: entry.id, views: ['definition', 'diagram'] };
  if (entry.type === 'BLOBS') return { entry: entry.id, views: ['largeObjects', 'statistics', 'definition'] };
  if (LARGE_OBJECT_TYPES.has(entry.type)) return { entry: entry.id, views: ['largeObjects', 'definition'] };
  return { entry: entry.id, views: ['definition'] };
}
