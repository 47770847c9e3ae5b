import type { Archive } from '../../archive/archive.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import type { Table } from '../../catalog/model.ts';
import { withPartitions } from '../../script/family.ts';
import { decodeRows, sliceRows } from '../../rows/copy-text.ts';
import { RowScan } from '../../rows/scan.ts';

const SAMPLE_ROWS = 1000;
const SAMPLE_BYTES = 4_000_000;

/** The values other than NULL in the first rows of a table or its partitions, by column. */
export async function sampleValues(archive: Archive, table: Table, job: Job): Promise<Map<string, string[]>> {
  const values = new Map<string, string[]>();
  let [rowsLeft, bytesLeft] = [SAMPLE_ROWS, SAMPLE_BYTES];
  for (const entry of withPartitions(table).flatMap(({ data }) => data)) {
    for await (const { bytes, columns } of new RowScan(archive, entry, job).batches()) {
      await yieldToForeground(job);
      const rows = decodeRows(sliceRows(bytes, 0, rowsLeft), columns.length);
      for (const [at, { name }] of columns.entries())
        values.set(name, [...(values.get(name) ?? []), ...rows.flatMap((row) => row[at] ?? [])]);
      if ((rowsLeft -= rows.length) === 0 || (bytesLeft -= bytes.length) <= 0) return values;
    }
  }
  return values;
}
