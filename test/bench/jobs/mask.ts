import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatMs, inMiB, type Bench, type BenchJob } from '../job.ts';
import { dumpscope, observe, shared, timed } from '../measure.ts';
import { restored } from '../restored.ts';

/** Each takes long enough for one run to do. */
function maskEmails({ workloads }: Bench, workload: string) {
  return shared(`mask ${workload}`, async () => {
    const [rules, copy] = ['mask.yml', 'masked.partial'].map((name) => join(workloads.folder, name));
    const command = dumpscope('mask', '--rules', rules, '-f', copy, await workloads.path(workload));
    writeFileSync(rules, 'version: 1\ncolumns:\n  events.email: email\n');
    try {
      let peakBytes = 0;
      const ms = await timed(async () => ({ peakBytes } = await observe(command)));
      return { ms, peakBytes };
    } finally {
      for (const path of [rules, copy]) rmSync(path, { force: true });
    }
  });
}

function memoryJob(id: string, title: string, must: number, workload: string): BenchJob {
  const measure = async (bench) => ({ value: inMiB((await maskEmails(bench, workload)).peakBytes) });
  return { id, title, must, unit: 'MiB', measure };
}

export const jobs: BenchJob[] = [
  {
    id: 'mask-events-time',
    title: 'Mask email in gzip events, over restoring, updating and dumping again',
    must: 0.5,
    async measure(bench) {
      const { ms: ours, peakBytes } = await maskEmails(bench, 'events-gzip.dump');
      const { server, database, ms: restoring } = await restored(bench);
      // Other jobs read that database.
      server.psql('postgres', `CREATE DATABASE masked TEMPLATE ${database}; CHECKPOINT`);
      const update = "UPDATE events SET email = left(md5('secret' || lower(email)), 16) || '@example.com'";
      const updating = await timed(async () => server.psql('masked', update));
      const copy = join(bench.workloads.folder, 'masked.partial');
      const dumping = await timed(async () => server.dump('masked', '-Fc', '-f', copy));
      rmSync(copy);
      server.psql('postgres', 'DROP DATABASE masked');
      const [a, b, c, d] = [ours, restoring, updating, dumping].map(formatMs);
      const detail = `${a}; restore ${b}, UPDATE ${c}, pg_dump ${d}, one run each`;
      return { value: ours / (restoring + updating + dumping), detail, peakBytes };
    },
  },
  memoryJob('mask-events-memory', 'Peak memory of masking email in gzip events', 512, 'events-gzip.dump'),
  {
    id: 'mask-tenfold-time',
    title: 'Ten times the size: time of masking email',
    must: 11,
    unit: 'times',
    async measure(bench) {
      const small = await maskEmails(bench, 'events-none.dump');
      const large = await maskEmails(bench, 'events-tenfold.dump');
      return { value: large.ms / small.ms, detail: `${formatMs(large.ms)}; a tenth ${formatMs(small.ms)}` };
    },
  },
  memoryJob('mask-tenfold-memory', 'Ten times the size: peak memory of masking', 1024, 'events-tenfold.dump'),
];
