import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { alwaysQuoteName } from '../../src/core/base/quoting.ts';
import { corpusPath, expectedRows } from '../support/corpus.ts';
import { openQueries } from './support.ts';

let kitchen: Awaited<ReturnType<typeof openQueries>>;
beforeAll(async () => void (kitchen = await openQueries(corpusPath('archives/pg18-gzip.dump'))));
afterAll(() => kitchen.close());

async function open(source: Parameters<typeof openQueries>[0]) {
  const dump = await openQueries(typeof source === 'string' ? corpusPath(source) : source);
  onTestFinished(async () => void (await dump.close()));
  return dump;
}

/** A dump of one table, `t`, with one column, `v`. */
function column(type: string, values: string[], before = '') {
  return open({
    sql: `${before}\nCREATE TABLE public.t (v ${type});\nCOPY public.t (v) FROM stdin;\n${values.join('\n')}\n\\.\n`,
  });
}

async function failure(sql: string, dump = kitchen) {
  const error = await dump.ask(sql).then(
    () => expect.unreachable(sql),
    (error) => error,
  );
  return {
    code: error.code,
    message: error.message,
    hint: error.details.hint,
    at: error.span && sql.slice(error.span.start, error.span.end),
  };
}

describe('whole tables', () => {
  it.each(['archives/pg18-gzip.dump', 'plain/pg18.sql.gz'])(
    'are as the server has them in %s',
    { timeout: 120_000 },
    async (path) => {
      const dump = await open(path);
      let tables = 0;
      for (const [schema, named] of Object.entries(expectedRows('kitchen').schemas)) {
        for (const [name, expected] of Object.entries(named)) {
          const { rows, columns } = await dump.ask(
            `SELECT * FROM ONLY ${alwaysQuoteName(schema)}.${alwaysQuoteName(name)}`,
          );
          const stored = expected.columns.filter((column) => !column.generated);
          const byName = (row) => {
            const names = (row.length === stored.length ? stored : expected.columns).map(
              (column) => column.name,
            );
            return columns.map((column) => row[names.indexOf(column.name)] ?? null);
          };
          expect(columns).toHaveLength(stored.length || 1);
          expect(rows, name).toEqual(expected.rows.map(byName));
          tables++;
        }
      }
      expect(tables).toBeGreaterThan(30);
    },
  );
});

