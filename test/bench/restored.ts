import { Postgres } from '../support/postgres.ts';
import type { Bench } from './job.ts';
import { shared, timed } from './measure.ts';

export interface Restored {
  server: Postgres;
  database: string;
  /** How long pg_restore took. */
  ms: number;
}

let server: Postgres | undefined;

/** A workload in a real server. That takes long, so it is done and timed once, and jobs only read the database. */
export function restored({ workloads }: Bench, workload = 'events-gzip.dump'): Promise<Restored> {
  return shared(`restore ${workload}`, async () => {
    const path = await workloads.path(workload);
    server ??= new Postgres({ shared_buffers: '128MB', max_wal_size: '4GB', autovacuum: 'off' });
    let database = '';
    const ms = await timed(async () => (database = server!.restore(path)));
    // Or its writes would fall into later measurements.
    server.psql(database, 'CHECKPOINT');
    return { server, database, ms };
  });
}

export function dropRestored(): void {
  server?.stop();
  server = undefined;
}
