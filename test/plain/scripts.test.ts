import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { openDump } from '../../src/core/archive/open.ts';
import { DumpError } from '../../src/core/base/errors.ts';
import { PsqlScript } from '../../src/core/features/run-script/psql.ts';
import { runScript } from '../../src/core/features/run-script/run-script.ts';
import { memorySource } from '../../src/core/io/source.ts';
import { open } from '../../src/library/index.ts';
import { cli } from '../support/cli.ts';
import { context, corpusPath } from '../support/corpus.ts';
import { contentsOf } from '../support/plain.ts';
import { Postgres } from '../support/postgres.ts';
import { openSession } from '../support/session.ts';
import { describeWithPostgres } from '../support/tools.ts';

const folder = mkdtempSync(join(tmpdir(), 'dumpscope-scripts-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const reported = (name) => readFileSync(corpusPath(`reported/scripts/${name}`), 'utf8');
const textOf = async (pieces) => {
  let text = '';
  for await (const piece of pieces) text += Buffer.from(piece).toString();
  return text;
};
const csvOf = (dump, table) => textOf(dump.export(table, 'csv'));
const messagesOf = (dump, code) =>
  dump.notices.filter((notice) => notice.code === code).map(({ message }) => message);

// Starting a server takes seconds, so the cases share one script.
const EVERYDAY = [
  'CREATE DATABASE shed;\n\\c shed\n',
  ...readdirSync(corpusPath('reported/scripts'))
    .filter((name) => !/geometry|now-in/.test(name))
    .map(reported),
  String.raw`
DROP TABLE never_made;
CREATE SCHEMA yard; SET search_path = yard, public;
CREATE TYPE state AS ENUM ('new', 'worn');
CREATE TABLE tools (
  id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name char(6) UNIQUE, state state DEFAULT 'new',
  bought date, tags text[], spec jsonb, weight real, lent interval, marks bit(3), photo bytea, ok boolean
);
CREATE TABLE log (tool int, what text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN INSERT INTO yard.log VALUES (NEW.id, TG_OP); RETURN NEW; END $$;
CREATE TRIGGER note AFTER INSERT OR UPDATE ON tools FOR EACH ROW EXECUTE FUNCTION note();
\set first 'saw'
INSERT INTO tools (name, bought, tags, spec, weight, lent, marks, photo, ok)
  VALUES (:'first', 'Jan 8 2021', ARRAY['a b', 'c'], '{"b":1, "a":[1.50]}', 32.3800011, '90 minutes', '101', 'ab', 'y');
INSERT INTO tools (name) VALUES ('rake');
INSERT INTO tools (name) VALUES ('rake');
INSERT INTO tools (name) VALUES ('hoe;');
UPDATE tools SET state = 'worn' WHERE name = 'rake';
BEGIN; INSERT INTO tools (name) VALUES ('undone'); ROLLBACK;
BEGIN; INSERT INTO tools (name) VALUES ('lost'); INSERT INTO tools (name) VALUES ('saw'); INSERT INTO tools (name) VALUES ('also'); COMMIT;
SELECT max(id) AS last FROM tools \gset
\if :{?last}
CREATE TABLE squares AS SELECT n, n * n AS square FROM generate_series(1, :last) n;
\else
CREATE TABLE unreached (n int);
\endif
DELETE FROM squares WHERE n = 2;
CREATE TABLE rain (day date, mm numeric(4,1)) PARTITION BY RANGE (day);
SELECT format('CREATE TABLE rain_%s PARTITION OF rain FOR VALUES FROM (''%s-01-01'') TO (''%s-01-01'')', y, y, y + 1)
  FROM generate_series(2023, 2024) y \gexec
SET datestyle = dmy;
COPY rain FROM stdin WITH (FORMAT csv, HEADER);
day,mm
03/02/2023,1.25
04/02/2024,7
\.
CREATE VIEW worn AS SELECT name, bought FROM tools WHERE state = 'worn';
`,
  ...Array.from({ length: 700 }, (_, at) => `INSERT INTO log VALUES (${at}, 'Zoë ' || ${at});\n`),
].join('');

describeWithPostgres('a script that is run', () => {
  let pg, dump;
  const path = saved('everyday.sql', EVERYDAY);
  const server = (sql) => pg.run('psql', ['-XqAt', '-d', 'shed', '-c', sql]).toString();
  beforeAll(async () => {
    pg = new Postgres();
    pg.run('psql', ['-Xq', '-d', 'postgres'], EVERYDAY);
    dump = await open(path, { cache: false });
  });
  afterAll(async () => {
    pg?.stop();
    await dump?.close();
  });

  test('leaves the tables that psql leaves', async () => {
    const names = server(
      `SELECT relnamespace::regnamespace || '.' || relname FROM pg_class WHERE relkind = 'r' AND oid > 16383`,
    )
      .trim()
      .split('\n');
    const tables = (await dump.tables()).map(({ schema, name }) => `${schema}.${name}`);
    expect(tables.filter((name) => name !== 'yard.rain').sort()).toEqual(names.sort());
    for (const name of names)
      expect(await csvOf(dump, name), name).toBe(server(`COPY ${name} TO STDOUT CSV HEADER`));
  });

  test.each([
    'select label, filling from jars join shelves on shelves.id = shelf_id order by 1',
    'select max(amount) from fees',
    'select count(distinct name) from towns',
    'select length(verse) from poems',
    'select metres from ropes',
    'select count(*) from lamps',
    'select count(*) from repairs',
    'select name from yard.worn',
    'select last_value from yard.tools_id_seq',
    'select sum(mm) from yard.rain',
  ])('answers as the server does: %s', async (sql) => {
    const { rows } = await dump.query(sql);
    expect(rows.map((row) => `${Object.values(row).join('|')}\n`).join('')).toBe(server(sql));
  });

  test('has dates that compare', async () => {
    const rows = await textOf(dump.export('tickets', 'csv', { where: ['sold >= 2024-01-01'] }));
    expect(rows).toBe('id,sold\n2,2024-11-20 00:00:00\n3,2024-03-07 00:00:00\n');
  });

  test('lists the statements that failed, and no other notice', () => {
    const line = (text) => EVERYDAY.slice(0, EVERYDAY.lastIndexOf(text)).split('\n').length;
    expect(dump.notices.map(({ message }) => message)).toEqual([
      expect.stringContaining(
        `Line ${line('DROP TABLE never')} of the script failed: table "never_made" does not`,
      ),
      expect.stringMatching(`Line ${line("('rake')")} .*duplicate key.*Likewise on line ${line("('lost')")}`),
      expect.stringContaining('had no effect, as their transaction was not committed'),
    ]);
  });

  test('keeps its own words for sql', async () => {
    expect(await textOf(dump.sql())).toBe(EVERYDAY);
    expect((await cli('--run', 'sql', path)).stdout).toBe(EVERYDAY);
  });
});

describe('what the embedded server lacks', () => {
  let dump;
  beforeAll(async () => {
    const script = `${reported('now-in-values.sql')}
BEGIN;
CREATE EXTENSION no_such_thing;
CREATE TABLE releases (id int PRIMARY KEY, version semver);
INSERT INTO releases VALUES (1, '1.2.3'), (2, '2.0.0');
CREATE TABLE spread (id int, note text) DISTRIBUTED BY (id);
INSERT INTO spread VALUES (1, 'far');
CREATE TABLE kept (id serial, made date DEFAULT current_date, token uuid DEFAULT uuid_generate_v4(), note text COLLATE "de_DE");
INSERT INTO kept (made, note) VALUES ('2020-1-2', 'now()');
COMMIT;
CREATE TABLE upserted (id int, note text);
INSERT INTO upserted VALUES (1, 'one'::string), (2, 'two'::string);
CREATE TABLE imported (id int);
COPY imported FROM '/etc/hostname';
\\! touch ${folder}/touched
CREATE MATERIALIZED VIEW early AS SELECT count(*) FROM memos;
DELETE FROM memos WHERE id = 3;
`;
    dump = await open(saved('forked.sql', script), { cache: false });
  });
  afterAll(() => dump?.close());

  test('costs no row that can be read as typed', async () => {
    expect(await csvOf(dump, 'releases')).toBe('id,version\n1,1.2.3\n2,2.0.0\n');
    expect(await csvOf(dump, 'spread')).toBe('id,note\n1,far\n');
    expect(await csvOf(dump, 'upserted')).toBe('id,note\n1,one\n2,two\n');
    expect(messagesOf(dump, 'script-as-typed')[0]).toContain(
      'public.releases, public.spread, public.upserted',
    );
    expect((await dump.query('select sum(id) as sum from releases')).rows).toEqual([{ sum: '3' }]);
  });

  test('does not undo the rest of a transaction', async () => {
    expect(await csvOf(dump, 'kept')).toMatch(/^id,made,token,note\n1,2020-01-02,[-\w]{36},now\(\)\n$/);
    expect(messagesOf(dump, 'script-assumes')[0]).toContain('the extension uuid-ossp');
  });

  test('is no file or program of the host, and a table that waits for one is not empty', async () => {
    await expect(csvOf(dump, 'imported')).rejects.toMatchObject({ code: 'missing-data' });
    expect(readdirSync(folder)).not.toContain('touched');
    expect(messagesOf(dump, 'script-failure-here').join()).toContain('programs are not run');
  });

  test('names the columns that another run would fill otherwise, and a stale view', () => {
    expect(messagesOf(dump, 'script-volatile')).toEqual([
      'Some values depend on when the script runs, or on chance: public.memos.written, public.kept.token.',
    ]);
    expect(messagesOf(dump, 'script-stale-view')[0]).toContain('public.early');
  });
});

test('PostGIS is there for a script that takes it for granted', { timeout: 180_000 }, async () => {
  const { stdout } = await cli(
    '--run',
    'export',
    corpusPath('reported/scripts/add-geometry-column.sql'),
    '-t',
    'wells',
  );
  expect(stdout).toMatch(/^gid,title,geom\n1,old well,0101\w+\n2,new well,0101\w+\n$/);
});

test('an endless loop is stopped, and the rows are then as typed', { timeout: 120_000 }, async () => {
  const path = saved('loop.sql', `${reported('unscaled-numeric.sql')}DO $$ BEGIN LOOP END LOOP; END $$;`);
  expect(await cli('--run', 'export', path, '-t', 'ropes')).toMatchObject({
    status: 0,
    stdout: 'id,metres\n1,5\n2,2.125\n',
    stderr: expect.stringMatching(/not run. The statement at or after line 3 took more than 10 s.*as typed/),
  });
});

test("the editor's engine shows the result, and repairs the file itself", { timeout: 120_000 }, async () => {
  const script = `${reported('serial-left-out.sql')}INSERT INTO jars VALUES (9, 7, 'fig');\n`;
  const session = await openSession(saved('pantry.sql', script), { asWritten: false });
  try {
    expect(session.summary).toMatchObject({ script: 'run', size: script.length });
    expect(session.summary.serverVersion).toBeUndefined();
    const { summary, entries } = await session.call('verify.run', null);
    expect(entries).toMatchObject([
      { name: 'jars', rows: 2 },
      { name: 'shelves', rows: 2 },
    ]);
    expect(summary).toContain('no telling whether the file is complete');
    expect(await session.call('verify.trialRestore', null)).toMatchObject([{ status: 'failed' }]);
    const path = join(folder, 'repaired.sql');
    await session.peer.call('repair.write', { path, protect: [] });
    expect(readFileSync(path, 'utf8')).toBe(script);
  } finally {
    await session.close();
  }
});

describe('without a server', () => {
  const startPostgres = () => Promise.reject(new DumpError('unavailable', 'There is none.'));
  const opened = async (text) =>
    runScript(await openDump(memorySource(Buffer.from(text)), { ...context, startPostgres }), {});
  const script = reported('unscaled-numeric.sql');
  const dumped = readFileSync(corpusPath('plain/pg18-inserts.sql'), 'utf8');

  test.each([
    ['it cannot start', script, 'There is none.'],
    ['the script is large', `${script}-- ${'x'.repeat(16 << 20)}\n`, 'It is larger than 16'],
    ['the script is cut', `${script}INSERT INTO ropes VALUES (3, '`, 'It is damaged.'],
    [
      'it has no tables',
      'INSERT INTO ropes (id, metres) VALUES (1, 5), (2, 2.125);',
      'does not create their tables',
    ],
  ])('rows are as typed, with a notice, if %s', async (_, text, reason) => {
    const { archive, notices } = await opened(text);
    await archive.load();
    expect(notices).toEqual([{ code: 'script-not-run', message: expect.stringContaining(reason) }]);
    expect((await contentsOf(archive)).rows['public.ropes']).toEqual([
      ['1', '5'],
      ['2', '2.125'],
    ]);
  });

  test("pg_dump's output asks for none, unless it was edited", async () => {
    for (const name of readdirSync(corpusPath('plain')))
      expect((await opened(readFileSync(corpusPath(`plain/${name}`)))).notices, name).toEqual([]);
    expect((await opened(dumped + script)).notices).toMatchObject([{ code: 'script-not-run' }]);
  });
});

test('psql variables are not replaced inside strings, casts or rows', () => {
  const text = `\\set a 1\nSELECT :a, ':a', 2::a, :'a', :"a", :b;\nCOPY t FROM stdin;\n:a\n\\.\n\\q\nSELECT 2;`;
  expect([...new PsqlScript(text).steps()]).toMatchObject([
    { line: 2, sql: `SELECT 1, ':a', 2::a, '1', "1", :b;` },
    { line: 3, rows: Buffer.from(':a\n') },
  ]);
});

test("a script changes the case of letters as its database's glibc locale does", async () => {
  const script = `CREATE DATABASE shop TEMPLATE template0 LOCALE = 'en_US.UTF-8';\n\\c shop
    CREATE TABLE t (a text, b text);
    CREATE UNIQUE INDEX ON t (lower(a));
    INSERT INTO t VALUES (upper('straße'), initcap('élan vital'));`;
  const path = saved('case.sql', script);
  expect(await cli('--run', 'export', path, '-t', 't')).toMatchObject({
    stdout: 'a,b\nSTRAßE,Élan Vital\n',
    stderr: '',
  });
  expect((await cli('--run', 'query', path, 'select lower(a) from t')).stdout).toBe('lower\nstraße\n');
});
