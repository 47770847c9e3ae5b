import { afterAll, beforeAll, expect, test } from 'vitest';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { extractSql } from '../../src/core/script/extract.ts';
import { quoteLiteral, quoteQualified } from '../../src/core/base/quoting.ts';
import { openPath } from '../../src/node/open.ts';
import { cli } from '../support/cli.ts';
import { corpusPath, drain, openBytes, SAMPLE } from '../support/corpus.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

const KITCHEN = corpusPath('archives/pg18-gzip.dump');

test('names the foreign keys that it leaves out', async () => {
  const { stdout, stderr } = await cli('sql', '-t', 'teams', '--with-dependencies', KITCHEN);
  expect(stderr).toContain('teams_lead_id_fkey');
  expect(stdout).toContain('teams_pkey');
  expect(stdout).not.toContain('app.people');
});

describeWithPostgres('extracting with dependencies', () => {
  let pg;
  beforeAll(() => void (pg = new Postgres()));
  afterAll(() => pg.stop());

  /** A digest of a table's rows, and its indexes. */
  function contents({ schema, name }) {
    const table = quoteQualified(schema, name);
    return `SELECT count(*), md5(string_agg(t::text, '' ORDER BY t::text)) FROM ONLY ${table} t;
      SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = ${quoteLiteral(table)}::regclass ORDER BY 1;`;
  }

  /** Rolling back keeps one database empty for all, which is far quicker than making many. */
  function loadAndAsk(database, script, question) {
    const quiet = Buffer.from('\\o /dev/null\nBEGIN;\n');
    // Large objects come in a transaction of their own.
    const inner = Buffer.from(script.toString('latin1').replace(/^(BEGIN|COMMIT);$/gm, ''), 'latin1');
    return pg.psql(database, Buffer.concat([quiet, inner, Buffer.from(`\\o\n${question}ROLLBACK;`)]));
  }

  async function expectEveryTableToLoad(path, reference) {
    const dump = await openPath(path, { cache: false });
    const empty = pg.createDatabase();
    const tables = catalogOf(dump.archive).tables.filter((table) => table.kind !== 'foreign table');
    expect(tables.length).toBeGreaterThan(10);
    for (const table of tables.filter(({ name }) => name !== 'unfilled')) {
      const script = await drain(extractSql(dump.archive, { ids: [table.id], withDependencies: true }));
      const question = `SET search_path = ''; ${[table, ...table.descendants.filter((child) => child.isPartition)].map(contents).join('')}`;
      // A view may aggregate in any order.
      const loaded = loadAndAsk(empty, script, question);
      const expected = pg.psql(reference, question);
      if (table.kind === 'view') expect(parseInt(loaded), table.name).toBe(parseInt(expected));
      else expect(loaded, table.qualifiedName).toBe(expected);
    }
    await dump.close();
  }

  test.each(['pg18-statistics.dump', 'pg18-via-root.dump'])(
    'every table of %s loads',
    (name) => expectEveryTableToLoad(corpusPath('archives', name), pg.restore(corpusPath('archives', name))),
    120_000,
  );

  test.each(['archives/pg9.5-gzip.dump', 'archives/pg12-gzip.dump', 'plain/pg18.sql.gz'])(
    'every table of %s loads',
    async (path) => {
      const dump = await openPath(corpusPath(path), { cache: false });
      await dump.archive.load();
      const empty = pg.createDatabase();
      // 9.5 writes the view team_sizes as a table with a rule, which no recent server accepts.
      const tables = catalogOf(dump.archive).tables.filter(
        ({ kind, name }) => kind === 'table' && name !== 'team_sizes',
      );
      for (const table of tables) {
        const script = await drain(extractSql(dump.archive, { ids: [table.id], withDependencies: true }));
        const rows = loadAndAsk(
          empty,
          script,
          `SELECT count(*) FROM ${quoteQualified(table.schema, table.name)};`,
        );
        if (table.name !== 'no_rows') expect(Number(rows), table.qualifiedName).toBeGreaterThan(0);
      }
      await dump.close();
    },
    120_000,
  );

  test('every table of the sample loads', () => expectEveryTableToLoad(SAMPLE, pg.restore(SAMPLE)));

  test('brings the tables that keys refer to, through a cycle', async () => {
    const { bytes, stderr } = await cli('sql', '-t', 'teams', '--with-referenced', KITCHEN);
    const question =
      "SELECT count(*) FROM pg_constraint WHERE contype = 'f'; SELECT count(*) FROM app.people;";
    expect(loadAndAsk(pg.createDatabase(), bytes, question)).toBe('3\n3');
    expect(stderr).toBe('');
  });

  test('finds what only the body of a function names', async () => {
    const source = pg.createDatabase();
    pg.psql(
      source,
      `CREATE TABLE audit (id int); CREATE TABLE unrelated (id int); CREATE SEQUENCE shared;
       CREATE FUNCTION helper(int) RETURNS boolean LANGUAGE sql AS 'SELECT $1 > 0';
       CREATE FUNCTION valid(int) RETURNS boolean LANGUAGE sql AS 'SELECT public.helper($1)';
       CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
         AS $$ BEGIN INSERT INTO audit VALUES (nextval('shared')); RETURN NEW; END $$;
       CREATE TABLE t (id int CHECK (valid(id))); INSERT INTO t VALUES (1);
       CREATE TRIGGER note AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note();`,
    );
    const { archive } = await openBytes(pg.dump(source, '-Fc'));
    const ids = [catalogOf(archive).find({ table: 't' }).id];
    const script = await drain(extractSql(archive, { ids, withDependencies: true }));
    expect(script.toString()).not.toContain('unrelated');
    const question = 'RESET search_path; INSERT INTO t VALUES (2); SELECT count(*) FROM audit;';
    expect(loadAndAsk(pg.createDatabase(), script, question)).toBe('1');
  });
});
