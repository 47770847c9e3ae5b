import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/lib/paths.js';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { closureOf } from '../../src/core/script/closure.ts';
import { extractSql } from '../../src/core/script/extract.ts';
import { isKnownExtension, provides } from '../../src/core/sql/extensions.ts';
import { corpusPath, drain, openBytes } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

const SCHEMA = `
CREATE SCHEMA ext; CREATE SCHEMA util;
CREATE EXTENSION btree_gist; CREATE EXTENSION btree_gin; CREATE EXTENSION pg_trgm; CREATE EXTENSION citext;
CREATE EXTENSION pgcrypto SCHEMA ext; CREATE EXTENSION "uuid-ossp"; CREATE EXTENSION unaccent;
CREATE EXTENSION earthdistance CASCADE; CREATE EXTENSION lo; CREATE EXTENSION moddatetime; CREATE EXTENSION hstore;
CREATE TABLE unrelated (digest text, sort int); INSERT INTO unrelated VALUES ('x', 1);
COMMENT ON TABLE unrelated IS 'apart';

CREATE TABLE excluding (room int, during int4range, EXCLUDE USING gist (room WITH =, during WITH &&));
CREATE TABLE temporal (room int, during int4range, PRIMARY KEY (room, during WITHOUT OVERLAPS));
CREATE FUNCTION span(int) RETURNS int4range IMMUTABLE LANGUAGE sql AS 'SELECT int4range($1, $1 + 5)';
CREATE TABLE spans (at int, EXCLUDE USING gist (span(at) WITH &&)); INSERT INTO spans VALUES (1);
CREATE TABLE indexed (n int, name text); CREATE INDEX ON indexed USING gin (n); CREATE INDEX ON indexed USING gin (name gin_trgm_ops);
CREATE TABLE typed (id uuid DEFAULT uuid_generate_v4(), name citext CHECK (name <> 'x'), place earth);
CREATE TABLE stamped (id int, at timestamp); INSERT INTO stamped VALUES (1);
CREATE TRIGGER stamp BEFORE UPDATE ON stamped FOR EACH ROW EXECUTE FUNCTION moddatetime(at);

CREATE FUNCTION token() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN encode(ext.gen_random_bytes(4), 'hex'); END $$;
CREATE FUNCTION near(text) RETURNS boolean LANGUAGE sql AS $$ SELECT $1 % 'word' AND hstore('a', $1) IS NOT NULL $$;
CREATE TABLE defaults (token text DEFAULT token(), alike boolean DEFAULT near('words'));
CREATE FUNCTION plain(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT public.unaccent($1)';
CREATE TABLE folded (name text); CREATE INDEX ON folded (plain(name)); INSERT INTO folded VALUES ('é');

CREATE TABLE util.z_codes (code text); INSERT INTO util.z_codes VALUES ('a');
CREATE TABLE z_kinds (code text); INSERT INTO z_kinds VALUES ('a');
CREATE VIEW kinds AS SELECT * FROM z_kinds;
CREATE FUNCTION known(text) RETURNS boolean LANGUAGE plpgsql
  AS $$ BEGIN RETURN EXISTS (SELECT FROM util.z_codes c, kinds k WHERE c.code = k.code AND c.code = $1); END $$;
CREATE TABLE checked (code text CHECK (known(code))); INSERT INTO checked VALUES ('a');
CREATE DOMAIN code AS text CHECK (known(VALUE));
CREATE TABLE by_domain (code code); INSERT INTO by_domain VALUES ('a');

CREATE FUNCTION is_kind(text) RETURNS boolean LANGUAGE sql AS 'SELECT $1 IN (SELECT code FROM z_kinds)';
CREATE TABLE loose (code text CHECK (is_kind(code))); INSERT INTO loose VALUES ('a');

CREATE TABLE rates (rate int); INSERT INTO rates VALUES (7);
CREATE TABLE log (line text); INSERT INTO log VALUES ('old');
CREATE FUNCTION rate() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT rate FROM rates; END;
CREATE FUNCTION price() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE r rates; BEGIN
  SELECT * INTO STRICT r FROM rates; NEW.total := r.rate; DELETE FROM log WHERE false; INSERT INTO log VALUES ('new');
  RAISE DEBUG 'not from unrelated'; RETURN NEW; END $$;
CREATE TABLE priced (total int); CREATE TRIGGER price BEFORE INSERT ON priced FOR EACH ROW EXECUTE FUNCTION price();
CREATE TABLE rated (rate int DEFAULT rate());
CREATE FUNCTION anywhere() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'TABLE ' || TG_ARGV[0]; RETURN NEW; END $$;
CREATE TABLE dynamic (id int); CREATE TRIGGER any_ BEFORE INSERT ON dynamic FOR EACH ROW EXECUTE FUNCTION anywhere('log');

CREATE TABLE parent (id int); CREATE TABLE util.child () INHERITS (parent); INSERT INTO util.child VALUES (1);
SELECT lo_from_bytea(n, ('page ' || n)::bytea) FROM generate_series(7001, 7004) n;
GRANT SELECT ON LARGE OBJECT 7001, 7002, 7003, 7004 TO PUBLIC;
COMMENT ON LARGE OBJECT 7001 IS 'kept'; COMMENT ON LARGE OBJECT 7002 IS 'apart';
CREATE TABLE papers (body oid, scan lo, pages oid[]); INSERT INTO papers VALUES (7001, 7003, '{7004,1259}');`;

