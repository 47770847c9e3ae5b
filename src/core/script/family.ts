import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Table } from '../catalog/model.ts';
import { lineage } from '../catalog/relations.ts';
import { isAnnotation, isStatistics } from './entry-types.ts';

/** Entries that complete an object of the given type, and are nothing without it. */
const COMPLETING = new Map([
  ['SEQUENCE', ['SEQUENCE SET']],
  ['DOMAIN', ['CHECK CONSTRAINT', 'CONSTRAINT']],
  ['BLOB METADATA', ['BLOBS']],
  ['PUBLICATION', ['PUBLICATION TABLE', 'PUBLICATION TABLES IN SCHEMA']],
]);

/** The comments, labels and privileges of an entry, and what completes it, such as the value of a sequence. */
export function companionsOf(archive: Archive, entry: Entry): Entry[] {
  const completing = COMPLETING.get(entry.type);
  return catalogOf(archive)
    .dependants(entry)
    .filter((other) => isAnnotation(other.type) || completing?.includes(other.type));
}

export function statisticsOf(archive: Archive, entry: Entry): Entry[] {
  return catalogOf(archive)
    .dependants(entry)
    .filter((other) => isStatistics(other.type));
}

/** The table itself and its partitions at every depth. Tables that merely inherit from it stand alone. */
export function withPartitions(table: Table): Table[] {
  return [table, ...table.descendants.filter((descendant) => descendant.isPartition)];
}

/** A table, and those that it is a partition of, from the nearest to the root. */
export function withPartitionParents(table: Table): Table[] {
  return [...lineage(table, (member) => (member.isPartition ? member.parents : []))];
}

export function rootOf(table: Table): Table {
  return withPartitionParents(table).at(-1)!;
}

/** The table that an entry stands for: its definition does, or its data where the dump has no definition. */
export function tableDefinedBy(archive: Archive, entry: Entry): Table | undefined {
  const table = catalogOf(archive).tableOf(entry);
  return table?.id === entry.id ? table : undefined;
}

/** The entries with all that lies beneath them: for a table, its partitions, rows, indexes, triggers and so on. */
export function withFamilies(archive: Archive, entries: readonly Entry[]): Set<Entry> {
  const family = new Set(entries);
  for (const entry of entries) {
    const table = tableDefinedBy(archive, entry);
    for (const { definition, data, attachments } of table ? withPartitions(table) : []) {
      for (const member of [definition ?? [], data, attachments].flat()) family.add(member);
    }
  }
  for (const entry of family) {
    for (const other of [...companionsOf(archive, entry), ...statisticsOf(archive, entry)]) family.add(other);
  }
  return family;
}
