import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { toRaw } from '../base/bytes.ts';
import type { Job } from '../base/job.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Column, Table } from '../catalog/model.ts';
import { pickColumns } from '../rows/copy-text.ts';
import { spoilsOneTable } from '../rows/counts.ts';
import { readRaw } from '../rows/read.ts';

/** The positions of the columns that can name a large object. Nothing else in a dump links a row to one. */
export function oidColumns(
  archive: Archive,
  { table, columns }: { table: Table; columns: readonly Column[] },
): number[] {
  return columns.flatMap(({ type }, at) =>
    /^(?:oid|(?:.*\.)?lo)$/.test(catalogOf(archive).baseType(type, table).name) ? at : [],
  );
}

export function addOids(oids: Set<number>, rows: Uint8Array, positions: number[]): void {
  for (const [oid] of toRaw(pickColumns(rows, positions)).matchAll(/\d+/g)) oids.add(Number(oid));
}

/** The large objects that the rows of these tables name, whether the dump has them or not. */
export async function oidsIn(archive: Archive, tables: readonly Table[], job: Job): Promise<Set<number>> {
  const oids = new Set<number>();
  for (const table of tables) {
    try {
      for await (const { bytes, columns } of readRaw(archive, table, job))
        addOids(oids, bytes, oidColumns(archive, { table, columns }));
    } catch (error) {
      // Writing the rows meets the same damage.
      if (!spoilsOneTable(error)) throw error;
    }
  }
  return oids;
}

/** Whether an entry may be about one of these large objects. A group is named for its first and last OID. */
export function mayHoldObject(entry: Entry, oids: ReadonlySet<number>): boolean {
  const [, first, last] = /(\d+)(?:\.\.(\d+))?$/.exec(entry.name) ?? [];
  if (last === undefined && first !== undefined) return oids.has(Number(first));
  for (const oid of oids)
    if (first === undefined || (oid >= Number(first) && oid <= Number(last))) return true;
  return false;
}
