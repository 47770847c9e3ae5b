import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, openBytes } from '../support/corpus.ts';

const fork = (name) => corpusPath('reported/forks', name);

async function load(sql) {
  const { archive } = await openBytes(Buffer.from(sql));
  await archive.load();
  return archive;
}

const firstTable = async (sql) => catalogOf(await load(sql)).tables[0];
const typesOf = (table) => table.columns.map(({ name, type }) => `${name} ${type}`);

test.each(['ysql-cut.sql', 'greenplum-cut.sql'])('%s is cut short', async (name) => {
  const { stdout } = await cli('verify', '--json', fork(name));
  expect(JSON.parse(stdout)).toMatchObject({ verdict: 'damaged', completeness: 'cut-short' });
});

test.each(['YSQL', 'Greenplum Database', 'openGauss', 'Apache Cloudberry', 'Kingbase'])(
  'the banner of %s promises a closing line',
  async (product) => {
    const whole = readFileSync(fork('ysql-key-1.sql'), 'utf8').replaceAll('YSQL', product);
    expect((await load(whole)).completeness).toBe('complete');
    expect((await load(whole.slice(0, whole.indexOf('COPY public.b')))).completeness).toBe('cut-short');
  },
);

test('a title that someone wrote promises nothing', async () => {
  const archive = await load('--\n-- Library database dump\n--\n\nCREATE TABLE books (id int);\n');
  expect([archive.completeness, archive.problems]).toEqual(['unknown', []]);
});

test("Greenplum's storage options are no part of a type, and its partitions' rows are the table's", async () => {
  const table = await firstTable(readFileSync(fork('greenplum6-partitioned.sql')));
  expect(typesOf(table).slice(2)).toEqual(['amt numeric(10,2)', 'note character varying(5)', 'n integer']);
  expect(table.partitioned).toBe(false);
  const listed = await firstTable(
    'CREATE TABLE t (a int, encoding text, COLUMN a ENCODING (compresstype=zlib), DEFAULT COLUMN ENCODING (x=1));',
  );
  expect(typesOf(listed)).toEqual(['a int', 'encoding text']);
});

test("YugabyteDB's hashed columns are part of the key", async () => {
  const table = await firstTable(`CREATE TABLE t (a int, b int, c int, PRIMARY KEY((a, b) HASH, c ASC));
    CREATE UNIQUE INDEX NONCONCURRENTLY u ON t USING lsm ((b, c) HASH, a DESC);
    CREATE UNIQUE INDEX e ON t ((a + b));
    CREATE UNIQUE INDEX f ON t USING lsm ((a + b) HASH);`);
  expect(table.keys.map(({ columns }) => columns.join())).toEqual(['a,b,c', 'b,c,a']);
  const { stdout } = await cli('diff', '--sql', fork('ysql-key-1.sql'), fork('ysql-key-2.sql'));
  expect(stdout).toMatch(/id = '?2'? AND k = '?1'?/);
});

test("CockroachDB's indexes and families are not columns", async () => {
  const { stdout } = await cli('export', '-t', 'users', fork('cockroach.sql'));
  expect(stdout.split(/\r?\n/).slice(0, 2)).toEqual(['id,name,score', "9,a'b,1.5"]);
  const table =
    await firstTable(`CREATE TABLE t (index numeric(5,2), family varchar (9), vector geometry(Point),
    UNIQUE INDEX u (family ASC), INVERTED INDEX i (vector), INDEX (family), FAMILY f (index));`);
  expect(table.columns.map(({ name }) => name)).toEqual(['index', 'family', 'vector']);
  expect(table.uniqueKeys.map(({ name, columns }) => [name, columns])).toEqual([['u', ['family']]]);
});

test('a type knows its collation, and what parts its arrays', async () => {
  const catalog = catalogOf(
    await load(`CREATE DOMAIN code AS text COLLATE pg_catalog."C" NOT NULL;
      CREATE TYPE own (INPUT = i, OUTPUT = o, DELIMITER = '|');
      CREATE TABLE t (a text COLLATE public.de NOT NULL, b code, c public.geometry[], d box[], e own[], f int[]);`),
  );
  const [table] = catalog.tables;
  const types = table.columns.map(({ type }) => catalog.baseType(type, table));
  expect([table.columns[0].collation, types[1].collation]).toEqual(['public.de', 'pg_catalog."C"']);
  expect(types.slice(2).map(({ delimiter }) => delimiter)).toEqual([':', ';', '|', undefined]);
});
