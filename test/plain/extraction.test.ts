import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { extractSql } from '../../src/core/script/extract.ts';
import { writeScript } from '../../src/core/script/script.ts';
import { corpusPath, drain, expectedOutput } from '../support/corpus.ts';
import { contentsOf, loadPlain, outlineOf, rowsOf } from '../support/plain.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

const read = (path) => readFileSync(corpusPath(path));
const shop = read('wrapped/original/shop.sql');
const cluster = read('plain/pg18-dumpall.sql');
const scriptOf = async (bytes, options, choice = {}) =>
  drain(writeScript(await loadPlain(bytes, choice), options));

test('with no filter, the file comes out as it is', async () => {
  for (const bytes of [cluster, read('wrapped/shop-crlf.sql')])
    expect(await scriptOf(bytes, {})).toEqual(bytes);
});

describe('a LATIN1 dump whose text looks like UTF-8', () => {
  const dump = read('reported/other/latin1-holding-utf8.sql').toString('latin1');
  const filler = `${'x'.repeat(999)}\n`.repeat(1100);
  test.each([
    ['as it was written', dump],
    ['without its comments', dump.replace(/^--.*\n/gm, '')],
    ['with a real letter past the first MiB', dump.replace('\\.', `${filler}caf\xe9\n\\.`)],
    [
      'with garbled UTF-8 and a CR LF in a comment',
      dump.replace('CREATE', '/* \r\n \xe2\x94\x9c\xe2\x95\x9d */ CREATE'),
    ],
  ])('is read as declared, %s', async (_, text) => {
    const bytes = Buffer.from(text, 'latin1');
    expect((await rowsOf(bytes))['public.t'][0]).toEqual(['ZÃ¼rich']);
    expect((await scriptOf(bytes, {})).equals(bytes)).toBe(true);
    expect((await scriptOf(bytes, { tables: ['t'] })).toString()).toContain("client_encoding = 'LATIN1'");
  });
});

test('a guess at the encoding never changes SQL for a restore', async () => {
  const resaved = Buffer.from(read('reported/edited-latin1.sql').toString('latin1'));
  expect(await scriptOf(resaved, {})).toEqual(resaved);
  for (const utf8 of [false, true])
    expect((await scriptOf(resaved, { tables: ['lakes'], utf8 })).toString()).toContain(
      "encoding = 'LATIN1'",
    );
});

test('filters choose entries', async () => {
  const chosen = async (options) => outlineOf(await loadPlain(await scriptOf(shop, options)));
  expect(await chosen({ tables: ['products'] })).toEqual([
    'TABLE public.products',
    'TABLE DATA public.products',
  ]);
  expect(await chosen({ tables: ['products'], noSchema: true })).toEqual(['TABLE DATA public.products']);
  expect((await chosen({ sections: ['post-data'] })).join()).toMatch(/^(?:(?:CONSTRAINT|INDEX|FK)[^,]*,?)+$/);
  expect(
    (await scriptOf(read('plain/pg18.sql'), { noOwner: true, noPrivileges: true })).toString(),
  ).not.toMatch(/OWNER TO|GRANT /);
});

test('an option that cannot apply is refused by name', async () => {
  await expect(scriptOf(shop, { clean: true })).rejects.toThrow('--clean does not apply');
});

test('a file that is cut short fails, unless it is salvaged', async () => {
  const cut = read('reported/cut-at-line-end.sql');
  for (const options of [{}, { noOwner: true }, { tables: ['products'] }]) {
    await expect(scriptOf(cut, options)).rejects.toThrow(/cut short|stops/);
  }
  expect((await rowsOf(await scriptOf(cut, { salvage: true })))['public.orders']).toHaveLength(100);
});

test('a cluster connects only when the script spans databases, and converts each to UTF-8', async () => {
  expect((await scriptOf(cluster, { tables: ['orders'] })).toString()).not.toContain('\\connect');
  expect((await scriptOf(cluster, { tables: ['orders', 'paths'] })).toString()).toContain('\\connect shop');
  const converted = await scriptOf(cluster, { utf8: true });
  expect(converted.toString()).toContain('"größe"');
  expect(await rowsOf(converted)).toEqual(await rowsOf(cluster));
});

describeWithPostgres('what is extracted loads', () => {
  let pg;
  beforeAll(() => void (pg = new Postgres()));
  afterAll(() => pg.stop());

  function loaded(script) {
    const database = pg.createDatabase();
    pg.psql(database, script);
    return pg.dump(database);
  }

  test.each(['pg18-none-piped', 'pg18-column-inserts'])('%s, entry by entry', async (name) => {
    const bytes = expectedOutput(`archives/${name}.dump`, 'sql');
    const text = (dump) => dump.toString().replace(/^\\(un)?restrict .*/gm, '');
    const rewritten = await scriptOf(bytes, { noSubscriptions: true });
    const withoutSubscription = bytes.toString().replace(/^(CREATE|ALTER) SUBSCRIPTION.*/gm, '');
    expect(text(loaded(rewritten))).toBe(text(loaded(withoutSubscription)));
  });

  test.each([
    ['18', () => read('plain/pg18.sql')],
    ['9.5', () => gunzipSync(read('plain/pg9.5.sql.gz'))],
  ])('every table of version %s, with its dependencies', { timeout: 120_000 }, async (_, bytes) => {
    const archive = await loadPlain(bytes());
    const { rows } = await contentsOf(archive);
    const database = pg.createDatabase();
    // No server turns a table into a view any more, as 9.5 does with team_sizes.
    for (const table of catalogOf(archive).tables.filter(
      ({ kind, name }) => kind !== 'table' || name !== 'team_sizes',
    )) {
      const script = await drain(extractSql(archive, { ids: [table.id], withDependencies: true }));
      const name = [table.schema, table.name].map((part) => `"${part.replaceAll('"', '""')}"`).join('.');
      const count = table.data.length > 0 ? `SELECT count(*) FROM ONLY ${name};` : '';
      const output = pg.psql(database, `BEGIN;\n${script}${count}ROLLBACK;`, '-At');
      if (count)
        expect(output.trim().split('\n').at(-1), name).toBe(String(rows[table.qualifiedName].length));
    }
  });

  test('one database of a cluster, and a file that was saved in another encoding', async () => {
    const latin1 = await scriptOf(cluster, {}, { database: 'latin1' });
    expect(await rowsOf(loaded(latin1))).toEqual(await rowsOf(cluster, { database: 'latin1' }));
    const lakes = read('reported/edited-latin1.sql');
    const resaved = await loadPlain(lakes.toString('latin1'), {}, { encoding: 'UTF8' });
    expect(await rowsOf(loaded(await drain(writeScript(resaved, {}))))).toEqual(await rowsOf(lakes));
  });

  test('the databases of a cluster, without their owners', async () => {
    const databases = cluster.toString('latin1').replace(/^(CREATE (ROLE|TABLESPACE)|ALTER ROLE).*/gm, '');
    pg.psql('postgres', await scriptOf(Buffer.from(databases, 'latin1'), { noOwner: true }));
    expect(await rowsOf(pg.dump('shop'))).toEqual(await rowsOf(shop));
    expect(
      pg.psql('postgres', "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'", '-At').trim(),
    ).toBe('0');
  });
});
