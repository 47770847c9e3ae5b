import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { compareDumps } from '../../src/core/features/diff/compare.ts';
import { changeScript } from '../../src/core/features/diff/script.ts';
import { cli } from '../support/cli.ts';
import { drain, openBytes } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';
import { testHost } from './host.ts';

/** Each table with the expression that matches its rows, which is NULL where they have no key. */
const KEYS = {
  teams: 'id',
  people: 'id',
  parent: 'id',
  parted_0: 'id',
  parted_1: 'id',
  'Odd "name"': '"select"',
  nullable: "a || ' ' || b",
  heap: 'NULL',
  lone: 'NULL',
  bare: 'NULL',
  child: 'NULL',
};

describeWithPostgres('beside a real server', () => {
  let server, folder;
  beforeAll(() => {
    server = new Postgres();
    folder = mkdtempSync(join(tmpdir(), 'dumpscope-diff-'));
  }, 120_000);
  afterAll(() => {
    server?.stop();
    rmSync(folder, { recursive: true, force: true });
  });

  function copyOf(database, sql) {
    const copy = `${database}_copy`;
    server.psql('postgres', `CREATE DATABASE ${copy} TEMPLATE ${database}`);
    server.psql(copy, sql);
    return copy;
  }

  /** All data as the server itself spells it: for each table, sorted pairs of key and row. */
  function contents(database) {
    const queries = {
      ...Object.fromEntries(
        Object.entries(KEYS).map(([name, key]) => [
          name,
          `SELECT (${key})::text, t::text FROM ONLY "${name.replaceAll('"', '""')}" t`,
        ]),
      ),
      'Large objects': 'SELECT oid::text, md5(lo_get(oid)) FROM pg_largeobject_metadata',
      'Sequence values': 'SELECT sequencename::text, last_value::text FROM pg_sequences',
    };
    const parts = Object.entries(queries).map(
      ([name, query]) => `'${name}', (SELECT json_agg(ARRAY[k, r] ORDER BY k, r) FROM (${query}) q (k, r))`,
    );
    return JSON.parse(server.psql(database, `SELECT json_build_object(${parts})`));
  }

  function trueCounts(before, after) {
    const left = [...(before ?? [])];
    const come = (after ?? []).filter((row) => {
      const at = left.findIndex(([key, text]) => key === row[0] && text === row[1]);
      return at < 0 || !left.splice(at, 1);
    });
    const changed = come.filter(([key]) => key !== null && left.some(([other]) => other === key)).length;
    return [come.length - changed, left.length - changed, changed];
  }

  async function compare(before, after, memory) {
    const archives = { old: (await openBytes(before)).archive, new: (await openBytes(after)).archive };
    const host = testHost(memory);
    try {
      const comparison = await compareDumps(archives, {}, host, {});
      return { ...comparison, script: await drain(changeScript(archives, comparison, {}, {})) };
    } finally {
      await host.release();
    }
  }

  test.each([
    { seed: 0.1, old: ['-Fc'], new: ['-Fc', '-Z', 'zstd'] },
    { seed: 0.2, old: ['--inserts'], new: ['-Ft'], zone: 'Europe/Amsterdam' },
    {
      seed: 0.3,
      old: ['-Fc', '--load-via-partition-root'],
      new: ['--column-inserts'],
      zone: 'America/St_Johns',
      memory: 2000,
    },
    { seed: 0.4, old: [], new: ['-Fc'], memory: 0 },
  ])(
    'random changes are found exactly, and the script makes them: %j',
    async ({ seed, zone, memory, ...formats }) => {
      const before = server.createDatabase();
      server.psql(
        before,
        `${readFileSync(join(import.meta.dirname, 'awkward.sql'))}; SELECT setseed(${seed}); CALL fill(60);`,
      );
      const after = copyOf(before, `SELECT setseed(${-seed}); CALL shake();`);
      const [was, is] = [contents(before), contents(after)];
      if (zone)
        server.psql(
          after,
          `ALTER DATABASE ${after} SET timezone = '${zone}'; ALTER DATABASE ${after} SET bytea_output = escape`,
        );

      const { schema, data, script } = await compare(
        server.dump(before, ...formats.old),
        server.dump(after, ...formats.new),
        memory,
      );
      const expected = Object.keys(was)
        .map((name) => [name, trueCounts(was[name], is[name])])
        .filter(([, counts]) => counts.some(Boolean));
      expect(expected.length).toBeGreaterThan(10);
      expect(schema).toEqual([]);
      expect(
        Object.fromEntries(
          data.map(({ name, changes }) => [name, [changes.added, changes.removed, changes.changed]]),
        ),
      ).toEqual(Object.fromEntries(expected));

      const definitions = () =>
        server
          .dump(before, '-s', '--restrict-key=x')
          .toString()
          .replace(/^.*(lo_create|BLOB|LARGE OBJECT).*$|^--$|\n/gm, '');
      const defined = definitions();
      server.psql(before, script);
      expect(contents(before)).toEqual(is);
      expect(definitions()).toBe(defined);
    },
    120_000,
  );

  test('only shared columns are compared, and the others survive the script', async () => {
    const before = server.createDatabase();
    server.psql(
      before,
      `CREATE TABLE t (id int PRIMARY KEY, gone text, rank int UNIQUE, price numeric(5,1) DEFAULT 100); INSERT INTO t VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3);
    CREATE TABLE twice (id int, body text); INSERT INTO twice VALUES (1, 'a'), (1, 'b'), (2, 'c'), (2, 'c');`,
    );
    const after = copyOf(
      before,
      `DROP TABLE t, twice; CREATE TABLE t (rank int UNIQUE, come text, id int PRIMARY KEY, price numeric(9,3) DEFAULT 100);
    INSERT INTO t VALUES (2, 'x', 1), (1, 'y', 2), (3, 'z', 3);
    CREATE TABLE twice (id int PRIMARY KEY, body text); INSERT INTO twice VALUES (1, 'a'), (2, 'd');`,
    );
    const { data, script } = await compare(server.dump(before, '-Fc'), server.dump(after, '-Fc'));
    expect(data).toMatchObject([
      { name: 't', ignored: { old: ['gone'], new: ['come'] }, changes: { added: 0, removed: 0, changed: 2 } },
      { name: 'twice', changes: { added: 1, removed: 3, changed: 0 } },
    ]);
    expect(script.toString()).not.toContain('session_replication_role');
    server.psql(before, script);
    expect(server.psql(before, 'TABLE t ORDER BY id; TABLE twice ORDER BY id')).toBe(
      '1|a|2|100.0\n2|b|1|100.0\n3|c|3|100.0\n1|a\n2|d',
    );
  }, 120_000);

  test('the script finds rows whose text depends on the session', async () => {
    const before = server.createDatabase();
    server.psql(
      before,
      `CREATE TYPE visit AS (at timestamptz, photo bytea); CREATE DOMAIN stay AS visit;
    CREATE TABLE keyed (v visit PRIMARY KEY); INSERT INTO keyed VALUES (('2020-01-01', 'a')), (('2021-01-01', 'b'));
    CREATE TABLE heap (v visit, vs visit[], s stay, t regclass); INSERT INTO heap SELECT v, ARRAY[v], v, 'keyed' FROM keyed;`,
    );
    const after = copyOf(
      before,
      `DELETE FROM keyed WHERE (v).photo = 'a'; DELETE FROM heap WHERE (v).photo = 'a'`,
    );
    const { script } = await compare(server.dump(before, '-Fc'), server.dump(after, '-Fc'));
    server.psql(before, `SET timezone = 'Asia/Tokyo'; SET bytea_output = escape;\n${script}`);
    const rows = (database) => server.psql(database, 'TABLE keyed; TABLE heap');
    expect(rows(before)).toBe(rows(after));
  }, 120_000);

  test('a sequence that only one of two data-only dumps has is a difference', async () => {
    const before = server.createDatabase();
    server.psql(before, 'CREATE SEQUENCE a');
    const after = copyOf(before, 'CREATE SEQUENCE b');
    const { data } = await compare(server.dump(before, '-Fc', '-a'), server.dump(after, '-Fc', '-a'));
    expect(data).toMatchObject([{ kind: 'sequences', status: 'absent', side: 'old' }]);
  });

  test('objects are matched by identity, in scripts as in archives', async () => {
    const before = server.createDatabase();
    server.psql(
      before,
      `
    CREATE TABLE a (id int CONSTRAINT k CHECK (id > 0)); CREATE TABLE b (id int);
    CREATE FUNCTION f(int) RETURNS int LANGUAGE sql AS 'SELECT 1'; CREATE FUNCTION f(text) RETURNS int LANGUAGE sql AS 'SELECT 1';
    CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END';
    CREATE TRIGGER t AFTER INSERT ON a EXECUTE FUNCTION g(); CREATE TRIGGER t AFTER INSERT ON b EXECUTE FUNCTION g();
    CREATE OPERATOR ## (FUNCTION = f, RIGHTARG = int); CREATE OPERATOR ## (FUNCTION = f, RIGHTARG = text);
    COMMENT ON FUNCTION f(int) IS 'one'; GRANT SELECT ON a TO alice; GRANT SELECT ON a TO reader;
    CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w; CREATE USER MAPPING FOR alice SERVER s OPTIONS (password 'first');
    SELECT lo_create(n) FROM generate_series(1, 4) n; GRANT SELECT ON LARGE OBJECT 1, 2, 3, 4 TO reader;`,
    );
    const after = copyOf(
      before,
      `
    CREATE OR REPLACE FUNCTION f(text) RETURNS int LANGUAGE sql AS 'SELECT 2'; DROP TRIGGER t ON b; DROP OPERATOR ## (NONE, int);
    COMMENT ON FUNCTION f(int) IS 'uno'; REVOKE SELECT ON a FROM alice; GRANT SELECT ON a TO alice;
    ALTER FUNCTION g OWNER TO alice; GRANT SELECT (id) ON b TO reader; REVOKE SELECT ON LARGE OBJECT 2 FROM reader;
    ALTER USER MAPPING FOR alice SERVER s OPTIONS (SET password 'second');`,
    );
    const paths = [join(folder, 'old'), join(folder, 'new')];
    writeFileSync(paths[0], server.dump(before, '-Fc'));
    const changes = async (...args) =>
      JSON.parse((await cli('diff', '--json', ...args, ...paths)).stdout)
        .schema.map(({ change, type, name }) => `${change} ${type} ${name}`)
        .sort();
    const always = [
      'changed COMMENT FUNCTION public.f(integer)',
      'changed FUNCTION f(text)',
      'changed USER MAPPING USER MAPPING alice SERVER s',
      'removed OPERATOR ##',
      'removed TRIGGER b t',
    ];
    for (const format of [['-Fc'], [], ['--quote-all-identifiers']]) {
      writeFileSync(paths[1], server.dump(after, ...format));
      const plain = (list) =>
        list.map((line) => line.replaceAll('"', '').replace(/ (TABLE|FUNCTION) public/, ' $1 public')).sort();
      expect(plain(await changes('-O', '-x'))).toEqual(always);
      expect(plain(await changes())).toEqual(
        [...always, 'added ACL TABLE public.b', 'changed FUNCTION g()', 'removed ACL LARGE OBJECT 2'].sort(),
      );
    }
    const { schema } = await compare(readFileSync(paths[0]), server.dump(after, '-Fc'));
    const { sql } = schema.find(({ type }) => type === 'USER MAPPING');
    expect(sql.old + sql.new).not.toMatch(/first|second/);
    expect(sql.new).toContain('A password has changed');
  }, 120_000);
});
