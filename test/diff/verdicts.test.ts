import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

test('one state that was dumped in two time zones is equal', async () => {
  const { status, stdout } = await cli(
    'diff',
    corpusPath('saas/saas.dump'),
    corpusPath('saas/saas-utc.dump'),
  );
  expect([status, stdout]).toEqual([0, 'No differences in 16 tables.\n']);
});

describeWithPostgres('the verdict of a comparison', () => {
  let server, folder;
  beforeAll(() => {
    server = new Postgres();
    folder = mkdtempSync(join(tmpdir(), 'dumpscope-diff-'));
  }, 120_000);
  afterAll(() => {
    server?.stop();
    rmSync(folder, { recursive: true, force: true });
  });

  /** The old dump is an archive and the new one a script. `copy` still holds the old state. */
  function dumps(setup, change) {
    const database = server.createDatabase();
    const paths = ['old', 'new'].map((age) => join(folder, `${database}-${age}`));
    server.psql(database, setup);
    writeFileSync(paths[0], server.dump(database, '-Fc'));
    server.psql(database, change.replaceAll(':self', database));
    writeFileSync(paths[1], server.dump(database));
    return (...args) => cli('diff', ...args, ...paths).then((result) => ({ ...result, paths }));
  }
  const changed = ({ stdout }) => JSON.parse(stdout).schema.map(({ change, name }) => `${change} ${name}`);

  test('a table with a column that was not compared is not equal', async () => {
    const diff = dumps(
      `CREATE TABLE renamed (id int PRIMARY KEY, phone text); INSERT INTO renamed VALUES (1, 'a');
       CREATE TABLE grown AS SELECT 1 AS id; CREATE TABLE empty (id int); CREATE TABLE same AS SELECT 1 AS id;`,
      `ALTER TABLE renamed RENAME phone TO mobile; UPDATE renamed SET mobile = 'b';
       ALTER TABLE grown ADD note text DEFAULT 'x'; ALTER TABLE empty ADD note text;`,
    );
    const { status, stdout } = await diff('-a');
    expect(status).toBe(1);
    expect(stdout).toBe(`public.grown: Not compared: note (only in the new dump).
public.renamed: Not compared: phone (only in the old dump); mobile (only in the new dump).

In all: rows differ in 0 tables and are equal in 2; 2 tables not fully compared.
`);
    expect(JSON.parse((await diff('--json')).stdout)).toMatchObject({
      equalTables: 2,
      tables: [{ name: 'grown' }, { changed: 0, ignoredColumns: { old: ['phone'], new: ['mobile'] } }],
    });
    expect((await diff('--sql')).stdout).toContain('public.renamed gets no values for mobile');
  });

  test('the rows of a dropped table are a difference', async () => {
    const diff = dumps('CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b (id int)', 'DROP TABLE a, b');
    expect((await diff()).stdout).toContain('2 schema changes; rows differ in 1 table and are equal in 0.');
  });

  test('a materialized view that lost or gained its rows', async () => {
    const diff = dumps(
      `CREATE TABLE t AS SELECT 1 AS id; CREATE MATERIALIZED VIEW emptied AS TABLE t;
       CREATE MATERIALIZED VIEW kept AS TABLE t; CREATE MATERIALIZED VIEW z AS TABLE t WITH NO DATA;
       CREATE MATERIALIZED VIEW above AS TABLE z WITH NO DATA;`,
      'REFRESH MATERIALIZED VIEW emptied WITH NO DATA; REFRESH MATERIALIZED VIEW z; REFRESH MATERIALIZED VIEW above',
    );
    const { status, stdout, paths } = await diff();
    expect(status).toBe(1);
    expect(stdout).toContain('public.emptied: Not populated in the new dump');
    expect((await diff('-s')).status).toBe(0);
    const copy = server.restore(paths[0]);
    server.psql(copy, (await diff('--sql')).stdout);
    expect(server.psql(copy, 'SELECT matviewname FROM pg_matviews WHERE ispopulated ORDER BY 1')).toBe(
      'above\nkept\nz',
    );
  });

  test('a name in another schema, or in quotes, is another name', async () => {
    const diff = dumps(
      `CREATE FUNCTION public.now() RETURNS timestamptz LANGUAGE sql AS 'SELECT NULL::timestamptz';
       CREATE FUNCTION public.lower(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1';
       CREATE DOMAIN public.date AS text; CREATE TABLE typed (day pg_catalog.date);
       CREATE TABLE t (at timestamptz DEFAULT now(), "user" name, s text); CREATE INDEX i ON t (lower(s));
       CREATE VIEW v AS SELECT "user" AS who FROM t;`,
      `ALTER TABLE t ALTER at SET DEFAULT public.now(); DROP INDEX i; CREATE INDEX i ON t (public.lower(s));
       ALTER TABLE typed ALTER day TYPE public.date; CREATE OR REPLACE VIEW v AS SELECT user AS who FROM t;`,
    );
    expect(changed(await diff('--json'))).toEqual(['changed i', 'changed t', 'changed typed', 'changed v']);
  });

  test('a constant is the same in any time zone, unless it is text', async () => {
    const diff = dumps(
      `CREATE TABLE t (at timestamptz DEFAULT '2026-01-01' CHECK (at > '2020-06-01'), b bytea DEFAULT '\\x00ff',
         during tstzrange DEFAULT '[2026-01-01,2026-07-01)', list timestamptz[] DEFAULT '{2026-01-01}');
       CREATE INDEX ON t (b) WHERE at > '2026-01-01'; CREATE VIEW v AS SELECT b FROM t WHERE at < '2026-07-01';
       CREATE TABLE l (n int, at timestamptz) PARTITION BY RANGE (n, at);
       CREATE TABLE l1 PARTITION OF l FOR VALUES FROM (1, '2026-01-01') TO (1, '2026-07-01');
       CREATE TABLE moved PARTITION OF l FOR VALUES FROM (2, '2026-01-01') TO (2, '2026-07-01');
       CREATE TABLE e (at timestamptz) PARTITION BY LIST (date_trunc('day', at, 'UTC'));
       CREATE TABLE e1 PARTITION OF e FOR VALUES IN ('2026-01-01');
       CREATE TABLE s (at text DEFAULT '2026-01-01 00:00:00+00') PARTITION BY LIST (at);
       CREATE TABLE s1 PARTITION OF s FOR VALUES IN ('2026-01-01 00:00:00+00');`,
      `ALTER DATABASE :self SET timezone = 'Asia/Tokyo'; ALTER DATABASE :self SET bytea_output = escape;
       DROP TABLE s1, moved; ALTER TABLE s ALTER at SET DEFAULT '2026-01-01 09:00:00+09';
       CREATE TABLE moved PARTITION OF l FOR VALUES FROM (2, '2026-01-01 00:00+09') TO (2, '2026-07-01');
       CREATE TABLE s1 PARTITION OF s FOR VALUES IN ('2026-01-01 09:00:00+09');`,
    );
    expect(changed(await diff('--json'))).toEqual(['changed moved', 'changed s', 'changed s1']);
  });
});