const EXTENSIONS =
  "SELECT string_agg(extname, ' ' ORDER BY extname) FROM pg_extension WHERE extname <> 'plpgsql';";

/** A table, what is asked after it has loaded, and the answer. */
const CASES = [
  ['excluding', EXTENSIONS, 'btree_gist'],
  ['temporal', EXTENSIONS, 'btree_gist'],
  ['spans', 'TABLE spans;', '1'],
  ['indexed', EXTENSIONS, 'btree_gin pg_trgm'],
  ['typed', EXTENSIONS, 'citext cube earthdistance uuid-ossp'],
  ['stamped', 'UPDATE stamped SET id = 2 RETURNING at IS NOT NULL;', 't'],
  [
    'defaults',
    `INSERT INTO defaults DEFAULT VALUES RETURNING alike; ${EXTENSIONS}`,
    't\nhstore pg_trgm pgcrypto',
  ],
  ['folded', 'SELECT plain(name) FROM folded;', 'e'],
  ['checked', 'TABLE checked;', 'a'],
  ['by_domain', 'TABLE by_domain;', 'a'],
  [
    'priced',
    'INSERT INTO rates VALUES (8); INSERT INTO priced DEFAULT VALUES RETURNING total; TABLE log;',
    '8\nnew',
  ],
  ['rated', 'INSERT INTO rates VALUES (8); INSERT INTO rated DEFAULT VALUES RETURNING rate;', '8'],
  ['dynamic', 'INSERT INTO dynamic VALUES (1) RETURNING id;', '1'],
  [
    'papers',
    `SELECT string_agg(encode(lo_get(oid), 'escape'), ',' ORDER BY oid) FROM pg_largeobject_metadata;`,
    'page 7001,page 7003,page 7004',
  ],
  ['loose', 'TABLE loose;', 'a'],
];

async function extract(bytes, table, more = {}) {
  const { archive } = await openBytes(bytes);
  await archive.load();
  const notices = [];
  const extraction = { ids: [catalogOf(archive).find({ table }).id], withDependencies: true, ...more };
  const script = await drain(extractSql(archive, extraction, { onNotice: (notice) => notices.push(notice) }));
  return { script, codes: notices.map(({ code }) => code) };
}

test('a comment on another table of a needed schema brings nothing along', async () => {
  const { script } = await extract(readFileSync(corpusPath('reported/other/deps-via-comment.sql')), 'notes');
  expect(script.toString()).toContain('CREATE FUNCTION login.who');
  expect(script.toString()).not.toContain('secrets');
});

test('from a pipe, the rows come with all large objects', () => {
  const args = [join(ROOT, 'dist/cli.js'), 'sql', '-t', 'attachments', '--with-dependencies'];
  const input = readFileSync(corpusPath('saas/saas.dump'));
  const { stdout } = spawnSync(process.execPath, args, { input, encoding: 'utf8' });
  expect(stdout.match(/lowrite/g)).toHaveLength(24);
});

test('says which extensions it cannot judge', async () => {
  const sql = `CREATE EXTENSION own_tools; CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT magic()';
    CREATE TABLE t (n int DEFAULT f()); CREATE TABLE bare (n int);`;
  expect((await extract(Buffer.from(sql), 't')).codes).toEqual(['needs-unknown']);
  expect((await extract(Buffer.from(sql), 'bare')).codes).toEqual([]);
});

test('brings the coordinate systems that were added to PostGIS', async () => {
  const { script } = await extract(readFileSync(corpusPath('reported/forks/postgis.dump')), 'uses');
  expect(script.toString()).toMatch(
    /EXTENSION IF NOT EXISTS postgis[^]*COPY public.spatial_ref_sys[^]*COPY public.uses/,
  );
});