describe('types', () => {
  it.each([
    ['smallint', 'SMALLINT', '-32768'],
    ['bigint', 'BIGINT', '9223372036854775807'],
    ['numeric(38,2)', 'DECIMAL(38,2)', '999999999999999999999999999999999999.99'],
    ['numeric', 'DECIMAL(38,3)', '-1.500'],
    ['numeric(100,1)', 'DECIMAL(38,1)', '1.5'],
    ['numeric(2,-3)', 'DECIMAL(38,0)', '12000'],
    ['boolean', 'BOOLEAN', 'f'],
    ['date', 'DATE', '-infinity'],
    ['timestamp(3) without time zone', 'TIMESTAMP', '0001-01-01 23:59:59.999'],
    ['timestamp with time zone', 'TIMESTAMP WITH TIME ZONE', '1500-03-01 01:02:03.000004+00'],
    ['time without time zone', 'TIME', '24:00:00'],
    ['interval day to second(3)', 'INTERVAL', '-1 days +02:03:04.5'],
    ['uuid', 'UUID', 'ffffffff-0000-4000-8000-000000000001'],
    ['jsonb', 'JSON', '{"a": [1.10, null]}'],
    ['bytea', 'BLOB', '\\\\x00ff'],
    ['integer[]', 'INTEGER[]', '{1,NULL,-3}'],
    ['numeric[]', 'DECIMAL(38,2)[]', '{1.25,NULL}'],
    ['text[]', 'VARCHAR[]', '{"",NULL,"null","a,\\\\"b\\\\\\\\","x\\ny",é}'],
    ['timestamp without time zone[]', 'TIMESTAMP[]', '{"2024-01-02 03:04:05"}'],
    ['public.e[]', "ENUM('z', 'a b')[]", '{z,"a b"}'],
    ['public.d', 'DECIMAL(5,2)', '1.50'],
    ['inet', 'VARCHAR', '192.0.2.1'],
  ])('reads %s as %s', async (type, ours, field) => {
    const dump = await column(
      type,
      [field, '\\N'],
      "CREATE TYPE public.e AS ENUM ('z', 'a b');\nCREATE DOMAIN public.d AS numeric(5,2);",
    );
    const { rows, notices } = await dump.ask('SELECT v, typeof(v) FROM t');
    const cell = field.replace(/\\(.)/g, (_, letter) => (letter === 'n' ? '\n' : letter));
    expect([rows, notices]).toEqual([
      [
        [cell, ours],
        [null, ours],
      ],
      '',
    ]);
  });

  it.each([
    ['numeric', '1', '1234567890123456789012345678901234567890'],
    ['numeric', '123456789012345678901234567890', '0.123456789'],
    ['numeric', '0', `0.${'0'.repeat(39)}1`],
    ['numeric(10,2)', '1.00', 'NaN'],
    ['numeric(10,2)', '1.00', '1.005'],
    ['integer', '1', '1.5'],
    ['date', '2024-01-01', '0044-03-15 BC'],
    ['timestamp with time zone', '2024-01-01 00:00:00+00', '0001-01-01 00:00:00+00 BC'],
    ['timestamp without time zone', '2024-01-01 00:00:00', '294276-12-31 23:59:59'],
    ['interval', '1 day', 'infinity'],
    ['integer[]', '{1}', '{{1},{2}}'],
    ['integer[]', '{1}', '[0:0]={1}'],
    ['date[]', '{}', '{"0044-03-15 BC"}'],
  ])('keeps %s as text for %s and %s', async (type, ...values) => {
    const { rows, notices } = await (await column(type, values)).ask('SELECT v, typeof(v) FROM t');
    expect(rows).toEqual(values.map((value) => [value, 'VARCHAR']));
    expect(notices).toContain(`public.t.v is text here, not ${type}`);
  });

  it('gives a numeric one scale, and says so', async () => {
    const { rows, notices } = await (await column('numeric', ['1', '2.25'])).ask('FROM t');
    expect([rows, notices]).toEqual([[['1.00'], ['2.25']], expect.stringContaining('2 decimal places')]);
  });

  it('shows times in UTC, whatever zone the dump was made in', async () => {
    const dump = await column('timestamp with time zone', ['1890-01-01 00:00:00+05:53:28']);
    expect((await dump.ask('FROM t')).rows).toEqual([['1889-12-31 18:06:32+00']]);
  });

  it('reads and shows times in a zone that is given, for that query alone', async () => {
    const dump = await column('timestamp with time zone', ['2024-07-01 02:00:00+00']);
    const sql = "SELECT v, v::date, v < '2024-07-01' FROM t";
    const { result } = await dump.session.query(sql, {}, 'America/New_York');
    expect((await dump.ask(sql)).rows).toEqual([['2024-07-01 02:00:00+00', '2024-07-01', 'f']]);
    expect((await result.page(0, 1, {})).rows).toEqual([['2024-06-30 22:00:00-04', '2024-06-30', 't']]);
  });

  it('does not split an array of PostGIS values at its commas', async () => {
    const dump = await open('reported/forks/postgis.dump');
    expect((await failure('SELECT array_length(gs, 1) FROM places', dump)).code).toBe('query');
  });

  it('ignores case in citext', async () => {
    const dump = await column('public.citext', ['Ada', 'ADA', 'Bo']);
    expect((await dump.ask("SELECT count(*), count(DISTINCT v) FROM t WHERE v = 'ada'")).rows).toEqual([
      ['2', '1'],
    ]);
  });

  it('speaks only of the columns that a query uses', async () => {
    expect((await kitchen.ask('SELECT big FROM numbers')).notices).toBe('');
    expect((await kitchen.ask("SELECT id FROM numbers WHERE exact LIKE 'N%'")).rows).toEqual([['3']]);
  });

  it('refuses to round text that is cast to a bare numeric', async () => {
    expect((await failure("SELECT ('0.12345678901' || '')::numeric")).message).toContain('would round');
  });

  it('says that a dump without definitions has no types', async () => {
    expect(
      (await (await open('archives/pg18-data-only.dump')).ask('SELECT max(id) FROM texts')).notices,
    ).toContain('compare as text');
  });
});

