import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { Postgres } from '../support/postgres.ts';
import { openQueries } from './support.ts';

export const LOCALES = [
  { name: 'the C collation in UTC', database: 'bytes', zone: 'UTC', options: "LOCALE 'C'" },
  {
    name: 'ICU in New York',
    database: 'root',
    zone: 'America/New_York',
    options: "LOCALE_PROVIDER icu ICU_LOCALE 'en-US'",
  },
];

/** A server that lasts for the tests of one file. */
export function serverForLocales() {
  let server: Postgres;
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-locales-'));
  beforeAll(() => void (server = new Postgres()), 120_000);
  afterAll(() => {
    server.stop();
    rmSync(folder, { recursive: true });
  });
  return {
    psql: (...args: Parameters<Postgres['psql']>) => server.psql(...args),
    /** Fills the locale's database, and opens a dump of it that was made in `dumpedIn`. */
    async open({ database, zone, options }: (typeof LOCALES)[number], sql: string, dumpedIn = zone) {
      const setZone = (name: string) =>
        server.psql('postgres', `ALTER DATABASE ${database} SET TimeZone = '${name}'`);
      server.psql('postgres', `CREATE DATABASE ${database} TEMPLATE template0 ${options}`);
      setZone(dumpedIn);
      server.psql(database, sql);
      server.dump(database, '-Fc', '-f', join(folder, database));
      setZone(zone);
      const dump = await openQueries(join(folder, database));
      await dump.archive.load();
      return dump;
    },
  };
}
