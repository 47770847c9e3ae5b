import { againstPgRestore, type BenchJob } from '../job.ts';
import { CODECS } from '../workloads.ts';

const ONE_TABLE = { none: 0.6, gzip: 0.5, lz4: 1.2, zstd: 1 };

export const jobs: BenchJob[] = [
  ...CODECS.map((codec): BenchJob => ({
    id: `extract-events-${codec}`,
    title: `Extract events, ${codec}`,
    must: ONE_TABLE[codec],
    measure: (bench) => againstPgRestore(bench, 'sql', `events-${codec}.dump`, '-a', '-t', 'events'),
  })),
  ...CODECS.map((codec): BenchJob => ({
    id: `extract-all-${codec}`,
    title: `Whole archive of eight tables to SQL, ${codec}`,
    must: 0.7,
    measure: (bench) => againstPgRestore(bench, 'sql', `eight-${codec}.dump`),
  })),
];
