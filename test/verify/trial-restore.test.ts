import { execFileSync } from 'node:child_process';
import {
  copyFileSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { ROOT } from '../../scripts/lib/paths.js';
import { trialRestore } from '../../src/core/postgres/trial-restore.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, openCorpus } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

const folder = mkdtempSync(join(tmpdir(), 'dumpscope-trial-'));
afterAll(() => rmSync(folder, { recursive: true }));

function save(name: string, content: string | Uint8Array) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

async function trial(path: string) {
  const { status, stdout } = await cli('verify', '--json', '--trial-restore', path);
  const of = (wanted: string) => JSON.parse(stdout).checks.filter(({ status }) => status === wanted);
  return { status, failed: of('failed'), untried: of('untried') };
}

it('names a duplicate key', async () => {
  const { status, stdout } = await cli(
    'verify',
    '--trial-restore',
    corpusPath('reported/other/duplicate-key.sql'),
  );
  expect([status, stdout]).toEqual([1, expect.stringMatching(/bolts_pkey.*Key \(id\)=\(2\) is duplicated/)]);
});

it('finds no fault in a database with every kind of object, from a pipe, and leaves nothing behind', () => {
  const temporary = mkdtempSync(join(folder, 'tmp-'));
  const output = execFileSync(
    process.execPath,
    [join(ROOT, 'dist/cli.js'), 'verify', '-', '--json', '--trial-restore'],
    {
      input: readFileSync(corpusPath('archives/pg18-gzip-piped.dump')),
      env: { ...process.env, TMPDIR: temporary },
    },
  );
  const [{ status }, ...others] = JSON.parse(output.toString()).checks;
  expect([status, others.map(({ subject }) => subject)]).toEqual(['passed', ['SUBSCRIPTION dormant']]);
  expect(readdirSync(temporary)).toEqual([]);
});

it('lists apart what needs a missing extension, and still finds the faults beside it', async () => {
  const { failed, untried } = await trial(
    save(
      'extension.sql',
      `CREATE EXTENSION h3 WITH SCHEMA public;
      CREATE TABLE public.cells (id integer, cell public.h3index);
      COPY public.cells (id, cell) FROM stdin;\n1\t8a\n1\t8b\n\\.
      CREATE INDEX by_parent ON public.cells (public.h3_cell_to_parent(cell));
      ALTER TABLE ONLY public.cells ADD CONSTRAINT cells_pkey PRIMARY KEY (id);`,
    ),
  );
  expect(untried.map(({ subject }) => subject)).toEqual([
    'EXTENSION h3',
    'TABLE public.cells',
    'INDEX public.by_parent',
  ]);
  expect(failed).toMatchObject([{ sqlState: '23505' }]);
});

it('refuses before it starts, if the disk is too small', async () => {
  const dump = await openCorpus('wrapped/original/shop.dump');
  const sizes = new Map(dump.archive.entries.map(({ id }) => [id, { rows: 1, rawBytes: 2 ** 52 }]));
  await expect(trialRestore(dump.archive, sizes, {})).rejects.toThrow(/needs about .* has only .* free/);
  await dump.close();
});

describeWithPostgres('beside a real server', () => {
  let server: Postgres;
  beforeAll(() => void (server = new Postgres()));
  afterAll(() => server?.stop());

  it('fails on the entries that pg_restore fails on', async () => {
    const database = server.createDatabase();
    server.psql(
      database,
      `CREATE FUNCTION small(n integer) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT true';
      CREATE FUNCTION fold(t text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT t';
      CREATE DOMAIN size AS integer CHECK (small(VALUE));
      CREATE TABLE boxes (size size);
      CREATE TABLE bags (n integer CHECK (small(n)));
      CREATE TABLE names (name text);
      CREATE UNIQUE INDEX names_folded ON names (fold(name));
      CREATE TABLE shares (n integer);
      CREATE MATERIALIZED VIEW ratios AS SELECT 1 / n AS ratio FROM shares;
      CREATE FUNCTION total() RETURNS bigint LANGUAGE sql AS 'SELECT 1::bigint';
      CREATE MATERIALIZED VIEW totals AS SELECT total();
      INSERT INTO boxes VALUES (1), (500); INSERT INTO bags VALUES (1), (2), (700);
      INSERT INTO names VALUES ('a'), ('A'); INSERT INTO shares VALUES (0);
      CREATE OR REPLACE FUNCTION small(n integer) RETURNS boolean LANGUAGE sql IMMUTABLE AS 'SELECT n < 100';
      CREATE OR REPLACE FUNCTION total() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM shares';
      CREATE OR REPLACE FUNCTION fold(t text) RETURNS text LANGUAGE sql IMMUTABLE AS 'SELECT lower(t)';`,
    );
    const path = save('faults.dump', server.dump(database, '-Fc'));
    let log = '';
    try {
      server.run('pg_restore', ['-v', '-d', server.createDatabase(), path]);
    } catch (error) {
      log = error.message;
    }
    const { status, failed, untried } = await trial(path);
    expect([status, failed.length, untried]).toEqual([1, 5, []]);
    expect(failed.map(({ entry }) => entry)).toEqual(
      [...log.matchAll(/from TOC entry (\d+)/g)].map(([, id]) => +id),
    );
    expect(failed[0].message).toMatch(/Failing row contains \(700\).*row 3/);
  });

  it('passes a good night of the saas database, and fails each bad one', async () => {
    server.psql('postgres', 'CREATE ROLE app_owner; CREATE ROLE app_user');
    const database = server.restore(corpusPath('saas/saas.dump'));
    const yesterday = save('yesterday.dump', server.dump(database, '-Fc'));
    const gate = async (path: string, ...options: string[]) => {
      options.push('--max-shrink=5%', '--max-age=26h', '--require-rows=users');
      const { status, stdout } = await cli('verify', path, '--against', yesterday, ...options);
      return [status, [...new Set(stdout.match(/(?<=^Failed )--[\w-]+/gm))], stdout];
    };
    const tonight = (...args: string[]) => save('tonight.dump', server.dump(database, '-Fc', ...args));
    const says = (text: string) => expect.stringContaining(text);

    expect(await gate(tonight(), '--trial-restore')).toEqual([0, [], says('restored without an error')]);
    utimesSync(tonight(), 0, 0);
    expect(await gate(join(folder, 'tonight.dump'))).toEqual([1, ['--max-age'], says('too old')]);
    expect(await gate(tonight('-s'))).toEqual([
      1,
      ['--require-rows', '--against'],
      says('only its definition'),
    ]);
    server.psql(database, readFileSync(corpusPath('saas/incident.sql')));
    expect(await gate(tonight())).toEqual([1, ['--against'], says('from 12 to 11 rows, by 8.34%')]);
    server.psql(
      database,
      'SET session_replication_role = replica; UPDATE tasks SET project_id = 999999 WHERE id = (SELECT min(id) FROM tasks)',
    );
    copyFileSync(tonight(), yesterday);
    expect(await gate(tonight(), '--trial-restore')).toEqual([
      1,
      ['--trial-restore'],
      says('999999) is not present'),
    ]);
  });
});
