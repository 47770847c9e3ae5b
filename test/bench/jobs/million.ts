import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { Postgres } from '../../support/postgres.ts';
import { formatMs, type Bench, type BenchJob } from '../job.ts';
import { dumpscope, median, timed, type Command } from '../measure.ts';

const rowsOf = ({ workloads }: Bench): number => Math.ceil(1_000_000 * workloads.scale);

/** A million events with a primary key, before and after an UPDATE of all. */
function pair(bench: Bench): [string, string] {
  const [before, after] = ['million.dump', 'million-changed.dump'].map((name) =>
    join(bench.workloads.folder, name),
  );
  if (!existsSync(after!)) {
    console.error('Making million.dump');
    const server = new Postgres({ max_wal_size: '4GB' });
    try {
      const events = readFileSync(join(import.meta.dirname, '../sql/events.sql'), 'utf8');
      server.psql(
        'postgres',
        `${events}ALTER TABLE events ADD PRIMARY KEY (id);`,
        '-v',
        `rows=${rowsOf(bench)}`,
      );
      mkdirSync(bench.workloads.folder, { recursive: true });
      server.dump('postgres', '-Fc', '--no-sync', '-f', before!);
      server.psql('postgres', 'UPDATE events SET amount = amount + 1');
      server.dump('postgres', '-Fc', '--no-sync', '-f', `${after}.partial`);
    } finally {
      server.stop();
    }
    renameSync(`${after}.partial`, after!);
  }
  return [before!, after!];
}

function run([program, ...args]: Command): { output: Buffer; processorMs: number; peakBytes: number } {
  const probe = ['--require', join(import.meta.dirname, '../probe.cjs')];
  const { output } = spawnSync(program, [...probe, ...args], {
    stdio: ['ignore', 'pipe', 'ignore', 'pipe'],
    maxBuffer: Infinity,
  });
  return { output: output[1]!, ...JSON.parse(String(output[3])) };
}

export const jobs: BenchJob[] = [
  {
    id: 'million-diff-sql',
    title: 'Processor time of `diff --sql` for a million changed rows',
    must: 10,
    unit: 's',
    async measure(bench) {
      const runs = Array.from({ length: bench.runs }, () => {
        const { output, ...usage } = run(dumpscope('diff', '--sql', ...pair(bench)));
        const updates = String(output).match(/^UPDATE /gm)?.length;
        if (updates !== rowsOf(bench)) throw new Error(`The script has ${updates} UPDATEs.`);
        return usage;
      });
      return {
        value: median(runs.map(({ processorMs }) => processorMs)) / 1000,
        peakBytes: runs[0]!.peakBytes,
      };
    },
  },
  {
    id: 'million-undo',
    title: 'Writing and running `undo --deleted` for a million rows',
    unit: 's',
    async measure(bench) {
      const [before] = pair(bench);
      const server = new Postgres({ shared_buffers: '128MB', max_wal_size: '4GB' });
      try {
        const database = server.restore(before, '--schema-only');
        const undo = async (...args: string[]): Promise<number[]> => {
          let script: Buffer;
          let report = '';
          const writing = await timed(
            async () => (script = run(dumpscope('undo', before, '-t', 'events', ...args)).output),
          );
          const running = await timed(async () => (report = server.psql(database, script)));
          if (!report.startsWith(`public.events|${rowsOf(bench)}|0|0|`))
            throw new Error(`The report is: ${report}`);
          return [writing, running];
        };
        const deleted = await undo('--deleted');
        server.psql(database, 'UPDATE events SET amount = -1; ANALYZE events;');
        const columns = await undo('--columns', 'amount', '--if-now', 'amount = -1');
        const detail = `${deleted.map(formatMs).join(' + ')}; --columns ${columns.map(formatMs).join(' + ')}`;
        return { value: (deleted[0]! + deleted[1]!) / 1000, detail };
      } finally {
        server.stop();
      }
    },
  },
];