describe('size', () => {
  it('is no matter for a table of many columns', async () => {
    const kinds = Object.entries({
      integer: ['7', '-1'],
      numeric: ['1.25', '\\N'],
      'double precision': ['1e+15', 'NaN'],
      'text[]': ['{a,"b c"}', '{}'],
      'public.citext': ['Ada', 'a\\nb'],
      date: ['2024-01-01', '0044-03-15 BC'],
    });
    const columns = Array.from({ length: 120 }, (_, at) => kinds[at % kinds.length]!);
    const rows = [0, 1].map((row) => columns.map(([, values]) => values[row]));
    const dump = await open({
      sql: `CREATE TABLE public.t (${columns.map(([type], at) => `v${at} ${type}`).join()});
COPY public.t FROM stdin;\n${rows.map((row) => row.join('\t')).join('\n')}\n\\.\n`,
    });
    const { result } = await dump.ask('FROM t');
    expect((await result.page(0, 2, {})).fields).toEqual(rows);
    expect((await dump.ask("FROM t WHERE v118 = 'ADA' AND v114 = 7")).rows).toHaveLength(1);
    const search = { text: 'b c', matchCase: true, backwards: false, from: { row: 0, column: 3 } };
    expect(await result.find(search, {})).toEqual({ row: 0, column: 9 });
  });

  it.each(['', '\\n', '\\\\', '\\\\n\\t'])(
    'is no matter for a long value that holds "%s"',
    async (escapes) => {
      const field = `a${escapes}`.repeat(5_000_000 / (escapes.length + 1));
      const { result } = await (await column('text', [field, '\\N'])).ask('SELECT v, length(v) FROM t');
      const { fields } = await result.page(0, 2, {});
      expect(fields[0]![0] === field).toBe(true);
      expect(fields.flat().slice(1)).toEqual([String(field.replace(/\\./g, '-').length), '\\N', '\\N']);
    },
  );
});

describe('names', () => {
  it('finds a table outside public, or in another case, when only one fits', async () => {
    expect((await kitchen.ask('SELECT count(*) FROM teams, "NUMBERED"')).rows).toEqual([['4']]);
    expect(await failure('FROM "Odd Names"."Con"')).toMatchObject({
      at: '"Odd Names"."Con"',
      hint: expect.stringContaining('"Odd Names"."CON"'),
    });
  });

  it('lets no column answer for one that differs only in case', async () => {
    const dump = await open({
      sql: 'CREATE TABLE public.t (a integer, "A" integer);\nCOPY public.t (a, "A") FROM stdin;\n1\t2\n\\.\n',
    });
    expect(await dump.csv('FROM t')).toBe('a#1,A#2\n1,2\n');
    expect((await failure('SELECT "A" FROM t', dump)).hint).toContain('A#2');
  });

  it('tells the databases of a pg_dumpall file apart', async () => {
    const part = (name, value) =>
      `\\connect ${name}\nCREATE TABLE public.t (v integer);\nCOPY public.t (v) FROM stdin;\n${value}\n\\.\nCREATE VIEW public.w AS SELECT v FROM public.t;\n`;
    const dump = await open({ sql: part('one', 1) + part('two', 2) });
    expect((await dump.ask('SELECT a.v, b.v FROM one.public.t a, two.public.w b')).rows).toEqual([
      ['1', '2'],
    ]);
    expect((await failure('FROM t', dump)).hint).toBe('Write one of: one.public.t, two.public.t.');
  });

  it('names columns as PostgreSQL does, but each once', async () => {
    const { columns } = await kitchen.ask(
      'SELECT count(*), sum(id), sum(id)::numeric, 1 + 1, 2 AS sum_2 FROM texts;; -- done',
    );
    expect(columns.map(({ name }) => name)).toEqual(['count', 'sum', 'sum_3', '?column?', 'sum_2']);
  });

  it('describes and summarizes', async () => {
    expect((await kitchen.ask('DESCRIBE parent')).rows.map((row) => row[1])).toEqual([
      'INTEGER',
      'VARCHAR',
      'DATE',
    ]);
    expect((await kitchen.ask('SUMMARIZE app.teams')).rows).toHaveLength(3);
    expect((await kitchen.ask('TABLE app.teams')).rows).toHaveLength(2);
  });
});

