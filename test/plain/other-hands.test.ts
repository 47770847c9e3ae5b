import { describe, expect, test } from 'vitest';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { writeScript } from '../../src/core/script/script.ts';
import { displaySql } from '../../src/core/script/statements.ts';
import { allRows, attempt } from '../rows/support.ts';
import { drain } from '../support/corpus.ts';
import { contentsOf, loadPlain, outlineOf, rowsOf } from '../support/plain.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

const codes = (items) => items.map(({ code }) => code);

/** Scripts as people and other tools write them, each with the table to compare. */
const SCRIPTS = {
  'a dropped column': `CREATE TABLE t (a int, b text, c text); ALTER TABLE t DROP COLUMN b; INSERT INTO t VALUES (1, 'c');`,
  'a renamed column': `CREATE TABLE t (a int, b text); ALTER TABLE t RENAME b TO z;\nCOPY t FROM stdin;\n1\tz\n\\.\n`,
  'a column added between rows': `CREATE TABLE t (a int);\nCOPY t FROM stdin;\n1\n\\.\nINSERT INTO t VALUES (2);
    ALTER TABLE t ADD b text DEFAULT 'd'; INSERT INTO t VALUES (3, 'e');`,
  'a default changed between rows': `CREATE TABLE t (a int, b text DEFAULT 'one'); INSERT INTO t (a) VALUES (1);
    ALTER TABLE t ALTER b SET DEFAULT 'two'; INSERT INTO t (a) VALUES (2);`,
  'a dropped default': `CREATE TABLE t (a int, b int DEFAULT 5); ALTER TABLE t ALTER b DROP DEFAULT; INSERT INTO t VALUES (1);`,
  'COPYs of different columns': `CREATE TABLE t (a int, b text DEFAULT 'é$&');
COPY t (a) FROM stdin;\n1\n\\.\nCOPY t (b, a) FROM stdin;\nz\t2\n\\.\n`,
  LIKE: `CREATE TABLE m (a int, b text DEFAULT 'd'); CREATE TABLE t (i int, LIKE m, z text); INSERT INTO t VALUES (1, 2);`,
  'IF NOT EXISTS': `CREATE TABLE t (a int); INSERT INTO t VALUES (1);
    CREATE TABLE IF NOT EXISTS t (b text); INSERT INTO t VALUES (2);`,
  'a table made again': `CREATE TABLE t (a int); INSERT INTO t VALUES (1); DROP TABLE t;
    CREATE TABLE IF NOT EXISTS t (b text); INSERT INTO t VALUES ('new');`,
  'one name in two schemas of the path': `CREATE TABLE t (a int); CREATE SCHEMA s; SET search_path = s, public;
    INSERT INTO t VALUES (1); CREATE TABLE t (b text); INSERT INTO t VALUES ('in s');`,
  'booleans in quotes': `CREATE TABLE t (a bool, b text); INSERT INTO t VALUES ('1', '1'), ('FALSE', 'no'), (NULL, true);`,
  'decode, chr and ARRAY': `CREATE TABLE t (a bytea, b text, c text[]); INSERT INTO t VALUES
    (decode('00FF','hex'), 'a' || chr(10) || 'b', ARRAY['x', 'y "z"', NULL, '', 'null']), (NULL, '', ARRAY[]::text[]);`,
  'no last semicolon': `CREATE TABLE t (a int); INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)`,
  'line breaks as pg_dump 7.1 wrote them': `CREATE TABLE t (a text, b text);
COPY t FROM stdin;\none\\\n\\\ntwo\\\tthree\\\\\t\\\n\nends\t\\\\\n\\.\n`,
};

