import { afterAll, beforeAll, expect, test } from 'vitest';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';
import { cliOn, rowsOf, run } from './support.ts';

const SHOP = `
  CREATE TABLE countries (code text PRIMARY KEY);
  CREATE TABLE customers (id serial PRIMARY KEY, email varchar(40) UNIQUE, country text REFERENCES countries, note text);
  CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers ON DELETE CASCADE);
  INSERT INTO countries VALUES ('de'), ('se');
  INSERT INTO customers (email, country, note) VALUES ('a', 'de', 'x'), ('b', 'se', 'y');
  INSERT INTO orders VALUES (1, 1), (2, 1), (3, 2);`;
const LOSE_ONE = 'DELETE FROM customers WHERE id = 1;';
const CUSTOMER = ['-t', 'customers', '--deleted', '--where', 'id = 1'];

describeWithPostgres('undo on a server', () => {
  let pg;
  beforeAll(() => void (pg = new Postgres()));
  afterAll(() => pg?.stop());

  const rows = () => pg.psql('postgres', rowsOf('public'));
  const ask = (sql) => pg.psql('postgres', sql);
  /** Dumps a new schema, and then changes it. */
  function incident(schema, changes, ...dumpArgs) {
    ask(
      `DROP SCHEMA public CASCADE; CREATE SCHEMA public; SELECT lo_unlink(oid) FROM pg_largeobject_metadata;${schema}`,
    );
    const [dump, original] = [pg.dump('postgres', '-Fc', ...dumpArgs), rows()];
    const damaged = pg.psql('postgres', `\\o /dev/null\n${changes}\n\\o\n${rowsOf('public')}`);
    const write = (...args) => cliOn(dump, 'undo', ...args);
    return {
      original,
      damaged,
      write,
      undo: async (...args) => run(pg, 'postgres', (await write(...args)).bytes),
    };
  }

  test.each([
    [
      "DELETE FROM countries WHERE code = 'de';",
      'public.customers (id, country)=(1,de) refers to a row of public.countries that is gone',
    ],
    [
      "INSERT INTO customers (email) VALUES ('a');",
      'public.customers (id, email)=(1,a) another row has its email',
    ],
  ])('stops and names the conflict after %s', async (later, message) => {
    const { damaged, undo } = incident(SHOP, LOSE_ONE + later);
    const outcome = { stderr: expect.stringContaining(message), report: { 'public.customers': [0, 0, 1] } };
    expect(await undo(...CUSTOMER, '--no-triggers')).toMatchObject({ status: 3, ...outcome });
    expect(await undo(...CUSTOMER, '--dry-run')).toMatchObject({ status: 0, ...outcome });
    expect(rows()).toBe(damaged);
  });

  test.each([
    ['ALTER TABLE customers DROP note', 'public.customers.note is gone'],
    [
      'ALTER TABLE customers ALTER email TYPE varchar(9)',
      'was character varying(40), and is character varying(9)',
    ],
    ['ALTER TABLE orders ALTER id TYPE text', 'public.orders.id was integer, and is text'],
    ['ALTER TABLE orders ADD paid boolean', 'public.orders.paid is new'],
    ['ALTER TABLE orders RENAME TO sales', 'public.orders is gone'],
    ['ALTER TABLE orders DROP CONSTRAINT orders_pkey', 'public.orders (id) is no longer unique'],
    [
      'ALTER TABLE orders DROP CONSTRAINT orders_customer_fkey',
      'key of orders (customer) to customers is gone',
    ],
    [
      'CREATE TABLE carts (customer int REFERENCES customers ON DELETE CASCADE)',
      'key of carts (customer) to customers is not in the dump',
    ],
  ])('changes nothing after %s, even if psql goes on', async (drift, message) => {
    const { damaged, write } = incident(SHOP, `${LOSE_ONE}${drift};`);
    expect(run(pg, 'postgres', (await write(...CUSTOMER)).bytes, []).stderr).toContain(message);
    expect(rows()).toBe(damaged);
  });

  test('does not put the rows of a dropped partition into the default one', async () => {
    const { undo } = incident(
      `CREATE TABLE t (id int) PARTITION BY LIST (id); CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
      CREATE TABLE t0 PARTITION OF t DEFAULT; INSERT INTO t VALUES (1), (2);`,
      'DELETE FROM t; DROP TABLE t1;',
    );
    expect((await undo('-t', 't', '--deleted')).stderr).toContain('public.t1 is no longer a partition');
  });

  test('counts the rows that the UPDATE hit, but that are newer than the dump', async () => {
    const { undo } = incident(
      SHOP,
      "INSERT INTO customers (email) VALUES ('c'); UPDATE customers SET note = '';",
    );
    expect((await undo('-t', 'customers', '--columns', 'note', '--if-now', "note = ''")).stdout).toBe(
      'public.customers|2|0|0|updated: 2; other live rows that meet the condition: 1\n',
    );
  });

  test('gives a new column its default if drift is allowed', async () => {
    const { undo } = incident(SHOP, `${LOSE_ONE}ALTER TABLE orders ADD paid boolean NOT NULL DEFAULT true;`);
    expect(await undo(...CUSTOMER, '--allow-drift')).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('is new'),
    });
    expect(ask('SELECT count(*) FROM orders WHERE paid')).toBe('3');
  });

  test('gives no rows to another customer who has the key now', async () => {
    const { damaged, undo } = incident(
      SHOP,
      `${LOSE_ONE}INSERT INTO customers (id, email) VALUES (1, 'other');`,
    );
    const { report, stdout } = await undo(...CUSTOMER);
    expect(report).toEqual({ 'public.customers': [0, 1, 0], 'public.orders': [0, 2, 0] });
    expect([stdout.includes('with other values'), rows()]).toEqual([true, damaged]);
  });

  test('moves up a sequence that was restarted, and names keys that do not cascade', async () => {
    const { original, undo, write } = incident(SHOP, 'TRUNCATE customers RESTART IDENTITY CASCADE;');
    await undo('-t', 'customers', '--deleted');
    expect([rows(), ask("SELECT nextval('customers_id_seq')")]).toEqual([original, '3']);
    expect((await write('-t', 'countries', '--deleted')).stderr).toMatch(
      /do not cascade.*customers_country_fkey/,
    );
  });

  test('says when the dump lacks rows that the DELETE reached', async () => {
    const { write } = incident(SHOP, LOSE_ONE, '--exclude-table-data=orders');
    expect(await write(...CUSTOMER)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('public.orders, whose rows are not'),
    });
  });

  test("needs only the tables' owner to keep triggers and rules from firing, and leaves them as they were", async () => {
    const { original, write } = incident(
      `${SHOP} CREATE TABLE log (line text);
      CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
      CREATE TRIGGER a BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION refuse();
      CREATE TRIGGER b BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION refuse();
      ALTER TABLE orders ENABLE ALWAYS TRIGGER a, DISABLE TRIGGER b;
      CREATE RULE logged AS ON INSERT TO customers DO ALSO INSERT INTO log VALUES (NEW.email);
      GRANT USAGE ON SCHEMA public TO reader; GRANT SELECT ON countries TO reader;
      ALTER TABLE customers OWNER TO reader; ALTER TABLE orders OWNER TO reader; ALTER TABLE log OWNER TO reader;`,
      LOSE_ONE,
    );
    const asOwner = async (...args) =>
      run(pg, 'postgres', `SET ROLE reader;\n${(await write(...args)).stdout}`);
    expect((await asOwner(...CUSTOMER)).stderr).toContain(
      'a trigger or rule let 0 of 2 rows of public.orders through',
    );
    expect(await asOwner(...CUSTOMER, '--no-triggers')).toMatchObject({ status: 0, stderr: '' });
    expect(rows()).toBe(original);
    expect(
      ask("SELECT string_agg(tgenabled::text, '' ORDER BY tgname) FROM pg_trigger WHERE NOT tgisinternal"),
    ).toBe('AD');
  });

  test.each([
    [
      'a cycle of keys that can be neither NULL nor deferred',
      `CREATE TABLE t (id int PRIMARY KEY, u int NOT NULL); CREATE TABLE u (id int PRIMARY KEY, t int NOT NULL REFERENCES t ON DELETE CASCADE);
      INSERT INTO t VALUES (1, 2), (2, 1), (3, 3); INSERT INTO u VALUES (1, 1), (2, 2), (3, 3); ALTER TABLE t ADD FOREIGN KEY (u) REFERENCES u ON DELETE CASCADE;`,
      'DELETE FROM t WHERE id = 1;',
      ['--deleted', '--where', 'id = 1'],
    ],
    [
      'a long chain, beside a row that stayed',
      `CREATE TABLE t (id int PRIMARY KEY, up int REFERENCES t ON DELETE CASCADE); CREATE INDEX ON t (up);
      INSERT INTO t SELECT g, nullif(g - 1, 0) FROM generate_series(1, 3000) g;`,
      'DELETE FROM t WHERE id = 2;',
      ['--deleted', '--where', 'id < 3'],
    ],
    [
      'a link of which only one column is cleared, and one that is part of the key',
      `CREATE TABLE t (a int, b int, PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, 0), (1, 1);
      CREATE TABLE u (id int PRIMARY KEY, a int NOT NULL, b int, FOREIGN KEY (a, b) REFERENCES t MATCH SIMPLE ON UPDATE CASCADE ON DELETE SET NULL (b));
      CREATE TABLE v (a int, b int DEFAULT 0, n int, PRIMARY KEY (a, b, n), FOREIGN KEY (a, b) REFERENCES t ON DELETE SET DEFAULT (b));
      INSERT INTO u VALUES (1, 1, 1), (2, 1, NULL); INSERT INTO v VALUES (1, 1, 1), (1, 0, 2);`,
      'DELETE FROM t WHERE b = 1;',
      ['--deleted', '--where', 'b = 1'],
    ],
    [
      'partitions with keys of their own, and columns in another order',
      `CREATE TABLE t (id int, kind text) PARTITION BY LIST (kind); CREATE TABLE t1 PARTITION OF t (PRIMARY KEY (id)) FOR VALUES IN ('a');
      CREATE TABLE t2 (kind text, id int); ALTER TABLE t ATTACH PARTITION t2 DEFAULT;
      CREATE TABLE u (t int REFERENCES t1 ON DELETE CASCADE); INSERT INTO t VALUES (1, 'a'), (1, 'b'), (1, 'b'), (2, 'a'); INSERT INTO u VALUES (1), (1), (2);`,
      'DELETE FROM t WHERE id = 1;',
      ['--deleted', '--where', 'id = 1'],
    ],
    [
      'tables that inherit, and one without columns',
      'CREATE TABLE t (); CREATE TABLE u (a int UNIQUE, b point) INHERITS (t); INSERT INTO t DEFAULT VALUES; INSERT INTO u VALUES (1, NULL), (NULL, point(1, 2));',
      'DELETE FROM t;',
      ['--deleted'],
    ],
    [
      'awkward names, types and values',
      `CREATE DOMAIN required AS text NOT NULL; CREATE TYPE pair AS (a text, b int[]);
      CREATE TABLE t ("Id $$" required PRIMARY KEY, found pair, "select" bytea, live char(3), dumped bit(2), target float8, id xml, "it's" interval);
      INSERT INTO t VALUES (E'$$ \\\\. \\\\N\\x0b"(,)', ROW('a "b"', '{1,NULL}'), '\\x00ff', ' ', '01', '-0', 'a<b/>', '-1 day +2 hours'), ('', ROW(NULL, NULL), '', NULL, NULL, 0.1 + 0.2::float8, NULL, NULL);`,
      'DELETE FROM t;',
      ['--deleted'],
    ],
    [
      'a column of a table without a key',
      "CREATE TABLE t (a text, v int); INSERT INTO t VALUES ('a', 1), ('a', 1), ('a', 2), ('a', 0), (NULL, 1), ('b', 3);",
      'UPDATE t SET v = 0 WHERE v IN (1, 2);',
      ['--columns', 'v', '--where', 'v in (1, 2)', '--if-now', 't.v = 0 -- as the UPDATE left it'],
    ],
    [
      'the column that picks the partition',
      `CREATE TABLE t (id int, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day); CREATE TABLE t0 PARTITION OF t DEFAULT;
      CREATE TABLE t1 PARTITION OF t FOR VALUES FROM ('2026-01-01') TO ('2027-01-01'); INSERT INTO t VALUES (1, '2026-05-05'), (2, '2020-01-01');`,
      "UPDATE t SET day = '1999-01-01';",
      ['--columns', 'day'],
    ],
    [
      'a unique column that others follow',
      `CREATE TABLE t (id int PRIMARY KEY, code text UNIQUE, doc json); CREATE TABLE u (code text REFERENCES t (code) ON UPDATE CASCADE);
      INSERT INTO t VALUES (1, 'a', '[1]'), (2, 'b', NULL); INSERT INTO u VALUES ('a');`,
      "UPDATE t SET code = upper(code), doc = '{}';",
      ['--columns', 'code,doc', '--no-triggers'],
    ],
  ])('puts back %s', async (_, schema, change, args) => {
    const { original, undo } = incident(schema, change);
    expect(await undo('-t', 't', ...args)).toMatchObject({ status: 0, stderr: '' });
    expect(rows()).toBe(original);
    await undo('-t', 't', ...args);
    expect(rows()).toBe(original);
  });

  test('leaves equal rows without a key alone if it cannot tell which is which', async () => {
    const { damaged, undo } = incident(
      "CREATE TABLE t (a text, v int); INSERT INTO t VALUES ('a', 1), ('a', 2);",
      'UPDATE t SET v = CASE v WHEN 1 THEN 9 ELSE 0 END;',
    );
    expect((await undo('-t', 't', '--columns', 'v', '--if-now', 'v = 0')).report).toEqual({
      'public.t': [0, 2, 0],
    });
    expect(rows()).toBe(damaged);
  });

  test("applies a key's rule to a column whose target has gone", async () => {
    const { undo } = incident(
      `CREATE TABLE u (id int PRIMARY KEY); INSERT INTO u VALUES (1), (2), (3);
      CREATE TABLE t (id int PRIMARY KEY, a int REFERENCES u ON DELETE SET NULL, b int REFERENCES u ON DELETE CASCADE);
      INSERT INTO t VALUES (1, 1, 1), (2, 2, 2);`,
      'UPDATE t SET a = 3, b = 3; DELETE FROM u WHERE id = 2;',
    );
    expect((await undo('-t', 't', '--columns', 'a')).report).toEqual({ 'public.t': [2, 0, 0] });
    expect((await undo('-t', 't', '--columns', 'a')).report).toEqual({ 'public.t': [0, 2, 0] });
    expect((await undo('-t', 't', '--columns', 'b')).stderr).toContain(
      '(id, b)=(2,2) refers to a row of public.u',
    );
    expect(ask('TABLE t ORDER BY 1')).toBe('1|1|3\n2||3');
  });

  test('brings back large objects that a trigger removed, with their owner and privileges', async () => {
    const objects =
      "SELECT oid, lomowner::regrole, lomacl, md5(lo_get(oid)), obj_description(oid, 'pg_largeobject') FROM pg_largeobject_metadata ORDER BY 1";
    const { undo } = incident(
      `CREATE EXTENSION lo; CREATE TABLE t (id int PRIMARY KEY, file lo);
      CREATE TRIGGER manage BEFORE UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION lo_manage(file);
      INSERT INTO t SELECT g, lo_from_bytea(90000 + g, repeat('ab', (g - 1) * 400000)::bytea) FROM generate_series(1, 3) g;
      ALTER LARGE OBJECT 90002 OWNER TO reader; GRANT SELECT ON LARGE OBJECT 90001 TO reader; COMMENT ON LARGE OBJECT 90002 IS 'it''s';`,
      '',
    );
    const before = ask(objects);
    ask('DELETE FROM t WHERE id < 3; UPDATE t SET file = NULL;');
    expect((await undo('-t', 't', '--deleted')).report['large objects']).toEqual([2, 1, 0]);
    await undo('-t', 't', '--columns', 'file', '--if-now', 'file IS NULL');
    expect(ask(objects)).toBe(before);
  });

  test('keeps the bytes of an encoding that has two codes for one character', async () => {
    const database = pg.createDatabase('japanese', 'EUC_JP');
    pg.psql(
      database,
      "CREATE TABLE t (v text PRIMARY KEY); INSERT INTO t VALUES (convert_from('\\xadf0', 'EUC_JP')), (convert_from('\\xa2e2', 'EUC_JP'));",
    );
    const { bytes } = await cliOn(pg.dump(database, '-Fc'), 'undo', '-t', 't', '--deleted');
    pg.psql(database, 'DELETE FROM t');
    run(pg, database, bytes);
    expect(pg.psql(database, "SELECT convert_to(v, 'EUC_JP') FROM t ORDER BY 1")).toBe('\\xa2e2\n\\xadf0');
  });
});
