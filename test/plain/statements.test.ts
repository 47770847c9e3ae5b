import { describe, expect, test } from 'vitest';
import { looksLikePlainSql } from '../../src/core/archive/plain/plain-archive.ts';
import { StatementEnd } from '../../src/core/archive/plain/statement-end.ts';
import { maskSecrets } from '../../src/core/sql/secrets.ts';
import { drain } from '../support/corpus.ts';
import { contentsOf, loadPlain, outlineOf, rowsOf } from '../support/plain.ts';

const codes = (items) => items.map(({ code }) => code);
const DECOY = '; COPY decoy FROM stdin;\n1\n\\.\n';

describe('the end of a statement', () => {
  const statements = [
    `SELECT 'it''s${DECOY}';`,
    `SELECT E'\\'${DECOY}''\\\\';`,
    `SELECT date'\\';`,
    `SELECT "a""${DECOY}";`,
    `SELECT $a$ $$ ${DECOY} $b$ $a$;`,
    `SELECT a$b$c, $1, 1-2/3;`,
    `SELECT /* ' /* ${DECOY} */ ; */ 1;`,
    `SELECT -- it's;\n1;`,
  ];

  test.each(statements)('%j is found wherever the text is split', (statement) => {
    const padded = statement.replace(/;$/, `${' '.repeat(140)};`);
    const text = `${padded} SELECT 2;`;
    for (let split = 0; split < padded.length; split++) {
      const end = new StatementEnd(true);
      const input = { text: text.slice(0, split), at: 0, ended: false };
      expect(end.find(input)).toBe(false);
      expect(end.find(Object.assign(input, { text, ended: true }))).toBe(true);
      expect(input.at).toBe(padded.length);
    }
  });

  test.each([
    `CREATE RULE r AS ON INSERT TO t DO (INSERT INTO a VALUES (1); INSERT INTO b VALUES (2));`,
    `create function f() returns int begin atomic select case when true then 1 end; insert into a values (1); end;`,
    `CREATE PROCEDURE p() BEGIN ATOMIC END;`,
    `CREATE FUNCTION atomic() RETURNS int AS 'begin atomic' LANGUAGE sql;`,
  ])('%s is one statement', async (statement) => {
    const { entries } = await loadPlain(`${statement}\nCREATE TABLE z (a int);`);
    expect(entries.map((entry) => entry.text('sql'))).toEqual([
      `${statement}\n`,
      'CREATE TABLE z (a int);\n',
    ]);
  });

  test('a statement past the limit is refused', async () => {
    const text = Buffer.concat([Buffer.from("CREATE VIEW v AS SELECT '"), Buffer.alloc(65 << 20, 'x')]);
    await expect(loadPlain(text)).rejects.toMatchObject({ code: 'limit', details: { offset: 0 } });
  });
});

describe('files that pg_dump 18 did not write', () => {
  test('7.x: headers without semicolons, backslash escapes and no closing line', async () => {
    const plain = await loadPlain(
      `--\n-- PostgreSQL database dump\n--\n\\connect - ann\n-- TOC Entry ID 2 (OID 9)\n-- Name: t Type: TABLE Owner: ann\n` +
        `CREATE TABLE "t" ("a" text, Constraint "t_pkey" Primary Key ("a"));\n` +
        `-- Data for TOC Entry ID 3 (OID 9)\n-- Name: t Type: TABLE DATA Owner: ann\nINSERT INTO "t" VALUES ('it\\'s; a\\\\b');\n`,
    );
    expect((await contentsOf(plain)).rows).toEqual({ 'public.t': [["it's; a\\b"]] });
    expect([plain.completeness, plain.entries[0].text('owner')]).toEqual(['unknown', 'ann']);
  });

  test('8.1: backslash escapes and large objects in the escape format', async () => {
    const plain = await loadPlain(
      `-- PostgreSQL database dump\nSET client_encoding = 'UNICODE';\nSET check_function_bodies = false;\n` +
        `SELECT lo_open(lo_create(77), 131072);\nSELECT lowrite(0, 'a\\\\000\\\\\\\\\\';');\nSELECT lo_close(0);\n` +
        `-- PostgreSQL database dump complete\n`,
    );
    const objects = [];
    for await (const { oid, data } of plain.largeObjects(plain.entries[0])) {
      objects.push([oid, (await drain(data.bytes())).toString()]);
    }
    expect(objects).toEqual([[77, "a\0\\';"]]);
  });

  test('an export by a graphical client', async () => {
    const plain = await loadPlain(`/*\n Source Server Type : PostgreSQL\n*/
      DROP TABLE IF EXISTS "public"."Users";
      CREATE SEQUENCE ids INCREMENT 1;
      CREATE TABLE "public"."Users" ("id" int4 DEFAULT nextval('ids'), "name" varchar(9) COLLATE "pg_catalog"."default")\n;
      ALTER TABLE "public"."Users" OWNER TO "ann";
      BEGIN;
      INSERT INTO "Users" ("id", "name") VALUES\n(1,\t'a'),\n(2,\tNULL);
      -- one more
      insert into public."Users"(name, id) values (N'c', 3);
      COMMIT;
      SELECT setval('"public"."ids"', 3, true);
      ALTER TABLE "public"."Users" ADD PRIMARY KEY ("id")`);
    expect(outlineOf(plain)).toEqual([
      'SEQUENCE public.ids',
      'TABLE public.Users',
      'TABLE DATA public.Users',
      'SEQUENCE SET public.ids',
      'CONSTRAINT public.Users Users_pkey',
    ]);
    expect((await contentsOf(plain)).rows['public.Users'].map(String)).toEqual(['1,a', '2,', '3,c']);
    expect([plain.entries[1].dependencies, plain.entries[1].text('owner')]).toEqual([[1], 'ann']);
  });

  test('scattered INSERTs make one table, and a longer name another', async () => {
    const inserts = ['t', 'tt', 't', 't'].map((table, at) => `INSERT INTO ${table} VALUES (${at});`);
    expect(await rowsOf(inserts.join('\n'))).toEqual({
      'public.t': [['0'], ['2'], ['3']],
      'public.tt': [['1']],
    });
  });

  test('a statement under the header of another keeps its own identity', async () => {
    const header = '-- Name: a; Type: TABLE; Schema: s; Owner: ann\n';
    const plain = await loadPlain(`${header}CREATE TABLE x.b (i int);\nCREATE TABLE x.c (i int);`);
    expect(outlineOf(plain)).toEqual(['TABLE x.b', 'TABLE x.c']);
  });

  test('a column that is named like a table is no dependency', async () => {
    const { entries } =
      await loadPlain(`CREATE EXTENSION postgis; CREATE TABLE city (i int); CREATE TYPE mood AS ENUM ();
      CREATE TABLE a (city text, m mood); CREATE TABLE b (g geometry, i int REFERENCES city);`);
    expect(entries.slice(3).map(({ dependencies }) => dependencies)).toEqual([[3], [1, 2]]);
  });
});