describeWithPostgres('a script gives the rows that a server loads from it', () => {
  test('whatever it does between them', async () => {
    const pg = new Postgres();
    try {
      for (const [name, script] of Object.entries(SCRIPTS)) {
        pg.psql('postgres', 'DROP SCHEMA IF EXISTS s, public CASCADE; CREATE SCHEMA public;');
        pg.psql('postgres', script);
        const columns = pg.psql('postgres', 'COPY (TABLE t LIMIT 0) TO STDOUT (HEADER)');
        const loaded = await attempt(`${pg.psql('postgres', 'COPY t TO STDOUT')}\n\\.\n`, {
          copySql: 'COPY t FROM stdin;',
        });
        const archive = await loadPlain(script);
        const ours = await allRows(archive, catalogOf(archive).find({ table: 'public.t' }));
        expect([name, ours.columns.map((column) => column.name).join('\t'), ours.rows]).toEqual([
          name,
          columns,
          loaded.rows,
        ]);
      }
    } finally {
      pg.stop();
    }
  });
});

test('a line break of pg_dump 7.1 can fall anywhere in a piece', async () => {
  for (let step = 1; step < 9; step++) {
    const { rows, error } = await attempt('1\ta\\\n\\\nb\n2\t\\\\\n\\.\n', {
      copySql: 'COPY t (a, b) FROM stdin;',
      step,
    });
    expect([rows.map(String), error]).toEqual([['1,a\n\nb', '2,\\'], undefined]);
  }
});

test('the temporary table with which pg_dump 7 restores triggers is not listed', async () => {
  const plain = await loadPlain(`INSERT INTO t VALUES (1);
    CREATE TEMP TABLE "tr" ("tmp_relname" name); INSERT INTO "tr" SELECT C."relname" FROM "pg_class" C; DROP TABLE "tr";`);
  expect([outlineOf(plain), plain.notices]).toEqual([['TABLE DATA public.t'], []]);
});

test('tables inside CREATE SCHEMA are entries, and are extracted into that schema', async () => {
  const plain = await loadPlain(`CREATE SCHEMA Shop CREATE TABLE A (i int) CREATE TABLE B (j text)
    GRANT SELECT ON B TO ann WITH GRANT OPTION; CREATE TABLE c (k int);`);
  expect(outlineOf(plain)).toEqual([
    'SCHEMA shop',
    'TABLE shop.a',
    'TABLE shop.b',
    'ACL shop.TABLE b',
    'TABLE public.c',
  ]);
  expect((await drain(writeScript(plain, { tables: ['b'] }))).toString()).toMatch(
    /SET search_path = shop, public;[^]*CREATE TABLE B \(j text\);/,
  );
});

test('an entry is displayed with its owner', async () => {
  const { entries } = await loadPlain('CREATE TABLE t (a int);\nALTER TABLE t OWNER TO ann;');
  expect(displaySql(entries[0])).toBe('CREATE TABLE t (a int);\n\nALTER TABLE t OWNER TO ann;\n');
});

describe('where the rows shown may not be those that a server ends up with', () => {
  test.each([
    ['INSERT INTO t SELECT 2;', 'rows-changed'],
    ['INSERT INTO t (a) (SELECT 2);', 'rows-changed'],
    ['INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET a = 2;', 'rows-changed'],
    ['CREATE TABLE u AS TABLE t;', 'rows-changed'],
    ['SELECT * INTO u FROM t;', 'rows-changed'],
    ['ROLLBACK;', 'rows-changed'],
    ['DROP TABLE t;', 'rows-changed'],
    ['ALTER TABLE t RENAME TO u;', 'rows-changed'],
    ['ALTER TABLE t DROP a;', 'rows-changed'],
    ['DO $$ BEGIN DELETE FROM t; END $$;', 'rows-changed'],
    ['CREATE TABLE t (b int);', 'redefined'],
    ['\\if false', 'psql-flow'],
  ])('%s gets a notice', async (statement, code) => {
    const plain = await loadPlain(`CREATE TABLE t (a int);\nINSERT INTO t VALUES (1);\n${statement}\n`);
    expect(codes(plain.notices)).toEqual([code]);
    expect((await contentsOf(plain)).errors).toEqual({});
  });

  test('a column that only later rows fill is an error, and is not left out', async () => {
    const plain = await loadPlain(`CREATE TABLE t (id serial, a int); INSERT INTO t (a) VALUES (1);
      SELECT 1; INSERT INTO t VALUES (7, 2);`);
    expect(await contentsOf(plain)).toEqual({
      rows: { 'public.t': [['1']] },
      errors: { 'public.t': 'unsupported' },
    });
  });

  test.each(["'{1}' || '{2}'", "decode('YQ==', 'base64')", 'chr(200)', 'ARRAY[now()]', "'a' || 1 + 1"])(
    '%s is not guessed at',
    (value) => expect(rowsOf(`INSERT INTO t VALUES (${value});`)).rejects.toThrow('unsupported'),
  );
});

