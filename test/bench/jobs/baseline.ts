import { formatMs, type BenchJob } from '../job.ts';
import { dumpscope, intoPipe, race, type Command } from '../measure.ts';
import { CODECS } from '../workloads.ts';

const GROUPED = "SELECT payload->>'kind', count(*), sum(amount) FROM events GROUP BY 1";

/** By id: a command, its workload and what follows that. They are the jobs that take about a second or more. */
const COMMANDS: Record<string, string[]> = {
  ...Object.fromEntries(CODECS.map((codec) => [`sql-${codec}`, ['sql', `events-${codec}.dump`]])),
  'sql-wide': ['sql', 'wide.dump'],
  'verify-gzip': ['verify', 'events-gzip.dump'],
  'verify-plain': ['verify', 'events.sql'],
  'tables-eight': ['tables', 'eight-zstd.dump'],
  'tables-wide': ['tables', 'wide.dump', '--json'],
  search: ['search', 'events-gzip.dump', 'noah.refund'],
  export: ['export', 'events-gzip.dump', '-t', 'events'],
  filter: ['export', 'events-gzip.dump', '-t', 'events', '--where', 'amount>1900'],
  query: ['query', 'events-gzip.dump', GROUPED],
  diff: ['diff', 'events-gzip.dump', 'events-zstd.dump'],
};

export const jobs: BenchJob[] = Object.entries(COMMANDS).map(([id, [command, ...args]]) => ({
  id: `baseline-${id}`,
  title: `\`${[command, ...args].join(' ')}\`, over the baseline's time`,
  must: 1.15,
  async measure({ workloads, runs, baseline }) {
    if (!baseline) return 'needs --baseline';
    const paths = [];
    for (const arg of args) paths.push(/\.(dump|sql)$/.test(arg) ? await workloads.path(arg) : arg);
    const ours = dumpscope(command!, ...paths);
    const [now, before] = await race([ours, ours.with(1, baseline) as Command].map(intoPipe), runs);
    return { value: now! / before!, detail: `${formatMs(now!)}; baseline ${formatMs(before!)}` };
  },
}));
