import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { DIST } from '../../scripts/lib/paths.js';
import { workerPool } from '../../src/node/worker-pool.ts';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { openQueries } from './support.ts';

const SAAS = corpusPath('saas/saas.dump');
const COPY_END = '\\.\n';

function using(source) {
  const held = { dump: undefined };
  beforeAll(async () => void (held.dump = await openQueries(source)));
  afterAll(() => held.dump.close());
  return (sql, choice?, job?) => held.dump.answer(sql, choice, job);
}

describe('the choice of engine', () => {
  const answer = using(SAAS);

  it('takes DuckDB, without a notice, only for what is on the list', async () => {
    const count = 'SELECT count(*) FROM support_tickets';
    expect(await answer(count)).toEqual({ engine: 'duckdb', csv: 'count\n36\n', notices: '' });
    expect(await answer(count, { engine: 'postgres' })).toMatchObject({
      engine: 'postgres',
      csv: 'count\n36\n',
    });
    expect(await answer('SELECT avg(id) FROM tenants')).toMatchObject({ csv: 'avg\n6.5000000000000000\n' });
  });

  it('keeps queries in the dialect of DuckDB working, and says why it answers', async () => {
    for (const sql of ['FROM tenants SELECT max(id)', 'SELECT max(tenant_id) FROM invoices']) {
      expect(await answer(sql)).toMatchObject({
        engine: 'duckdb',
        csv: 'max\n12\n',
        notices: expect.stringMatching(/DuckDB's dialect.*PostgreSQL gives none: (syntax error|relation)/),
      });
      await expect(answer(sql, { engine: 'postgres' })).rejects.toMatchObject({ code: 'query' });
    }
  });

  it("gives PostgreSQL's error if both reject a query, and never goes to DuckDB over a value", async () => {
    await expect(answer("SELECT '🐘' FROM tenant")).rejects.toMatchObject({
      message: 'relation "tenant" does not exist',
      span: { start: 17, end: 23 },
      details: { hint: expect.stringContaining('public.tenants') },
    });
    await expect(answer("SELECT (id || '.5')::int FROM tenants")).rejects.toThrow('invalid input syntax');
    await expect(answer('SELECT 1; SELECT 2')).rejects.toThrow('Only one statement');
  });

  it("uses the dump's time zone, unless another is given", async () => {
    const sql = 'SELECT created_at FROM tenants WHERE id = 1';
    expect(await answer(sql)).toMatchObject({ csv: 'created_at\n2025-02-23 21:30:00-05\n', notices: '' });
    for (const engine of ['auto', 'duckdb'])
      expect((await answer(sql, { engine, timeZone: 'Asia/Tokyo' })).csv).toContain('2025-02-24 11:30:00+09');
    await expect(answer(sql, { timeZone: 'Mars/Olympus' })).rejects.toThrow('Mars/Olympus');
  });

  it('changes nothing', async () => {
    for (const sql of [
      'DELETE FROM tenants',
      'DELETE FROM tenants RETURNING id',
      "SELECT setval('users_id_seq', 1)",
    ])
      await expect(answer(sql)).rejects.toThrow('read-only');
    expect(
      (await answer('SELECT count(*), (SELECT last_value FROM users_id_seq) FROM tenants')).csv,
    ).toContain('12,240');
  });
});

describe('a dump that a server could restore only in part', () => {
  const answer = using({
    sql: `CREATE EXTENSION unheard_of;
CREATE EXTENSION vector;
CREATE EXTENSION postgis;
CREATE TABLE public.parts (id integer, shape public.unheard, made timestamp with time zone, name text) TABLESPACE fast;
ALTER TABLE public.parts OWNER TO nobody_here;
CREATE VIEW public.areas AS SELECT public.unheard_area(shape) FROM public.parts;
CREATE TABLE public.places (id integer, embedding public.vector(2), spot public.geometry(Point,4326));
CREATE TABLE public.left_out (id integer);
CREATE FUNCTION public.left_out_rows() RETURNS bigint LANGUAGE plpgsql
  AS $$BEGIN RETURN (SELECT count(*) FROM public.left_out); EXCEPTION WHEN OTHERS THEN RETURN 0; END$$;
CREATE FUNCTION public.forever() RETURNS integer LANGUAGE plpgsql IMMUTABLE AS $$BEGIN LOOP END LOOP; END$$;
COPY public.parts (id, shape, made, name) FROM stdin;
1\t<3>\t2024-01-01 00:00:00+01\ta
2\t<10>\t\\N\tB
${COPY_END}COPY public.places (id, embedding, spot) FROM stdin;
1\t[0,3]\tSRID=4326;POINT(0 0)
2\t[4,0]\tSRID=4326;POINT(0 1)
${COPY_END}`,
  });

  it('has a column of a missing type as text, with a notice where it is used', async () => {
    expect(await answer('SELECT min(shape) || 1 AS m FROM parts')).toMatchObject({
      csv: 'm\n<10>1\n',
      notices: expect.stringContaining('public.parts.shape is text here'),
    });
    expect(await answer('SELECT avg(id)::int FROM parts')).toMatchObject({ csv: 'avg\n2\n', notices: '' });
    await expect(answer('SELECT * FROM areas')).rejects.toMatchObject({
      details: { hint: expect.stringContaining('unheard_area') },
    });
  });

  it('says where the time zone and the collation are only ours', async () => {
    expect((await answer('SELECT made::date FROM parts')).notices).toContain('Times are in UTC');
    expect((await answer('SELECT made::date FROM parts', { timeZone: 'UTC' })).notices).toBe('');
    expect(await answer('SELECT name FROM parts ORDER BY 1', { engine: 'postgres' })).toMatchObject({
      csv: 'name\nB\na\n',
      notices: expect.stringContaining('names no collation'),
    });
    expect(await answer('SELECT name FROM parts ORDER BY name COLLATE "sv-x-icu"')).toMatchObject({
      csv: 'name\na\nB\n',
      notices: expect.stringContaining('is approximated'),
    });
  });

  it('has pgvector and PostGIS', async () => {
    const sql = `SELECT a.embedding <-> b.embedding AS near, round(ST_Distance(a.spot::geography, b.spot::geography)) AS far
      FROM places a, places b WHERE a.id < b.id`;
    expect((await answer(sql)).csv).toBe('near,far\n5,110574\n');
  });

  it('never takes a table without rows in the dump for an empty one', async () => {
    for (const sql of ['SELECT count(*) FROM left_out', 'SELECT left_out_rows()'])
      await expect(answer(sql)).rejects.toMatchObject({ code: 'not-found' });
  });

  it("keeps its code from the machine's files and programs", async () => {
    const here = import.meta.filename;
    await expect(answer(`SELECT pg_read_file('${here}')`)).rejects.toThrow('No such file');
    await expect(answer("SELECT pg_ls_dir('/pglite/data/../../usr')")).rejects.toThrow('No such file');
  });

  it('stops an endless loop, and keeps the tables that were loaded', async () => {
    await expect(answer('SELECT forever()', {}, { signal: AbortSignal.timeout(500) })).rejects.toMatchObject({
      code: 'cancelled',
    });
    const tasks = [];
    const job = { onProgress: ({ task }) => tasks.push(task) };
    expect((await answer('SELECT avg(id)::int FROM parts', {}, job)).csv).toBe('avg\n2\n');
    expect(tasks.join()).not.toContain('Loading');
  });
});

describe('a database with a locale of glibc', () => {
  const answer = using({
    sql: `CREATE DATABASE shop WITH TEMPLATE = template0 ENCODING = 'UTF8' LOCALE = 'en_US.UTF-8';
\\connect shop
CREATE TABLE public.words (word text, bytes text COLLATE pg_catalog."C");
COPY public.words (word, bytes) FROM stdin;
straße ΟΔΟΣ\té
o'neil\tb
Zoo\t\\N
${COPY_END}`,
  });

  it('changes case as glibc does, and says that the order is approximated', async () => {
    const sql =
      'SELECT upper(word), lower(word), initcap(word), upper(bytes) AS c FROM words ORDER BY lower(word) || 1';
    expect(await answer(sql)).toMatchObject({
      csv: "upper,lower,initcap,c\nO'NEIL,o'neil,O'Neil,B\nSTRAßE ΟΔΟΣ,straße οδοσ,Straße Οδοσ,é\nZOO,zoo,Zoo,\n",
      notices: expect.stringContaining('en_US.UTF-8 is approximated'),
    });
  });
});

describe('the command', () => {
  const run = (input, ...args) =>
    spawnSync(process.execPath, [join(DIST, 'cli.js'), 'query', '--no-cache', ...args], {
      input,
      encoding: 'utf8',
    });

  it('reads the query, or the dump, from standard input', () => {
    expect(run('\ufeff-- how many\r\nSELECT count(*)\r\nFROM support_tickets;\r\n', SAAS, '-')).toMatchObject(
      {
        stdout: 'count\n36\n',
        stderr: 'dumpscope: Answered by DuckDB.\n',
      },
    );
    expect(
      run(readFileSync(SAAS), '-', 'SELECT count(*), 1 AS count FROM open_tasks', '--format=jsonl'),
    ).toMatchObject({
      stdout: expect.stringMatching(/^\{"count":\d+,"count_2":1\}\n$/),
      stderr: 'dumpscope: Answered by PostgreSQL.\n',
    });
    expect(run('', '-', '-').stderr).toContain('[usage]');
  });

  it('holds the server to the memory limit', async () => {
    const sql = "SELECT length(array_agg(repeat('x', 1000000))::text) FROM generate_series(1, 400)";
    expect((await cli('query', SAAS, sql, '--memory', '256')).stderr).toMatch(/out of memory.*\[limit\]/);
  });

  it('says where an answer depends on the encoding of the database', async () => {
    const run = await cli('query', corpusPath('archives/enc-latin1.dump'), "SELECT octet_length('é'::text)");
    expect(run.stderr).toContain('was LATIN1 on the server, so octet_length() differs');
  });

  it('names the other engine if PostgreSQL cannot start, and leaves the other commands working', async () => {
    const { program } = workerPool;
    workerPool.program = new URL('./missing/worker.js', program);
    onTestFinished(() => void (workerPool.program = program));
    expect((await cli('query', SAAS, 'SELECT avg(id) FROM users')).stderr).toMatch(
      /\[unavailable\]\n--engine duckdb/,
    );
    expect((await cli('export', SAAS, '-t', 'users')).status).toBe(0);
  });

  it('says that the columns of a data-only dump are text', async () => {
    const run = await cli(
      'query',
      corpusPath('archives/pg18-data-only.dump'),
      'SELECT max(id) FROM many_rows',
    );
    expect(run).toMatchObject({ stdout: 'max\n999\n', stderr: expect.stringContaining('compare as text') });
  });
});
