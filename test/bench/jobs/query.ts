import { createHash } from 'node:crypto';
import { DuckDbQueries } from '../../../src/core/features/query/duckdb-queries.ts';
import { openDuckDb } from '../../../src/node/duckdb/database.ts';
import { openPath } from '../../../src/node/open.ts';
import { formatMs, ratio, type BenchJob } from '../job.ts';
import { dumpscope, median, observe, race, timed } from '../measure.ts';
import { restored } from '../restored.ts';

const BY_KIND = "SELECT payload ->> 'kind' AS kind, count(*), sum(amount) FROM events GROUP BY 1 ORDER BY 1";
const BY_DOMAIN = "SELECT split_part(email, '@', 2), count(note), max(created_at) FROM events GROUP BY 1";
/** Each run reads the whole table. */
const MAX_RUNS = 3;

export const jobs: BenchJob[] = [
  {
    id: 'query-first',
    title: 'From the gzip events dump to a GROUP BY answer',
    must: 0.33,
    async measure(bench) {
      const ours = dumpscope('query', await bench.workloads.path('events-gzip.dump'), BY_KIND);
      const seen = await observe(ours);
      const { server, database, ms: restoreMs } = await restored(bench);
      let answer = '';
      const queryMs = await timed(
        async () => (answer = server.psql(database, `COPY (${BY_KIND}) TO STDOUT (FORMAT csv, HEADER)`)),
      );
      if (createHash('sha256').update(`${answer}\n`).digest('hex') !== seen.outputHash)
        throw new Error("The answer is not PostgreSQL's.");
      const [ourMs] = await race([ours], Math.min(bench.runs, MAX_RUNS));
      return { ...ratio(ourMs!, restoreMs + queryMs, 'pg_restore and psql'), peakBytes: seen.peakBytes };
    },
  },
  ...Object.entries({
    'query-columns': ['query', 'SELECT * FROM answers'],
    'query-columns-parquet': ['export', '--table=answers', '--format=parquet'],
  }).map(([id, [command, ...args]]): BenchJob => ({
    id,
    title: `One row of 1,600 columns: ${command} ${args.join(' ')}`,
    must: 3,
    unit: 's',
    async measure({ workloads, runs }) {
      const ours = dumpscope(command!, await workloads.path('columns.dump'), ...args);
      const { peakBytes } = await observe(ours);
      const [ms] = await race([ours], Math.min(runs, MAX_RUNS));
      return { value: ms! / 1000, peakBytes };
    },
  })),
  {
    id: 'query-second',
    title: 'A second query on events, on other columns',
    must: 1,
    unit: 's',
    async measure({ workloads, runs }) {
      const path = await workloads.path('events-gzip.dump');
      const times = [];
      for (let run = 0; run < Math.min(runs, MAX_RUNS); run++) {
        const [dump, database] = await Promise.all([openPath(path, { cache: false }), openDuckDb()]);
        const session = new DuckDbQueries(dump.archive, database);
        await session.query(BY_KIND);
        const started = performance.now();
        await (await session.query(BY_DOMAIN)).result.page(0, 100, {});
        times.push(performance.now() - started);
        await Promise.all([database.close(), dump.close()]);
      }
      return { value: median(times) / 1000, detail: `slowest ${formatMs(Math.max(...times))}` };
    },
  },
];
