import { afterAll, beforeAll, expect, test } from 'vitest';
import { Catalog, catalogOf } from '../../src/core/catalog/catalog.ts';
import { allRows } from '../rows/support.ts';
import { openBytes } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

describeWithPostgres('names that are also keywords', () => {
  let pg;
  beforeAll(() => void (pg = new Postgres()), 120_000);
  afterAll(() => pg.stop());

  async function dumped(sql, ...args) {
    const database = pg.createDatabase();
    pg.psql(database, sql);
    const { archive } = await openBytes(pg.dump(database, ...args));
    await archive.load();
    return { archive, find: (table) => catalogOf(archive).find({ table }) };
  }

  test.each(['-Fc', '--inserts'])('in types and defaults, with %s', async (format) => {
    const { archive, find } = await dumped(
      `CREATE SCHEMA storage; CREATE TYPE storage.kind AS ENUM ('hot'); CREATE DOMAIN options AS text;
      CREATE TABLE t (kind storage.kind NOT NULL DEFAULT 'hot', how options, id int);
      INSERT INTO t VALUES ('hot', 'x', 1);`,
      format,
    );
    expect(await allRows(archive, find('t'))).toEqual({
      columns: [
        { name: 'kind', type: 'storage.kind', notNull: true, default: "'hot'::storage.kind" },
        { name: 'how', type: 'public.options' },
        { name: 'id', type: 'integer' },
      ],
      rows: [['hot', 'x', '1']],
    });
  });

  test("in types of the dump's own, which do not hide the built-in ones", async () => {
    const { archive, find } = await dumped(
      `CREATE DOMAIN public.text AS int; CREATE TYPE public.money AS (amount int);
      CREATE TABLE t (a text, b money, c public.text, d public.money);`,
      '-Fc',
    );
    const table = find('t');
    const types = table.columns.map(({ type }) => catalogOf(archive).baseType(type, table));
    expect(types.map(({ category }) => category)).toEqual(['text', 'text', 'number', 'composite']);
  });

  test.each([
    ['s, pg_catalog', 'composite enum text text enum number'],
    ['s', 'text text text text text date'],
  ])('in bare types under the search path %s, as a server reads them', async (path, categories) => {
    const script = `CREATE SCHEMA s;
      SET search_path = ${path};
      CREATE TYPE line AS (amount integer);
      CREATE TYPE path AS ENUM ('up');
      CREATE TYPE "interval" AS ENUM ('daily');
      CREATE DOMAIN date AS integer;
      CREATE TABLE t (a line, b path, c pg_catalog.path, d interval, e "interval", f date);`;
    const database = pg.createDatabase();
    pg.psql(database, script);
    // A new dump spells out what the server took each name for.
    for (const bytes of [pg.dump(database, '-Fc'), Buffer.from(script)]) {
      const { archive } = await openBytes(bytes);
      await archive.load();
      const table = catalogOf(archive).find({ table: 't' });
      const types = table.columns.map(({ type }) => catalogOf(archive).baseType(type, table));
      expect(types.map(({ category }) => category).join(' ')).toBe(categories);
    }
  });

  test('in bare types of an old archive, but not in a query of it', () => {
    const entry = { id: 1, type: 'TYPE', schema: 'public', name: 'line', standardStrings: true };
    const line = { ...entry, text: () => "CREATE TYPE line AS ENUM ('red');" };
    const catalog = new Catalog({ entries: [line] } as never);
    const categories = ['public', 'other', ''].map((schema) => catalog.baseType('line', { schema }).category);
    expect(categories).toEqual(['enum', 'text', 'text']);
  });

  test('in the schema of an index or a trigger', async () => {
    const { find } = await dumped(
      `CREATE SCHEMA domain; CREATE TABLE domain.t (id int); CREATE INDEX i ON domain.t (id);
      CREATE TRIGGER g BEFORE UPDATE ON domain.t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();`,
    );
    expect(find('t').attachments.map(({ qualifiedName }) => qualifiedName)).toEqual([
      'domain.i',
      'domain.t g',
    ]);
  });

  test('in temporal keys', async () => {
    const { find } = await dumped(
      `CREATE TABLE a (id int4range, period daterange, PRIMARY KEY (id, period WITHOUT OVERLAPS));
      CREATE TABLE b (id int4range, during daterange, PRIMARY KEY (id, during WITHOUT OVERLAPS));
      ALTER TABLE a ADD FOREIGN KEY (id, PERIOD period) REFERENCES b;`,
      '-Fc',
    );
    expect(find('a').primaryKey.columns).toEqual(['id', 'period']);
    expect(find('a').foreignKeys).toMatchObject([
      { columns: ['id', 'period'], targetColumns: ['id', 'during'] },
    ]);
  });
});
