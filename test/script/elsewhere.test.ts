import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

const SAAS = corpusPath('saas/saas.dump');
const KITCHEN = corpusPath('archives/pg18-gzip.dump');

const SCHEMA = `
CREATE EXTENSION citext; CREATE SCHEMA old;
CREATE TYPE old.state AS ENUM ('old.orders', 'new');
CREATE FUNCTION old.code() RETURNS text LANGUAGE sql AS $_$ SELECT 'x' $_$;
CREATE SEQUENCE old.shared;
CREATE TABLE old.old (id serial PRIMARY KEY, orders int);
CREATE TABLE old.orders (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, ticket int DEFAULT nextval('old.shared'),
  line serial, state old.state, orders citext UNIQUE DEFAULT old.code(), note text DEFAULT 'old.orders', owner int REFERENCES old.old);
CREATE INDEX by_note ON old.orders (note); CLUSTER old.orders USING by_note; COMMENT ON INDEX old.by_note IS 'old.orders';
COMMENT ON COLUMN old.orders.note IS 'a note';
CREATE FUNCTION old.count() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM old.orders; RETURN NEW; END $$;
CREATE TRIGGER counted BEFORE UPDATE ON old.orders FOR EACH ROW WHEN (old.orders <> new.orders AND new.id IS DISTINCT FROM old.id) EXECUTE FUNCTION old.count();
CREATE VIEW joined AS SELECT old.id, old.orders, o.state FROM old.old, old.orders o WHERE old.orders = o.id AND o.state = 'old.orders';
INSERT INTO old.old (orders) VALUES (1);
INSERT INTO old.orders (state, note, owner) VALUES ('old.orders', E'a\\nINSERT INTO old.orders VALUES (\\nCOPY old.orders', 1);
CREATE TABLE old.parts (n int PRIMARY KEY) PARTITION BY RANGE (n);
CREATE TABLE old.parts_low PARTITION OF old.parts FOR VALUES FROM (0) TO (10);
CREATE TABLE public.rest PARTITION OF old.parts DEFAULT; INSERT INTO old.parts VALUES (1), (11);
CREATE TABLE old.base (id serial, state old.state); CREATE TABLE old.heir (more int) INHERITS (old.base);
INSERT INTO old.heir (state, more) VALUES ('new', 2);`;

const FORMS = {
  custom: ['-Fc'],
  plain: ['-Fp'],
  inserts: ['-Fc', '--inserts', '--load-via-partition-root'],
  'plain inserts': ['-Fp', '--column-inserts', '--quote-all-identifiers'],
};