describe('reading', () => {
  it('reads only the tables that are named, once, and none for a query with a wrong name', async () => {
    const dump = await open('archives/pg18-gzip.dump');
    const reads = vi.spyOn(dump.archive, 'data');
    const tasks = new Set();
    await failure('SELECT bdy FROM many_rows', dump);
    await dump.ask("SELECT 'texts' AS numbers FROM app.names, app.people", {
      onProgress: ({ task }) => tasks.add(task),
    });
    await Promise.all([dump.ask('FROM app.people, parent'), dump.ask('FROM parent')]);
    expect(reads.mock.calls.map(([entry]) => entry.name).sort()).toEqual(['child', 'parent', 'people']);
    expect(tasks).toContain('Reading app.people');
  });

  it.each([
    ["SELECT count(*) FROM shapes WHERE 'NULL' = any(words)", '1'],
    [
      'SELECT count(*) FROM many_rows t WHERE id > (SELECT max(id) + 4990 FROM many_rows u WHERE u.id = t.id % 2 + 1)',
      '9',
    ],
  ])('counts rows without their unused columns in %s', async (sql, count) => {
    expect((await kitchen.ask(sql)).rows).toEqual([[count]]);
  });

  it('starts afresh after a stop', async () => {
    const dump = await open('archives/pg18-gzip.dump');
    const stop = new AbortController();
    await expect(
      dump.ask('FROM many_rows', { signal: stop.signal, onProgress: () => stop.abort() }),
    ).rejects.toMatchObject({ code: 'cancelled' });
    expect((await dump.ask('SELECT count(*) FROM many_rows')).rows).toEqual([['5000']]);
  });

  it.each(['cut-in-data-gzip.dump', 'flip-gzip.dump', 'dir-missing-file', 'plain-cut.sql'])(
    'never answers from part of a table in %s',
    async (name) => {
      const [damaged, sound] = [await open(`damaged/${name}`), await open('archives/shop-dir-mixed')];
      const outcomes = [];
      for (const table of Object.keys(expectedRows('shop').schemas.public)) {
        const answer = await damaged.csv(`FROM ${table}`).catch((error) => error);
        if (typeof answer === 'string') expect(answer).toBe(await sound.csv(`FROM ${table}`));
        outcomes.push(answer.code);
      }
      expect(outcomes.join()).toMatch(/truncated|corrupt|checksum|missing-data/);
    },
  );

  it('does not take a table without data for an empty one', async () => {
    const dump = await open('archives/pg18-schema-only.dump');
    for (const table of ['texts', 'app.events'])
      expect((await failure(`FROM ${table}`, dump)).code).toBe('not-found');
    expect((await failure('FROM app.remote')).message).toContain('foreign table');
  });
});

describe('errors', () => {
  it.each([
    ["SELECT '🐘é' FROM texts WHERE id id", 'id'],
    ["SELECT '🐘é', 1::numeric FROM public.texts t, app.teams WHERE t.nope = 1", 't.nope'],
    ['SELECT * FROM ONLY txets', 'txets'],
    ["SELECT 'é' FROM texts\nWHERE body::integer > 1", '::integer'],
    ['SELECT 1; SELECT 2', 'SELECT'],
    ['SELECT * FROM app.team_sizes', 'app.team_sizes'],
  ])('in %s point at %s', async (sql, at) => {
    expect(await failure(sql)).toMatchObject({ code: 'query', at });
  });

  it('say what to do', async () => {
    expect((await failure('SELECT area FROM computed')).hint).toContain('generated column');
    expect((await failure('SELECT at + 1 FROM app.events')).hint).toContain('"at"');
    expect((await failure('FROM numbrs')).hint).toContain('public.numbers');
  });
});

describe('a query', () => {
  const folder = mkdtempSync(join(tmpdir(), 'dumpscope-test-'));
  const file = join(folder, 'mine.csv');
  writeFileSync(file, 'a\n1\n');
  afterAll(() => rmSync(folder, { recursive: true }));

  it.each([
    `FROM read_csv('${file}')`,
    `FROM '${file}'`,
    `SELECT (SELECT count(*) FROM glob('${folder}/*'))`,
    `FROM query('SELECT 1')`,
    `COPY texts TO '${folder}/out.csv'`,
    `EXPORT DATABASE '${folder}/out'`,
    `ATTACH '${folder}/new.db'`,
    `INSTALL httpfs FROM '${folder}'`,
    'LOAD parquet',
    'SET integer_division = false',
    'SET VARIABLE x = 1',
    'PRAGMA enable_profiling',
    'CALL enable_logging()',
    'FROM enable_logging()',
    'USE temp',
    'BEGIN',
    'SHOW TABLES',
    'CREATE MACRO sum(x) AS 0',
    'DELETE FROM texts',
    'WITH gone AS (DELETE FROM texts RETURNING *) FROM gone',
    'SELECT 1; DROP TABLE texts',
    'EXPLAIN ANALYZE DELETE FROM texts',
  ])('is refused: %s', async (sql) => {
    expect((await failure(sql)).message).toMatch(/refused/);
    expect(readdirSync(folder)).toEqual(['mine.csv']);
  });

  it('cannot name what is stored', async () => {
    const { result } = await kitchen.ask('SELECT 1');
    expect((await failure(`FROM ${result.stored.table}`)).message).toContain('has no table');
  });

  it("runs the dump's views under the same rules, and only when it names them", async () => {
    const views = `CREATE VIEW public.peek AS SELECT * FROM read_csv('${file}');\nCREATE VIEW public.loop AS SELECT * FROM public.loop;`;
    const dump = await column('integer', ['1'], views);
    expect((await dump.ask('FROM t')).rows).toEqual([['1']]);
    expect(await failure('FROM peek', dump)).toMatchObject({
      at: 'peek',
      message: expect.stringContaining('refused'),
    });
    expect((await failure('FROM loop', dump)).message).toContain('reads itself');
  });
});
