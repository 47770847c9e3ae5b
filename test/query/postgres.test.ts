import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { corpusPath, hasReal, REAL } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { DVD_QUERIES, KITCHEN_QUERIES } from './queries.ts';
import { openQueries } from './support.ts';

let server: Postgres;
beforeAll(() => void (server = new Postgres()), 120_000);
afterAll(() => server.stop());

function agreesWithPostgres(path: string, queries: string[], ...restoreOptions: string[]) {
  let database: string;
  let dump: Awaited<ReturnType<typeof openQueries>>;
  beforeAll(async () => {
    database = server.restore(path, ...restoreOptions);
    dump = await openQueries(path);
  }, 120_000);
  afterAll(() => dump.close());

  it.each(queries)('%s', async (sql) => {
    const theirs = server.psql(database, `COPY (${sql}) TO STDOUT (FORMAT csv, HEADER)`);
    expect(await dump.csv(sql)).toBe(`${theirs}\n`);
  });
}

describe('kitchen', () => agreesWithPostgres(corpusPath('archives/pg18-gzip.dump'), KITCHEN_QUERIES));
describe.skipIf(!hasReal)('dvdrental', () =>
  agreesWithPostgres(join(REAL, 'dvd-v114.backup'), DVD_QUERIES, '--no-owner'),
);
