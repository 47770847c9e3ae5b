import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/paths.js';
import { TOOLS } from '../../scripts/lib/tools.js';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres, describeWithPostgres13 } from '../support/tools.ts';

const SAAS = corpusPath('saas/saas.dump');

/** What versions 14 to 18 brought. */
const NEWER = `
CREATE EXTENSION btree_gist;
CREATE TYPE span AS RANGE (subtype = float8);
CREATE COLLATION simple (provider = builtin, locale = 'C.UTF-8');
CREATE TABLE base (id uuid PRIMARY KEY DEFAULT uuidv7(), n int CONSTRAINT has_n NOT NULL, loose int, twice int GENERATED ALWAYS AS (n * 2),
  body text COMPRESSION pglz COLLATE pg_c_utf8 DEFAULT 'uuidv7() NULLS NOT DISTINCT', days datemultirange, spans span_multirange, word text COLLATE simple,
  CONSTRAINT unchecked CHECK (n < 0) NOT ENFORCED, CONSTRAINT alike CHECK (regexp_like(body, 'u')), UNIQUE NULLS NOT DISTINCT (n, loose));
CREATE INDEX ON base USING gist (days); CREATE INDEX ON base (n);
COMMENT ON CONSTRAINT has_n ON base IS 'gone'; COMMENT ON CONSTRAINT alike ON base IS 'gone';
CREATE TABLE heir (NOT NULL loose) INHERITS (base);
INSERT INTO base (n, days, spans) VALUES (2, '{[2024-01-01,2024-02-01)}', '{[1,2)}');
ALTER TABLE base ADD CONSTRAINT late NOT NULL word NOT VALID;
CREATE TABLE lines (n int, loose int, FOREIGN KEY (n, loose) REFERENCES base (n, loose) ON DELETE SET NULL (loose));
CREATE TABLE stays (room int, during daterange, PRIMARY KEY (room, during WITHOUT OVERLAPS));
CREATE TABLE visits (room int, during daterange, FOREIGN KEY (room, PERIOD during) REFERENCES stays);
CREATE UNLOGGED TABLE scratch (id int GENERATED ALWAYS AS IDENTITY, n serial);
CREATE TABLE parts (id int GENERATED ALWAYS AS IDENTITY, during daterange, EXCLUDE USING gist (id WITH =, during WITH &&)) PARTITION BY RANGE (id) USING heap;
CREATE TABLE part PARTITION OF parts DEFAULT; INSERT INTO parts DEFAULT VALUES;
CREATE FUNCTION add(a int, b int) RETURNS int LANGUAGE sql SET transaction_timeout = '1s' RETURN a + b;
CREATE FUNCTION total() RETURNS bigint LANGUAGE sql BEGIN ATOMIC SELECT 1; SELECT sum(n) FROM base WHERE body <> '$_$'; END;
CREATE PROCEDURE give(OUT n int) LANGUAGE sql AS 'SELECT 1';
CREATE VIEW mine WITH (security_invoker = true, security_barrier = true) AS SELECT n FROM base; GRANT SELECT ON mine TO reader;
CREATE VIEW parsed AS SELECT JSON_VALUE(body::jsonb, '$.a') AS a FROM base; CREATE VIEW above AS TABLE parsed; COMMENT ON VIEW above IS 'gone';
CREATE MATERIALIZED VIEW some_n AS SELECT any_value(n) FROM base;
CREATE STATISTICS on_sum ON (n + loose) FROM base;
GRANT SELECT, MAINTAIN, UPDATE ON base TO reader; GRANT MAINTAIN ON lines TO reader;
ALTER DEFAULT PRIVILEGES GRANT MAINTAIN, SELECT ON TABLES TO reader;
COMMENT ON SCHEMA public IS 'changed';
CREATE PUBLICATION few FOR TABLE base WHERE (n > 1) WITH (publish_generated_columns = stored);
ANALYZE;`;