describe('the work of an editor is named', () => {
  test.each([
    ['\n', /Row 2 of t is a blank line/],
    ['3 4\n', /Row 2 of t has no tabs between its 2 cells/],
  ])('the row %j', async (row, message) => {
    const { error } = await attempt(`1\t2\n${row}\\.\n`, { copySql: 'COPY t (a, b) FROM stdin;' });
    expect(error.message).toMatch(message);
  });

  test('a blank line after every line', async () => {
    const dump =
      '--\n-- Data for Name: t; Type: TABLE DATA; Schema: s; Owner: -\n--\n\nCOPY s.t FROM stdin;\n1\n\\.\n';
    expect((await loadPlain(dump)).notices).toEqual([]);
    expect(codes((await loadPlain(dump.replaceAll('\n', '\n\n'))).notices)).toEqual(['blank-lines']);
  });

  test('no-break spaces', async () => {
    const { problems } = await loadPlain('CREATE TABLE t (a int);\nALTER\u00a0TABLE\u00a0t OWNER TO ann;\n');
    expect(problems[0].message).toMatch(/no-break spaces/);
  });

  test('bytes that are not text, unlike text that looks like them', async () => {
    const noticed = async (value) => {
      const plain = await loadPlain(
        Buffer.from(`COPY t FROM stdin;\n${value}\n\\.\n`, 'latin1'),
        {},
        { encoding: 'UTF8' },
      );
      return [(await contentsOf(plain)).rows['public.t'], codes(plain.notices)];
    };
    expect(await noticed('\xe9')).toEqual([[['\\xE9']], ['not-in-encoding']]);
    expect(await noticed('\\\\xE9')).toEqual([[['\\xE9']], []]);
  });
});

describe('the INSERTs of a table that inherits', () => {
  async function read(columns, tuples) {
    const plain =
      await loadPlain(`CREATE TABLE p (id int, late text); CREATE TABLE c (${columns}) INHERITS (p);
-- Data for Name: c; Type: TABLE DATA; Schema: public; Owner: -
INSERT INTO c VALUES ${tuples};`);
    const { columns: found, rows } = await allRows(plain, catalogOf(plain).find({ table: 'c' }));
    const first = Object.fromEntries(found.map(({ name }, at) => [name, rows[0][at]]));
    return [first, codes(plain.notices)];
  }

  test('follow the one order that their values allow', async () => {
    expect(await read('own int', "(1, 'l', 2)")).toEqual([{ id: '1', late: 'l', own: '2' }, []]);
    expect(await read('own int', "(1, 2, 'l')")).toEqual([{ id: '1', late: 'l', own: '2' }, []]);
  });

  test("follow the table's own order if it declares every column", async () => {
    expect(await read('own text, late text, id int', "('o', 'l', 1)")).toEqual([
      { id: '1', late: 'l', own: 'o' },
      [],
    ]);
  });

  test('get a notice where the order is open, and an error where a later row refutes it', async () => {
    expect((await read('own text', "(1, 'a', 'b')"))[1]).toEqual(['column-order']);
    await expect(read('own int', "(1, NULL, NULL), (2, 3, 'l')")).rejects.toThrow(
      /Row 2 .* order of columns/,
    );
  });
});
