import { spawnSync } from 'node:child_process';
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { Postgres } from '../../support/postgres.ts';
import { inMiB, ratio, type Bench, type BenchJob } from '../job.ts';
import { dumpscope, race, type Command } from '../measure.ts';
import { restored } from '../restored.ts';

const CHANGED = 'events-changed-gzip.dump';
/** One row in a hundred: most updated, which moves them to the end of the table, and some deleted or new. */
const CHANGES = `
  UPDATE events SET amount = amount + 1 WHERE id % 1000 % 125 = 1;
  INSERT INTO events SELECT -id, uid, created_at, amount, email, note, payload FROM events WHERE id % 1000 = 2;
  DELETE FROM events WHERE id % 1000 = 3`;

async function pair({ workloads }: Bench): Promise<[string, string]> {
  const before = await workloads.path('events-gzip.dump');
  const after = join(workloads.folder, CHANGED);
  if (!existsSync(after)) {
    console.error(`Making ${CHANGED}`);
    const server = new Postgres({ max_wal_size: '4GB' });
    try {
      const database = server.restore(before);
      server.psql(database, CHANGES);
      server.dump(database, '-Fc', '--no-sync', '-f', `${after}.partial`);
    } finally {
      server.stop();
    }
    renameSync(`${after}.partial`, after);
  }
  return [before, after];
}

/** Runs `diff`, whose exit status is 1 here, and checks its answer. */
function run([program, ...args]: Command): number {
  const probe = ['--require', join(import.meta.dirname, '../probe.cjs')];
  const { status, output } = spawnSync(program, [...probe, ...args], {
    stdio: ['ignore', 'pipe', 'inherit', 'pipe'],
  });
  if (status !== 1) throw new Error(`diff ended with status ${status}.`);
  const [{ rows, added, removed }] = JSON.parse(String(output[1])).tables;
  const expected = Math.round(rows.old / 1000) * 9;
  if (added !== expected || removed !== expected)
    throw new Error(`diff found ${added} added and ${removed} removed rows, not ${expected}.`);
  return JSON.parse(String(output[3])).peakBytes;
}

export const jobs: BenchJob[] = [
  {
    id: 'diff-events',
    title: '`diff` of two gzip events dumps that differ in 1% of rows, against restoring both',
    must: 0.5,
    async measure(bench) {
      const paths = await pair(bench);
      let peakBytes = 0;
      const [ours] = await race(
        [async () => (peakBytes = run(dumpscope('diff', '--json', ...paths)))],
        bench.runs,
      );
      const theirs = (await restored(bench)).ms + (await restored(bench, CHANGED)).ms;
      return { ...ratio(ours!, theirs, 'pg_restore'), peakBytes };
    },
  },
  {
    id: 'diff-memory',
    title: 'Peak memory of that `diff`',
    must: 1024,
    unit: 'MiB',
    measure: async (bench) => ({ value: inMiB(run(dumpscope('diff', '--json', ...(await pair(bench))))) }),
  },
];
