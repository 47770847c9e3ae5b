import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { corpusPath, SAMPLE } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';
import { allRows, FOREIGN_KEYS, loadAndAsk, runAsClerk, subsetOf } from './support.ts';

describeWithPostgres('subsets in a real server', () => {
  let pg, empty;
  beforeAll(() => {
    pg = new Postgres();
    empty = pg.createDatabase();
  }, 120_000);
  afterAll(() => pg.stop());

  const ask = ({ full }, question) => loadAndAsk(pg, empty, full, question);

  function made(sql, ...dumpArgs) {
    const database = pg.createDatabase();
    pg.psql(database, sql);
    return [database, pg.dump(database, '-Fc', ...dumpArgs)];
  }

  function expectToPutBack(database, { data }, deletion) {
    const before = pg.psql(database, allRows());
    expect(pg.psql(database, `${deletion};\n${allRows()}`)).not.toBe(before);
    for (let run = 0; run < 2; run++) {
      runAsClerk(pg, database, data);
      expect(pg.psql(database, allRows()) === before).toBe(true);
    }
  }

  test('a customer of the sample loads, and can be put back', { timeout: 120_000 }, async () => {
    const live = pg.restore(SAMPLE, '-O');
    const id = pg.psql(
      live,
      'SELECT min(customer_id) FROM sales.orders JOIN sales.returns ON order_id = orders.id JOIN catalog.reviews USING (customer_id)',
    );
    const subset = await subsetOf(readFileSync(SAMPLE), 'customers', `id = ${id}`);
    const spent = `SELECT count(*), sum(amount) FROM sales.payments JOIN sales.orders ON id = order_id WHERE customer_id = ${id};`;
    pg.psql(
      'postgres',
      `SELECT 'CREATE ROLE ' || name FROM unnest('{${rolesIn(subset.full)}}'::text[]) name WHERE to_regrole(name) IS NULL \\gexec`,
    );
    expect(ask(subset, spent)).toBe(pg.psql(live, spent));
    expect(subset.notices).toContain('sales.order_lines sets off trigger order_lines_total');
    expect(subset.notices).toContain('reviews_customer_id_fkey of catalog.reviews is ON DELETE SET NULL');

    pg.psql(live, 'GRANT UPDATE ON sales.orders TO reader');
    expectToPutBack(
      live,
      subset,
      `DELETE FROM sales.returns USING sales.orders o WHERE o.id = order_id AND customer_id = ${id};
       DELETE FROM sales.orders WHERE customer_id = ${id}; DELETE FROM catalog.reviews WHERE customer_id = ${id};
       DELETE FROM sales.customers WHERE id = ${id}`,
    );
  });

  test.each([
    'archives/pg18-gzip.dump',
    'archives/pg18-inserts.dump',
    'archives/pg18-statistics.dump',
    'archives/pg12-gzip-piped.dump',
    'archives/pg9.5-gzip.dump',
    'plain/pg18.sql.gz',
    'plain/pg18-inserts.sql',
  ])('the cycle of teams and people in %s loads', async (path) => {
    const subset = await subsetOf(readFileSync(corpusPath(path)), 'app.people', 'name = Bo');
    const names = "SELECT string_agg(name, ' ' ORDER BY id) FROM app.people; SELECT name FROM app.teams;";
    expect(ask(subset, names + FOREIGN_KEYS)).toBe('Ada Bo\nred\n3|3');
    expect(subset.full.toString()).not.toMatch(/\bCy\b/);
  });

  test('every kitchen table is put back as it was', { timeout: 300_000 }, async () => {
    const live = pg.restoreKitchen();
    const before = pg.psql(live, allRows());
    const bytes = readFileSync(corpusPath('archives/pg18-via-root.dump'));
    const tables = pg.psql(
      live,
      `SELECT json_agg(json_build_array(nspname, relname, c.oid::regclass)) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
       WHERE relkind = 'r' AND nspname !~ '^(pg_|information_schema|a$|a.b$)' AND relname NOT IN ('no_rows', 'unfilled')`,
    );
    const scripts = [];
    for (const [schema, name] of JSON.parse(tables))
      scripts.push((await subsetOf(bytes, `${schema}.${name}`)).data);
    pg.psql(
      live,
      `ALTER TABLE app.people DISABLE ROW LEVEL SECURITY; TRUNCATE ${JSON.parse(tables).map(([, , name]) => name)}`,
    );
    runAsClerk(pg, live, Buffer.concat([...scripts, ...scripts]));
    expect(pg.psql(live, allRows()) === before).toBe(true);
  });

  test.each([
    ['LATIN1', 'größe'],
    ['SJIS', '表ソ能'],
    ['GBK', '中文'],
    ['BIG5', '許功蓋'],
    ['EUC_JP', '日本語～'],
  ])('keys and names in %s load as they were', async (encoding, word) => {
    const [database] =
      made(`CREATE TABLE "${word}" (k text PRIMARY KEY); CREATE TABLE c (k text REFERENCES "${word}", n int);
      INSERT INTO "${word}" VALUES ('${word}\\'), ('other'); INSERT INTO c VALUES ('${word}\\', 1), ('other', 2);`);
    let subset;
    for (const format of [['-Fc'], ['-Fc', '--inserts'], ['-Fp']]) {
      subset = await subsetOf(pg.dump(database, '-E', encoding, ...format), 'c', 'n = 1');
      expect(ask(subset, `TABLE public."${word}"; TABLE public.c;`)).toBe(`${word}\\\n${word}\\|1`);
    }
    expectToPutBack(database, subset, `DELETE FROM c WHERE n = 1; DELETE FROM "${word}" WHERE k <> 'other'`);
  });

  test('a cycle of required keys that cannot be deferred is put back, with identity and generated columns', async () => {
    const [database, dump] = made(`
      CREATE TABLE a (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, b int NOT NULL, twice int GENERATED ALWAYS AS (id * 2) STORED);
      CREATE TABLE b (id int PRIMARY KEY, c int NOT NULL, place int UNIQUE DEFERRABLE);
      CREATE TABLE c (id int PRIMARY KEY, a int NOT NULL REFERENCES a);
      CREATE TABLE late (id int PRIMARY KEY DEFERRABLE, a int REFERENCES a);
      CREATE TABLE log (a int REFERENCES a, note json, spot point);
      INSERT INTO a (b) VALUES (1), (2); INSERT INTO b VALUES (1, 1, 1), (2, 2, 2); INSERT INTO c VALUES (1, 1), (2, 2);
      INSERT INTO late VALUES (1, 1); INSERT INTO log SELECT 1, '{"same": 1}', '(0.1,2)' FROM generate_series(1, 3);
      ALTER TABLE late ADD CHECK (id > 1) NOT VALID;
      ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b; ALTER TABLE b ADD FOREIGN KEY (c) REFERENCES c;`);
    const subset = await subsetOf(dump, 'a', 'id = 1');
    expectToPutBack(database, subset, 'DELETE FROM log WHERE ctid = (SELECT min(ctid) FROM log)');
    pg.psql(database, 'ALTER TABLE late DROP CONSTRAINT late_id_check');
    const cycle =
      'WITH x AS (DELETE FROM a WHERE id = 1), y AS (DELETE FROM b WHERE id = 1) DELETE FROM c WHERE id = 1';
    expectToPutBack(database, subset, `DELETE FROM log; DELETE FROM late; ${cycle}`);
  });

  test('triggers see only the rows that are missing, and a clash undoes everything', async () => {
    const [database, dump] = made(`CREATE TABLE people (id int PRIMARY KEY); CREATE TABLE seen (id int);
      CREATE TABLE mail (id int PRIMARY KEY, person int REFERENCES people, address text UNIQUE);
      INSERT INTO people VALUES (1), (2); INSERT INTO mail VALUES (1, 1, 'a@example.com');
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO seen VALUES (NEW.id); RETURN NEW; END';
      CREATE TRIGGER note BEFORE INSERT ON people FOR EACH ROW EXECUTE FUNCTION note();`);
    const { data, notices } = await subsetOf(dump, 'people');
    expect(notices).toContain('sets off trigger note');
    pg.psql(
      database,
      "DELETE FROM mail; DELETE FROM people WHERE id = 1; INSERT INTO mail VALUES (9, 2, 'a@example.com')",
    );
    expect(() => runAsClerk(pg, database, data)).toThrow('mail_address_key');
    expect(pg.psql(database, 'TABLE people; DELETE FROM mail')).toBe('2');
    runAsClerk(pg, database, data);
    expect(pg.psql(database, 'TABLE seen')).toBe('1');
  });

  test('a sequence moves forwards only', async () => {
    const [database, dump] = made(`CREATE SEQUENCE "do$$wn's" INCREMENT -1;
      CREATE TABLE t (id serial PRIMARY KEY, down int DEFAULT nextval('"do$$wn''s"'));
      INSERT INTO t SELECT FROM generate_series(1, 5);`);
    const { data } = await subsetOf(dump, 't', 'id = 5');
    const nextAfter = (up, down) =>
      pg.psql(
        database,
        `ALTER SEQUENCE t_id_seq RESTART ${up}; ALTER SEQUENCE "do$$wn's" RESTART ${down}; ${data}
         SELECT nextval('t_id_seq'), nextval('"do$$wn''s"')`,
      );
    expect(nextAfter(100, -100)).toBe('100|-100');
    expect(nextAfter(1, -1)).toBe('6|-6');
    expect(nextAfter(5, -5)).toBe('6|-6');
  });

  test('keys that cannot hold are named, and left out so that the rest loads', async () => {
    const [, dump] = made(
      `CREATE TABLE kept (id int PRIMARY KEY); CREATE TABLE emptied (id int PRIMARY KEY); CREATE TABLE gone (id int PRIMARY KEY);
       CREATE TABLE t (a int, b int REFERENCES emptied, c int REFERENCES gone, d int GENERATED ALWAYS AS (b) STORED REFERENCES kept);
       INSERT INTO kept VALUES (1); INSERT INTO emptied VALUES (1); INSERT INTO gone VALUES (1); INSERT INTO t VALUES (7, 1, 1);
       ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES kept NOT VALID; COMMENT ON CONSTRAINT t_b_fkey ON t IS 'said';`,
      '--exclude-table-data=emptied',
      '--exclude-table=gone',
    );
    const subset = await subsetOf(dump, 't');
    expect(ask(subset, `TABLE public.t; ${FOREIGN_KEYS}`)).toBe('7|1|1|1\n0|1');
    expect(subset.notices).toContain('t_a_fkey of public.t: the dump has no row of public.kept for 1 value');
    expect(subset.notices).toContain('t_c_fkey of public.t: the dump does not hold public.gone');
    expect(subset.notices).toContain('no values of the generated column d');
    expect(subset.notices).toContain('Left out foreign key t_b_fkey');
  });

  test('follows temporal keys, loose collations, and keys of single partitions', async () => {
    const [database, dump] = made(`
      CREATE COLLATION anycase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
      CREATE TABLE prices (item int4range, valid daterange, PRIMARY KEY (item, valid WITHOUT OVERLAPS));
      CREATE TABLE names (name text COLLATE anycase PRIMARY KEY);
      CREATE TABLE parts (id int, side int) PARTITION BY LIST (side);
      CREATE TABLE left_parts PARTITION OF parts (PRIMARY KEY (id)) FOR VALUES IN (1);
      CREATE TABLE right_parts PARTITION OF parts (PRIMARY KEY (id)) FOR VALUES IN (2);
      CREATE TABLE sales (item int4range, valid daterange, name text COLLATE anycase REFERENCES names, part int REFERENCES left_parts,
        FOREIGN KEY (item, PERIOD valid) REFERENCES prices (item, PERIOD valid));
      INSERT INTO prices VALUES ('[1,2)', '[2020-01-01,2021-01-01)'), ('[1,2)', '[2021-01-01,)'), ('[2,3)', '(,)');
      INSERT INTO names VALUES ('Émile'), ('Emile'); INSERT INTO parts VALUES (1, 1), (1, 2);
      INSERT INTO sales VALUES ('[1,2)', '[2020-06-01,2021-06-01)', 'éMILE', 1);`);
    const subset = await subsetOf(dump, 'sales');
    expect(subset.counts).toEqual({ sales: 1, prices: 2, names: 1, parts: 1 });
    expect(ask(subset, FOREIGN_KEYS)).toBe('3|3');
    expectToPutBack(
      database,
      subset,
      'DELETE FROM sales; DELETE FROM left_parts; DELETE FROM prices WHERE lower(item) = 1',
    );
  });

  test('rows of a data-only dump are put back once', async () => {
    const [database, dump] = made(
      `CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, at date); INSERT INTO t (at) VALUES ('2020-01-01'), (NULL);`,
      '--data-only',
    );
    const subset = await subsetOf(dump, 't', 'id = 2');
    expect(subset.notices).toContain('no definition of public.t');
    expectToPutBack(database, subset, 'DELETE FROM t WHERE id = 2');
  });

  test('rows without a key are put back once, whatever their columns are called', async () => {
    const [database, dump] =
      made(`CREATE TABLE t (given text, live text, dumped text, content text, copy int);
      INSERT INTO t VALUES ('a', 'b', 'c', 'd', 1), ('e', 'f', 'g', 'h', 2);`);
    expectToPutBack(database, await subsetOf(dump, 't', 'copy > 0'), 'DELETE FROM t WHERE copy = 2');
  });

  test('many rows go in several statements', { timeout: 120_000 }, async () => {
    const [database, dump] = made(`CREATE TABLE t (id int PRIMARY KEY, body text);
      INSERT INTO t SELECT n, repeat(md5(n::text), 30) FROM generate_series(1, 2500) n;`);
    const subset = await subsetOf(dump, 't', 'id > 10', { limits: { rows: 100_000 } });
    expect(subset.data.toString().match(/^INSERT/gm)).toHaveLength(3);
    expectToPutBack(database, subset, 'DELETE FROM t WHERE id > 100');
  });
});

function rolesIn(script) {
  return [
    ...new Set([...script.toString().matchAll(/(?:OWNER|^GRANT .*) TO (\w+);/gm)].map(([, role]) => role)),
  ];
}