test.each([
  [['--as', 'r.t'], /exactly one table/],
  [['-t', 'users', '--as', 'public.tasks'], /has a table public.tasks/],
  [['-t', 'open_tasks', '--as', 'r.t'], /Only a table/],
  [['-t', 'users', '--as', 'a b'], /as in SQL/],
  [['--rename-schema', 'billing'], /OLD=NEW/],
  [['--target-version', '9.6'], /from 10 on/],
])('%j is refused', async (flags, message) => {
  expect(await cli('sql', SAAS, ...flags)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test('a name that matches nothing is reported', async () => {
  const { stderr } = await cli(
    'sql',
    '-s',
    SAAS,
    '--rename-schema',
    'a=b',
    '--exclude-extension',
    'c',
    '--exclude-table-data',
    'd',
    '--exclude-table-data',
    'users',
  );
  expect(stderr.match(/"\w+"/g).sort()).toEqual(['"a"', '"c"', '"d"']);
});

test("an extension's own rows go with it, and what uses it is named", async () => {
  const { stdout, stderr } = await cli(
    'sql',
    corpusPath('reported/forks/postgis.dump'),
    '--exclude-extension',
    'postgis',
  );
  expect(stdout).not.toMatch(/EXTENSION.* postgis|spatial_ref_sys/);
  expect(stdout).toContain('EXTENSION IF NOT EXISTS vector');
  expect(stderr).toMatch(/spatial_ref_sys[^]*TABLE public.places \(postgis\)/);
});

describeWithPostgres('SQL for another place', () => {
  let pg, live, folder;
  beforeAll(() => {
    pg = new Postgres();
    folder = mkdtempSync(join(tmpdir(), 'dumpscope-elsewhere-'));
    live = pg.createDatabase();
    pg.psql(live, `CREATE ROLE app_owner; CREATE ROLE app_user; ${SCHEMA}`);
    for (const [form, flags] of Object.entries(FORMS))
      writeFileSync(join(folder, form), pg.dump(live, ...flags));
    pg.createDatabase('empty');
  }, 60_000);
  afterAll(() => {
    pg.stop();
    rmSync(folder, { recursive: true });
  });

  /** Loads what `sql` writes, asks a question and rolls back. */
  async function load(database, flags, question) {
    const { status, bytes, stderr } = await cli('sql', ...flags);
    expect(status, stderr).toBe(0);
    const script = Buffer.from(bytes.toString('latin1').replace(/^(BEGIN|COMMIT);$/gm, ''), 'latin1');
    const parts = [
      '\\o /dev/null\nBEGIN;\n',
      script,
      `\\o\nRESET search_path; RESET client_encoding; ${question}; ROLLBACK;`,
    ];
    return { answer: pg.psql(database, Buffer.concat(parts.map((part) => Buffer.from(part)))), stderr };
  }
  const relationsIn = (schema) =>
    `SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class WHERE relnamespace = '${schema}'::regnamespace`;

  describe.each(Object.keys(FORMS))('from %s', (form) => {
    const as = (table, name, ...more) => [join(folder, form), '-t', table, '--as', name, ...more];

    test('a copy has its own indexes and sequences, and leaves the live table alone', async () => {
      const { answer, stderr } = await load(
        live,
        as('orders', 'rescued.orders'),
        `SELECT count(*) FROM (TABLE rescued.orders INTERSECT TABLE old.orders) t; ${relationsIn('rescued')};
        INSERT INTO rescued.orders (orders, owner) VALUES ('y', 99) RETURNING id, ticket, line, note;
        SELECT last_value, (SELECT count(*) FROM old.orders) FROM old.shared;
        SELECT count(*) FROM pg_trigger WHERE tgrelid = 'rescued.orders'::regclass`,
      );
      expect(answer.split('\n')).toEqual([
        '1',
        'orders orders_by_note orders_id_seq orders_line_seq orders_orders_key orders_pkey orders_shared',
        '2|2|2|old.orders',
        '1|1',
        '0',
      ]);
      expect(stderr).toMatch(/lacks.*triggers/);
    });

    test('a copy loads into the same schema, and into an empty database', async () => {
      const names = "SELECT count(*) FROM pg_class WHERE relname LIKE 'Then%'";
      expect((await load(live, as('orders', '"Then"'), names)).answer).toBe('7');
      expect((await load('empty', as('orders', 'r.o'), 'SELECT state FROM r.o')).answer).toBe('old.orders');
    });

    test('a copy brings its partitions, and never joins a live parent', async () => {
      const ask = async (table, question) => (await load(live, as(table, 'r.t'), question)).answer;
      expect(
        await ask('parts', 'SELECT tableoid::regclass, n FROM r.t; SELECT count(*) FROM old.parts'),
      ).toBe('r.t_low|1\nr.t_rest|11\n2');
      expect(await ask('parts_low', 'TABLE r.t; SELECT count(*) FROM old.parts')).toBe('1\n2');
      expect(await ask('heir', 'TABLE r.t; SELECT count(*) FROM old.base')).toBe('1|new|2\n1');
    });

    test('a renamed schema is what ALTER SCHEMA would give', async () => {
      const { bytes, stderr } = await cli('sql', join(folder, form), '--rename-schema', 'old=new');
      const [loaded, altered] = [pg.createDatabase(), pg.createDatabase()];
      pg.psql(loaded, bytes);
      pg.psql(altered, `${SCHEMA} ALTER SCHEMA old RENAME TO new;`);
      const dumpOf = (database) => pg.dump(database, '--restrict-key=k').toString();
      expect(dumpOf(loaded)).toBe(dumpOf(altered));
      expect(stderr).toMatch(/name an old schema: old.count\(\)/);
    });
  });

  test("a hypertable's chunks go into one copy", async () => {
    const path = join(folder, 'timescale.sql');
    writeFileSync(
      path,
      readFileSync(corpusPath('reported/forks/timescale.sql'), 'utf8').replace(/^1000\t.*\n/m, ''),
    );
    const { answer } = await load(
      'empty',
      [path, '-t', 'metrics', '--as', 'r.m', '--with-children'],
      'SELECT count(*) FROM ONLY r.m',
    );
    expect(answer).toBe('2');
  });

  test('--clean replaces only the copy', async () => {
    const flags = [join(folder, 'custom'), '-t', 'orders', '--as', 'r.o', '--clean', '--if-exists'];
    const drops = (await cli('sql', ...flags)).stdout.match(/^(DROP|ALTER.* DROP).*/gm);
    expect(drops.filter((drop) => !/ r\./.test(drop))).toEqual([]);
    expect((await load(live, flags, 'SELECT count(*) FROM r.o, old.orders')).answer).toBe('1');
  });

  test.each(['archives/pg9.5-gzip.dump', 'plain/pg9.5.sql.gz'])(
    'a copy of a table of %s, which has bare names',
    async (name) => {
      const flags = [corpusPath(name), '-n', 'app', '-t', 'people', '--as', 'r.staff'];
      expect(
        (await load('empty', flags, `SELECT count(mood) FROM r.staff; ${relationsIn('r')}`)).answer,
      ).toBe('2\nstaff staff_id_seq staff_lower staff_pkey');
    },
  );

  test('a script that people wrote keeps no foreign key, and follows its schema', async () => {
    const path = join(folder, 'script.sql');
    writeFileSync(
      path,
      `CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id serial PRIMARY KEY, a int NOT NULL REFERENCES a (id) ON DELETE CASCADE, FOREIGN KEY (id) REFERENCES a);
      INSERT INTO a VALUES (1); INSERT INTO b (a) VALUES (1); CREATE INDEX i ON b (a);`,
    );
    expect((await load('empty', [path, '-t', 'b', '--as', 'r.c'], 'TABLE r.c')).answer).toBe('1|1');
    expect(
      (await load('empty', [path, '--rename-schema', 'public=n'], `TABLE n.b; ${relationsIn('public')}`))
        .answer,
    ).toBe('1|1\n');
  });

  test('every kind of object moves with its schema', async () => {
    const flags = [
      KITCHEN,
      '--no-subscriptions',
      '--rename-schema',
      'app=App 2',
      '--rename-schema',
      'public=p',
      '--rename-schema',
      'Odd Names=public',
    ];
    const question = `SELECT count(*) FROM "App 2".team_sizes; SELECT count(*) FROM p.texts; TABLE public."order"; SELECT to_regnamespace('app')`;
    expect((await load('empty', flags, question)).answer).toBe('2\n20\n10\n');
  });

  test('names in another encoding move too', async () => {
    const { bytes } = await cli(
      'sql',
      corpusPath('archives/enc-sjis-inserts.dump'),
      '--rename-schema',
      'public=表',
    );
    const [moved, original] = [pg.createDatabase(), pg.restore(corpusPath('archives/enc-sjis-inserts.dump'))];
    pg.psql(moved, bytes);
    const rowsOf = (database) => pg.dump(database, '-a', '-E', 'UTF8', '--restrict-key=k').toString();
    expect(rowsOf(moved).replace(/"表"(?=\.)|表(?=; Owner)/g, 'public')).toBe(rowsOf(original));
  });

  test('the whole of saas loads beside itself, with its extensions where they are', async () => {
    const renames = ['public', 'billing', 'audit'].flatMap((schema) => [
      '--rename-schema',
      `${schema}=${schema}_then`,
    ]);
    const { answer, stderr } = await load(
      pg.restore(SAAS),
      [SAAS, ...renames, '--section=pre-data', '--section=post-data'],
      'SELECT count(*) FROM public_then.open_tasks, billing_then.mrr',
    );
    expect(answer).toBe('0');
    expect(stderr).toMatch(/stay in public: citext[^]*audit.record\(\)[^]*count_tasks\(\)/);
  });

  test('excluded rows and extensions are gone, and the rest loads', async () => {
    const flags = [SAAS, '--exclude-extension', 'pg_stat_statements', '--exclude-extension', 'pg_buf*'];
    for (const name of ['events', 'billing.*', 'Projects']) flags.push('--exclude-table-data', name);
    const counts = ['events', 'billing.lines', 'projects', 'tasks', 'pg_extension'].map(
      (table) => `(SELECT count(*) FROM ${table})`,
    );
    const { answer, stderr } = await load('empty', flags, `SELECT ${counts.join()}`);
    expect(answer).toBe('0|0|0|1200|3');
    expect(stderr).toMatch(/tasks_tenant_id_project_id_fkey is added as NOT VALID/);
  });
});