describe('what cannot be shown is said', () => {
  test.each([
    ['WITH (FORMAT csv)', 'FORMAT csv'],
    ["USING DELIMITERS '|'", 'DELIMITERS'],
    ["WITH NULL AS ''", 'NULL'],
    ['CSV HEADER', 'CSV'],
  ])('COPY %s', async (options, named) => {
    const plain = await loadPlain(
      `COPY a FROM stdin ${options};\n1\n\\.\nCOPY b FROM stdin (FREEZE);\n2\n\\.\n`,
    );
    await expect(plain.data(plain.entries[0])).rejects.toThrow(`COPY option ${named},`);
    expect((await contentsOf(plain)).rows['public.b']).toEqual([['2']]);
  });

  test('spaces that were added to every line', async () => {
    expect(codes((await loadPlain('COPY t FROM stdin; \n1 \n\\. \n')).notices)).toEqual(['trailing-spaces']);
    expect((await loadPlain('COPY t FROM stdin;\n1 \n\\.\n')).notices).toEqual([]);
  });

  test('rows that other statements change', async () => {
    expect(codes((await loadPlain('INSERT INTO t VALUES (1);\nDELETE FROM t;')).notices)).toEqual([
      'rows-changed',
    ]);
    expect((await loadPlain('DELETE FROM t;\nINSERT INTO t VALUES (1);')).notices).toEqual([]);
  });

  test.each([
    'CREATE TABLE t (a int);\n1\n\\.\n',
    'CREATE TABLE t (a int);\n\0\0\0',
    'pg_dump: error: connection lost\n',
    '-- PostgreSQL database dump\nINSURT INTO t VALUES (1);\n-- PostgreSQL database dump complete',
  ])('damage between statements: %j', async (text) =>
    expect(codes((await loadPlain(text)).problems)).toEqual(['corrupt']),
  );
});

test('text without SQL does not look like a dump', () => {
  for (const text of ['', 'hello\n', 'id,name\n1,a\n', '\0\0\nCREATE TABLE t ();']) {
    expect(looksLikePlainSql(Buffer.from(text))).toBe(false);
  }
});

test.each([
  ["ALTER ROLE a WITH LOGIN PASSWORD 'SCRAM-SHA-256$x' VALID UNTIL 'infinity';", "'SCRAM-SHA-256$x'"],
  ["CREATE USER MAPPING FOR a SERVER s OPTIONS (\n password 'it''s',\n \"user\" 'a');", "'it''s'"],
  ["CREATE SUBSCRIPTION s CONNECTION 'host=h password=hush dbname=d' PUBLICATION p;", 'hush'],
  ["CREATE SUBSCRIPTION s CONNECTION 'password=''a b'' dbname=d' PUBLICATION p;", "''a b''"],
  ["CREATE SUBSCRIPTION s CONNECTION 'postgresql://u:hush@h/d' PUBLICATION p;", 'hush'],
])('the secret in %s is masked', (sql, secret) => {
  const mask = /^'[^']/.test(secret) ? "'********'" : '********';
  expect(maskSecrets(sql)).toBe(sql.replace(secret, mask));
});

test('other SQL is not masked', () => {
  const sql = "CREATE TABLE users (password text DEFAULT 'password=x');";
  expect(maskSecrets(sql)).toBe(sql);
});
