import { createHash } from 'node:crypto';
import { DuckDbQueries } from '../../../src/core/features/query/duckdb-queries.ts';
import { openDuckDb } from '../../../src/node/duckdb/database.ts';
import { openPath } from '../../../src/node/open.ts';
import { corpusPath } from '../../support/corpus.ts';
import { formatMs, ratio, type Bench, type BenchJob, type Result } from '../job.ts';
import { dumpscope, median, observe, race, timed, type Command } from '../measure.ts';
import { restored } from '../restored.ts';

const BY_KIND = "SELECT payload ->> 'kind' AS kind, count(*), sum(amount) FROM events GROUP BY 1 ORDER BY 1";
const BY_DOMAIN = "SELECT split_part(email, '@', 2), count(note), max(created_at) FROM events GROUP BY 1";
const BY_MONTH = "SELECT to_char(created_at, 'YYYY-MM'), sum(amount) FROM events GROUP BY 1 ORDER BY 1";
const SAAS = corpusPath('saas/saas.dump');
const REVENUE =
  "SELECT date_trunc('month', issued_at)::date, sum(net) FROM billing.invoices GROUP BY 1 ORDER BY 1";
/** Each run reads the whole table. */
const MAX_RUNS = 3;

async function besideRestore(bench: Bench, sql: string): Promise<Result> {
  const ours = dumpscope('query', await bench.workloads.path('events-gzip.dump'), sql);
  const seen = await observe(ours);
  const { server, database, ms: restoreMs } = await restored(bench);
  let answer = '';
  const queryMs = await timed(
    async () => (answer = server.psql(database, `COPY (${sql}) TO STDOUT (FORMAT csv, HEADER)`)),
  );
  if (createHash('sha256').update(`${answer}\n`).digest('hex') !== seen.outputHash)
    throw new Error("The answer is not PostgreSQL's.");
  const [ourMs] = await race([ours], Math.min(bench.runs, MAX_RUNS));
  return { ...ratio(ourMs!, restoreMs + queryMs, 'pg_restore and psql'), peakBytes: seen.peakBytes };
}

async function inSeconds({ runs }: Bench, ours: Command): Promise<Result> {
  const { peakBytes } = await observe(ours);
  const [ms] = await race([ours], Math.min(runs, MAX_RUNS));
  return { value: ms! / 1000, peakBytes };
}

export const jobs: BenchJob[] = [
  {
    id: 'query-first',
    title: 'From the gzip events dump to a GROUP BY answer',
    must: 0.33,
    measure: (bench) => besideRestore(bench, BY_KIND),
  },
  {
    id: 'query-postgres',
    title: 'The same for to_char on two columns, which takes the embedded PostgreSQL',
    must: 1,
    measure: (bench) => besideRestore(bench, BY_MONTH),
  },
  {
    id: 'query-saas',
    title: "A first answer of PostgreSQL's from the saas dump",
    must: 2,
    unit: 's',
    measure: (bench) => inSeconds(bench, dumpscope('query', SAAS, REVENUE)),
  },
  {
    id: 'query-wide',
    title: "PostgreSQL's answer on one table of wide",
    must: 5,
    unit: 's',
    measure: async (bench) =>
      inSeconds(
        bench,
        dumpscope('query', await bench.workloads.path('wide.dump'), 'SELECT avg(amount) FROM t00002'),
      ),
  },
  ...Object.entries({
    'query-columns': ['query', 'SELECT * FROM answers'],
    'query-columns-parquet': ['export', '--table=answers', '--format=parquet'],
  }).map(([id, [command, ...args]]): BenchJob => ({
    id,
    title: `One row of 1,600 columns: ${command} ${args.join(' ')}`,
    must: 3,
    unit: 's',
    measure: async (bench) =>
      inSeconds(bench, dumpscope(command!, await bench.workloads.path('columns.dump'), ...args)),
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
