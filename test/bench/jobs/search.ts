import { inMiB, ratio, type BenchJob } from '../job.ts';
import { dumpscope, observe, pgRestore, race, type Command } from '../measure.ts';

const WORKLOAD = 'events-gzip.dump';
/** In the email of about one row in 1,300. */
const TEXT = 'noah.refund';

function searchJob(
  id: string,
  title: string,
  must: number | undefined,
  ours: string[],
  grep: string[],
): BenchJob {
  return {
    id,
    title,
    must,
    async measure(bench) {
      if (process.platform === 'win32') return 'needs sh and grep';
      const path = await bench.workloads.path(WORKLOAD);
      const search = dumpscope('search', path, ...ours);
      // grep stops at its first match if it sees that its output goes to /dev/null, so wc reads it.
      const script = 'restore=$1 dump=$2; shift 2; "$restore" -f - "$dump" | grep "$@" | wc -l';
      const peer: Command = ['sh', '-c', script, 'sh', ...pgRestore(path), ...grep];
      const { peakBytes } = await observe(search);
      const [ourMs, theirMs] = await race([search, peer], bench.runs);
      return { ...ratio(ourMs!, theirMs!, 'pg_restore and grep'), peakBytes };
    },
  };
}

export const jobs: BenchJob[] = [
  searchJob('search-text', 'Search gzip events for text', 0.7, [TEXT], ['-F', TEXT]),
  searchJob('search-any-case', 'Search gzip events, ignoring case', undefined, ['-i', TEXT], ['-iF', TEXT]),
  {
    id: 'search-memory',
    title: 'Peak memory of a search that decodes every row',
    must: 256,
    unit: 'MiB',
    async measure(bench) {
      const path = await bench.workloads.path(WORKLOAD);
      const { peakBytes } = await observe(dumpscope('search', path, '--regex', `${TEXT}|nowhere`));
      return { value: inMiB(peakBytes!) };
    },
  },
];
