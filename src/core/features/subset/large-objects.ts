import { toHex } from '../../base/bytes.ts';
import type { Job } from '../../base/job.ts';
import type { Archive } from '../../archive/archive.ts';
import { addOids, oidColumns } from '../../script/oid-columns.ts';
import type { TakenRows } from './taken-rows.ts';

/** The large objects that the rows name, whether the dump has them or not. */
export async function oidsOf(archive: Archive, parts: readonly TakenRows[], job: Job): Promise<Set<number>> {
  const oids = new Set<number>();
  for (const part of parts) {
    const positions = oidColumns(archive, part);
    for await (const bytes of positions.length > 0 ? part.read(job) : []) addOids(oids, bytes, positions);
  }
  return oids;
}

/** Statements for one transaction, which make those of the objects that a live database lacks. */
export async function* missingObjects(
  archive: Archive,
  oids: ReadonlySet<number>,
  job: Job,
): AsyncGenerator<string> {
  const ifMissing = "WHERE current_setting('dumpscope.missing')::boolean;\n";
  for (const entry of archive.entries.filter(({ type }) => type === 'BLOBS' && oids.size > 0)) {
    for await (const { oid, data } of archive.largeObjects(entry, job)) {
      if (!oids.has(oid)) continue;
      const isMissing = `NOT EXISTS (SELECT FROM pg_largeobject_metadata WHERE oid = ${oid})`;
      yield `\nSELECT set_config('dumpscope.missing', (${isMissing})::text, true);\nSELECT lo_create(${oid}) ${ifMissing}`;
      let offset = 0;
      for await (const piece of data.bytes(job)) {
        yield `SELECT lo_put(${oid}, ${offset}, '\\x${toHex(piece)}') ${ifMissing}`;
        offset += piece.length;
      }
    }
  }
}
