import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { Memo } from '../../src/core/base/memo.ts';
import { DuckDbQueries } from '../../src/core/features/query/duckdb-queries.ts';
import { compileExact } from '../../src/core/features/query/exact/compile.ts';
import { settingsOf } from '../../src/core/postgres/settings.ts';
import { drain } from '../support/corpus.ts';
import { listedQueries, tablesSql } from './listed-queries.ts';
import { LOCALES, serverForLocales } from './locales.ts';

const SEED = Number(process.env.EXACT_SEED ?? 11);
const QUERIES = Number(process.env.EXACT_QUERIES ?? 150);

const server = serverForLocales();

/** Each query's header, types and rows, as COPY text, or undefined if the server refuses it. */
function serverAnswers(database: string, queries: string[]) {
  const script = queries.map(
    (sql) => `\\echo ==\n${sql} \\gdesc\n\\echo --\nCOPY (${sql}) TO STDOUT;\n\\echo :ERROR`,
  );
  const answers = server.psql(database, script.join('\n'), '-v', 'ON_ERROR_STOP=0').split(/^==\n/m).slice(1);
  return answers.map((answer) => {
    const [columns, rows] = answer.split(/^--\n/m).map((part) => part.replace(/\n$/, '').split('\n'));
    return rows!.pop() === 'true' ? undefined : { columns, rows: rows! };
  });
}

describe.each(LOCALES)('under $name', (locale) => {
  const { database, zone } = locale;
  let settings;
  let dump: Awaited<ReturnType<typeof server.open>>;
  beforeAll(async () => {
    dump = await server.open(locale, tablesSql(SEED), 'Asia/Kolkata');
    settings = settingsOf(dump.archive, { timeZone: zone });
  }, 120_000);
  afterAll(() => dump.close());

  async function ask(sql: string, queries = dump.session) {
    const query = compileExact(sql, dump.archive, settings);
    const answer = query && (await queries.exact(query));
    if (!answer) return undefined;
    const { columns } = answer.result;
    const rows = (await drain(answer.result.raw({}))).toString().split('\n').slice(0, -1);
    await answer.result.drop();
    return {
      query,
      columns: columns.map(({ name, typeName }) => `${name}|${typeName.replace('public.', '')}`),
      rows,
    };
  }

  it("gives a server's names, types and rows, or no answer", { timeout: 3_600_000 }, async () => {
    const queries = fc.sample(listedQueries, { seed: SEED, numRuns: QUERIES });
    const anyOrder = new DuckDbQueries(dump.archive, dump.session.database, { minRowsForAnyOrder: 0 });
    let answered = 0;
    for (const [at, theirs] of serverAnswers(database, queries).entries()) {
      const sql = queries[at]!;
      const ours = await ask(sql, anyOrder);
      if (!ours) continue;
      answered++;
      const { ordered, limited } = ours.query;
      const comparable = (rows?: string[]) => (ordered ? rows : limited ? rows?.length : rows?.toSorted());
      expect.soft({ columns: ours.columns, rows: comparable(ours.rows) }, sql).toEqual({
        columns: theirs?.columns,
        rows: comparable(theirs?.rows),
      });
    }
    expect(answered).toBeGreaterThan(QUERIES / 4);
  });

  it("lists the benchmark's query", async () => {
    const sql = "SELECT doc ->> 'kind' AS kind, count(*), sum(price) FROM a GROUP BY 1 ORDER BY 1";
    expect((await ask(sql))?.rows).toEqual(serverAnswers(database, [sql])[0]!.rows);
  });

  it.each([
    'SELECT avg(price) FROM a',
    'SELECT small + small FROM a',
    'SELECT lower(word) FROM a',
    'SELECT id FROM a WHERE word = 1',
    "SELECT id FROM a WHERE day = '2024-02-30'",
    "SELECT id FROM a WHERE padded = 'a'",
    "SELECT id FROM a WHERE collated < 'b'",
    'SELECT doubled FROM a',
    'SELECT * FROM a_view',
    'SELECT id FROM missing',
    'SELECT id FROM a, b',
    'SELECT id FROM a JOIN b ON true',
    'SELECT id FROM a WHERE id == 1',
    'SELECT id, FROM a',
    'SELECT id AS x, x FROM a',
    'SELECT "ID" FROM a',
    'SELECT id FROM a; SELECT 1',
    "SELECT id FROM a WHERE word = 'open",
    'SELECT id FROM a /* open',
    'SELECT DISTINCT small FROM a ORDER BY id',
    'SELECT length(word) FROM a',
  ])('does not list %s', (sql) => {
    const archive = sql.includes('length')
      ? {
          header: dump.archive.header,
          memo: new Memo(),
          entries: [...dump.archive.entries, { type: 'FUNCTION', name: 'length(character varying)' }],
        }
      : dump.archive;
    expect(compileExact(sql, archive, settings)).toBeUndefined();
  });

  it.each([
    'SELECT max(mixed) FROM a',
    'SELECT min(odd_day) FROM a',
    "SELECT doc ->> 'any' FROM a",
    'SELECT id, count(*) FROM a',
    'SELECT small, count(*) FROM a GROUP BY 1',
    'SELECT id FROM parts',
  ])('leaves %s to PostgreSQL once it has seen the rows', async (sql) => {
    expect(compileExact(sql, dump.archive, settings)).toBeDefined();
    expect(await ask(sql)).toBeUndefined();
  });
});
