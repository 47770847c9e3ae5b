import { againstPgRestore, timeBesidePgRestore, type BenchJob } from '../job.ts';
import { dumpscope, pgRestore } from '../measure.ts';

/** pg_restore has no such command, so its time to write the whole archive as SQL stands in. */
function passJob(command: string, workload: string, what: string): BenchJob {
  return {
    id: `small-${workload}-${command}`,
    title: `\`${command}\` of ${what}`,
    must: 4,
    async measure(bench) {
      const path = await bench.workloads.path(`${workload}.dump`);
      return timeBesidePgRestore(bench, dumpscope(command, path), pgRestore('-f', '-', path));
    },
  };
}

export const jobs: BenchJob[] = [
  {
    id: 'small-wide-sql',
    title: 'wide to SQL (20,000 empty tables)',
    must: 2,
    measure: (bench) => againstPgRestore(bench, 'sql', 'wide.dump'),
  },
  {
    id: 'small-objects-sql',
    title: '`sql` of 200,000 small large objects',
    must: 4,
    measure: (bench) => againstPgRestore(bench, 'sql', 'objects.dump'),
  },
  passJob('verify', 'objects', '200,000 small large objects'),
  passJob('tables', 'partitions', '5,000 partitions'),
  passJob('verify', 'partitions', '5,000 partitions'),
];