describeWithPostgres13('--target-version 13', () => {
  let pg, old, folder;
  beforeAll(() => {
    pg = new Postgres();
    old = new Postgres({}, TOOLS.postgres13);
    old.psql('postgres', 'CREATE ROLE app_owner; CREATE ROLE app_user;');
    folder = mkdtempSync(join(tmpdir(), 'dumpscope-target-'));
  }, 120_000);
  afterAll(() => {
    pg.stop();
    old.stop();
    rmSync(folder, { recursive: true });
  });

  async function load(...args) {
    const { status, bytes, stderr } = await cli(...args, '--target-version', '13');
    expect(status, stderr).toBe(0);
    const database = old.createDatabase();
    old.psql(database, bytes);
    return { ask: (question, name = database) => old.psql(name, question), stderr };
  }

  test('is needed', async () => {
    const { bytes } = await cli('sql', '-s', SAAS);
    expect(() => old.psql(old.createDatabase(), bytes)).toThrow(/transaction_timeout/);
  });

  test('loads saas, with its database', async () => {
    const { ask, stderr } = await load('sql', SAAS, '--create');
    expect(ask('SELECT count(*), (SELECT count(*) FROM billing.mrr) > 0 FROM tasks', 'saas')).toBe('1200|t');
    expect(stderr).toMatch(/ICU locale/);
  });

  test('loads a subset', async () => {
    const { ask } = await load('subset', SAAS, '-t', 'feature_flags', '--where', 'enabled');
    expect(ask('TABLE feature_flags')).toBe('new_ui|t');
  });

  test.each(['archives/pg18-statistics.dump', 'archives/pg18-gzip.dump', 'plain/pg18.sql'])(
    'loads every kind of object from %s',
    async (name) => {
      const { ask, stderr } = await load('sql', corpusPath(name));
      expect(ask('SELECT app.twice(4), count(*) FROM many_rows; TABLE computed')).toBe(
        '8|5000\n2|6|3|1\n4|||2',
      );
      expect(stderr).toMatch(/virtual columns are stored: public.computed.half/);
      expect(stderr).toMatch(/no TABLES IN SCHEMA: .*whole_schema/);
    },
  );

  test('loads a dump of version 19', async () => {
    const { ask, stderr } = await load('sql', corpusPath('reported/forks/pg19.dump'));
    expect(ask('SELECT max(big) FROM people')).toBe('9');
    expect(stderr).toMatch(
      /text, as it has no oid8: public.people.big[^]*no property graphs[^]*VIEW public.friends/,
    );
  });

  test.each(['-Fc', '-Fp'])(
    'keeps the rows, and names all that it cannot carry over from %s',
    async (format) => {
      const source = pg.createDatabase();
      pg.psql(source, NEWER);
      const path = join(folder, format);
      writeFileSync(path, pg.dump(source, format, '--statistics'));
      const { ask, stderr } = await load('sql', path);
      expect(
        ask('SELECT n, twice, body, days, spans, add(1, 2), total() FROM base; SELECT id FROM parts'),
      ).toBe('2|4|uuidv7() NULLS NOT DISTINCT|{[2024-01-01,2024-02-01)}|{[1,2)}|3|2\n1');
      expect(
        ask(`SELECT attnotnull FROM pg_attribute WHERE attrelid = 'heir'::regclass AND attname = 'loose';
        SELECT has_table_privilege('reader', 'base', 'UPDATE'), has_table_privilege('reader', 'mine', 'SELECT')`),
      ).toBe('t\nt|f');
      const named = `base.id base.twice base.body base.days base.spans simple unchecked alike late base_days_idx base_n_loose_key
      lines_n_loose_fkey stays_pkey visits_room parts_id_during_excl mine parsed above some_n on_sum MAINTAIN few ANALYZE`;
      expect(named.split(/\s+/).filter((name) => !stderr.includes(name))).toEqual([]);
    },
  );

  test('loads a cluster from a pipe', () => {
    const input = readFileSync(corpusPath('plain/pg18-dumpall.sql'));
    const args = [join(ROOT, 'dist/cli.js'), 'sql', '-', '--target-version', '13.4', '--no-tablespaces'];
    const script = spawnSync(process.execPath, args, { input, maxBuffer: Infinity }).stdout.toString(
      'latin1',
    );
    const rest = script.replace(/^(CREATE ROLE|CREATE TABLESPACE) .*/gm, '');
    old.psql('postgres', Buffer.from(rest, 'latin1'));
    expect(old.psql('postgres', "SELECT pg_has_role('alice', 'reader', 'USAGE')")).toBe('t');
    expect(script).toContain('CREATE DATABASE');
  });
});

describeWithPostgres('--target-version 17', () => {
  let pg, folder;
  beforeAll(() => {
    pg = new Postgres();
    folder = mkdtempSync(join(tmpdir(), 'dumpscope-target-'));
  }, 120_000);
  afterAll(() => {
    pg.stop();
    rmSync(folder, { recursive: true });
  });

  test.each(['-Fc', '-Fp'])('goes on if an exclusion index does not attach, from %s', async (format) => {
    const source = pg.createDatabase();
    pg.psql(
      source,
      `CREATE EXTENSION btree_gist;
      CREATE TABLE parts (id int UNIQUE, during daterange, EXCLUDE USING gist (id WITH =, during WITH &&)) PARTITION BY RANGE (id);
      CREATE TABLE part PARTITION OF parts DEFAULT`,
    );
    const path = join(folder, format);
    writeFileSync(path, pg.dump(source, format));
    const { stdout, stderr } = await cli('sql', path, '--target-version', '17');
    expect(stderr).toMatch(/cannot attach them to their parent's: public.part_id_during_excl\./);
    const count = "SELECT count(*) FROM pg_class WHERE relispartition AND relkind = 'i'";
    const attached = (script) => pg.psql(pg.createDatabase(), script + count).trim();
    expect(attached(stdout)).toBe('2');
    // With its columns swapped, version 18 refuses the index with the error that 17.10 gives for any.
    const swapped = stdout.replace(/(part_id_during_excl EXCLUDE USING gist) \((.*), (.*)\)/, '$1 ($3, $2)');
    expect(attached(swapped)).toBe('1');
  });
});
