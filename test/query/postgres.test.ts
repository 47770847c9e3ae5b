import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { corpusPath, SAMPLE } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { BOOKSHOP_QUERIES, KITCHEN_QUERIES, LITERAL_QUERIES, LITERAL_TABLES } from './queries.ts';
import { openQueries } from './support.ts';

let server: Postgres;
beforeAll(() => void (server = new Postgres()), 120_000);
afterAll(() => server.stop());
const folder = mkdtempSync(join(tmpdir(), 'dumpscope-query-'));
afterAll(() => rmSync(folder, { recursive: true }));

function dumpOf(sql: string) {
  const database = server.createDatabase();
  server.psql(database, sql);
  const path = join(folder, database);
  server.dump(database, '-Fc', '-f', path);
  return path;
}

function agreesWithPostgres(pathOf: () => string, queries: string[], ...restoreOptions: string[]) {
  let database: string;
  let dump: Awaited<ReturnType<typeof openQueries>>;
  beforeAll(async () => {
    const path = pathOf();
    database = server.restore(path, ...restoreOptions);
    dump = await openQueries(path);
  }, 120_000);
  afterAll(() => dump.close());

  it.each(queries)('%s', async (sql) => {
    const theirs = server.psql(database, `COPY (${sql}) TO STDOUT (FORMAT csv, HEADER)`);
    expect(await dump.csv(sql)).toBe(`${theirs}\n`);
  });
}

describe('kitchen', () => agreesWithPostgres(() => corpusPath('archives/pg18-gzip.dump'), KITCHEN_QUERIES));
describe('literals', () => agreesWithPostgres(() => dumpOf(LITERAL_TABLES), LITERAL_QUERIES));
describe('bookshop', () => agreesWithPostgres(() => SAMPLE, BOOKSHOP_QUERIES, '--no-owner'));