describeWithPostgres('a script with dependencies', () => {
  let pg, source, empty;
  beforeAll(() => {
    pg = new Postgres();
    [source, empty] = [pg.createDatabase(), pg.createDatabase()];
    pg.psql(source, `CREATE ROLE app_user; ${SCHEMA}`);
  }, 60_000);
  afterAll(() => pg.stop());

  function loadAndAsk(script, question) {
    const text = script.toString().replace(/^(BEGIN|COMMIT);$/gm, '');
    return pg.psql(empty, `\\o /dev/null\nBEGIN;\n${text}\\o\nRESET search_path; ${question} ROLLBACK;`);
  }

  describe.each(['-Fc', '-Fp'])('from %s', (format) => {
    let dump;
    beforeAll(() => void (dump = pg.dump(source, format)));

    test.each(CASES)('%s loads and works', async (table, question, answer) => {
      const { script } = await extract(dump, table);
      expect(loadAndAsk(script, question)).toBe(answer);
      expect(script.toString()).not.toMatch(/TABLE public.unrelated|apart/);
    });

    test('says what it has added, and what it cannot know', async () => {
      expect((await extract(dump, 'priced')).codes).toEqual(['without-rows']);
      expect((await extract(dump, 'loose')).codes).toEqual(['rows-read', 'search-path']);
      expect((await extract(dump, 'dynamic')).codes).toContain('needs-unknown');
    });

    test('names child tables, and brings them when asked', async () => {
      expect((await extract(dump, 'parent')).codes).toEqual(['rows-in-children']);
      const { script, codes } = await extract(dump, 'parent', { withChildren: true });
      expect([loadAndAsk(script, 'TABLE parent;'), codes]).toEqual(['1', []]);
    });
  });

  test('creates a schema that the dump only uses', async () => {
    const { script } = await extract(pg.dump(source, '-Fc', '-t', 'util.z_codes'), 'z_codes');
    expect(loadAndAsk(script, 'TABLE util.z_codes;')).toBe('a');
  });

  test.each([
    ['bookings', 'SELECT room FROM bookings;', '7'],
    ['gated', 'TABLE gated;', 'a'],
    ['tokens', 'INSERT INTO tokens (id) VALUES (2) RETURNING length(token);', '16'],
    ['papers', "SELECT encode(lo_get(body), 'escape') FROM papers;", 'page one'],
  ])('%s of needs.dump', async (table, question, answer) => {
    const { script } = await extract(readFileSync(corpusPath('reported/other/needs.dump')), table);
    expect(loadAndAsk(script, question)).toBe(answer);
  });

  test('plain SQL gives the same objects as an archive of the same database', async () => {
    const saas = pg.restore(corpusPath('saas/saas.dump'), '--schema-only', '--no-owner', '--no-privileges');
    const objectsBy = async (format) => {
      const { archive } = await openBytes(pg.dump(saas, format));
      await archive.load();
      return catalogOf(archive).tables.map(({ name, definition }) => [
        name,
        closureOf(archive, [definition])
          .entries.map(({ type, qualifiedName }) => `${type} ${qualifiedName}`)
          .sort(),
      ]);
    };
    expect(Object.fromEntries(await objectsBy('-Fp'))).toEqual(Object.fromEntries(await objectsBy('-Fc')));
  });

  test('knows the types and functions of every bundled extension', () => {
    const database = pg.createDatabase();
    const bundled = pg
      .psql(database, 'SELECT name FROM pg_available_extensions')
      .split('\n')
      .filter(isKnownExtension);
    pg.psql(database, bundled.map((name) => `CREATE EXTENSION IF NOT EXISTS "${name}" CASCADE;`).join(''));
    // Those that only implement a type, an operator or an index are never called by name.
    const members = pg
      .psql(
        database,
        `SELECT DISTINCT extname, proname FROM pg_proc p JOIN pg_depend ON objid = p.oid AND deptype = 'e'
         JOIN pg_extension e ON e.oid = refobjid
       WHERE NOT proargtypes::oid[] && '{internal,cstring}'::regtype[]::oid[] AND prorettype <> 'cstring'::regtype
         AND proname !~ '^_|send$' AND proname NOT IN (SELECT proname FROM pg_proc WHERE pronamespace = 11)
         AND p.oid NOT IN (SELECT oprcode FROM pg_operator UNION SELECT amproc FROM pg_amproc)`,
      )
      .split('\n');
    expect(members.length).toBeGreaterThan(150);
    expect(members.filter((line) => !provides(...line.split('|'), true))).toEqual([]);
  }, 60_000);
});
