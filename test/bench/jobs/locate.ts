import { formatBytes } from '../../../src/core/base/format.ts';
import { inMiB, LAST_TABLE, lastTableOfPgbench, type BenchJob } from '../job.ts';
import { withCustomArchive } from '../custom-archive.ts';
import { dumpscope, observe } from '../measure.ts';
import { CODECS } from '../workloads.ts';

export const jobs: BenchJob[] = [
  {
    id: 'last-table-time',
    title: 'Last table of pgbench without offsets, none',
    must: 0.05,
    measure: lastTableOfPgbench,
  },
  ...CODECS.map((codec): BenchJob => ({
    id: `last-table-read-${codec}`,
    title: `Bytes read for the last table of events, ${codec}`,
    must: 8,
    unit: 'MiB',
    async measure({ workloads }) {
      const path = await workloads.path(`events-${codec}.dump`);
      const { bytesRead, peakBytes } = await observe(dumpscope('sql', ...LAST_TABLE, path));
      if (bytesRead === undefined) return 'needs Linux';
      return { value: inMiB(bytesRead), detail: 'the whole process, its own code included', peakBytes };
    },
  })),
  {
    id: 'place-blocks-gzip',
    title: 'Place every block of eight tables without offsets, gzip',
    must: 64,
    unit: 'reads a table',
    async measure({ workloads }) {
      return withCustomArchive(await workloads.path('eight-gzip.dump'), {}, async (archive, data) => {
        for (const entry of data) await archive.extent(entry);
        const { reads, bytesRead } = archive.locator.source;
        const largeTables = data.length - 1;
        return { value: reads / largeTables, detail: `${reads} reads, ${formatBytes(bytesRead)}` };
      });
    },
  },
];
