import { formatBytes } from '../../../src/core/base/format.ts';
import type { ByteSource } from '../../../src/core/io/source.ts';
import {
  againstPgRestore,
  inMiB,
  LAST_TABLE,
  lastTableOfPgbench,
  type Bench,
  type BenchJob,
} from '../job.ts';
import { withCustomArchive } from '../custom-archive.ts';
import { dumpscope, observe, shared } from '../measure.ts';
import { stretch } from '../stretched-source.ts';
import { CODECS } from '../workloads.ts';

const INNER_TABLES = ['middle', 'notes', 'plans', 'sessions'];

/** What it costs to reach each inner table of mixed, in an archive that was just opened. */
async function costsIn(input: string | ByteSource): Promise<{ reads: number[]; bytes: number[] }> {
  const costs = { reads: [] as number[], bytes: [] as number[] };
  for (const name of INNER_TABLES) {
    await withCustomArchive(input, {}, async (archive, data) => {
      await archive.data(data.find((entry) => entry.name === name)!);
      costs.reads.push(archive.locator.source.reads);
      costs.bytes.push(archive.locator.source.bytesRead);
    });
  }
  return costs;
}

function mixedJobs(codec: string): BenchJob[] {
  const pathOf = ({ workloads }: Bench): Promise<string> => workloads.path(`mixed-${codec}.dump`);
  const costs = (bench: Bench) => shared(`mixed ${codec}`, async () => costsIn(await pathOf(bench)));
  return [
    {
      id: `reach-reads-${codec}`,
      title: `Reads to reach an inner table of mixed, ${codec}, the most of four`,
      must: 150,
      unit: 'reads',
      measure: (bench) =>
        costs(bench).then(({ reads }) => ({ value: Math.max(...reads), detail: reads.join(', ') })),
    },
    {
      id: `reach-bytes-${codec}`,
      title: `Bytes read for that, ${codec}`,
      must: 32,
      unit: 'MiB',
      measure: (bench) => costs(bench).then(({ bytes }) => ({ value: inMiB(Math.max(...bytes)) })),
    },
    {
      id: `reach-tenfold-${codec}`,
      title: `Ten times the size: those reads, ${codec}`,
      must: 1.5,
      unit: 'times',
      async measure(bench) {
        const [small, large] = [await costs(bench), await costsIn(await stretch(await pathOf(bench), 10))];
        const value = Math.max(...large.reads.map((reads, at) => reads / small.reads[at]!));
        return { value, detail: large.reads.join(', ') };
      },
    },
  ];
}

export const jobs: BenchJob[] = [
  ...CODECS.flatMap(mixedJobs),
  ...['lz4', 'zstd'].map((codec): BenchJob => ({
    id: `reach-alike-${codec}`,
    title: `Reach the last but one of eight equal tables and extract it, ${codec}`,
    measure: (bench) => againstPgRestore(bench, 'sql', `eight-${codec}.dump`, '-a', '-t', 'events7'),
  })),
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
