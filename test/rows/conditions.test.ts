import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { exportRows } from '../../src/core/features/export/export.ts';
import { orderingOf } from '../../src/core/features/query/ordering.ts';
import { profileColumn } from '../../src/core/features/query/profile.ts';
import { Relation } from '../../src/core/features/query/relation.ts';
import { LOCALES, serverForLocales } from '../query/locales.ts';
import { drain } from '../support/corpus.ts';
import { COLUMNS, conditions, tableSql } from './typed-values.ts';

const SEED = Number(process.env.CONDITIONS_SEED ?? 11);
const CONDITIONS = Number(process.env.CONDITIONS ?? 150);

const EVERYDAY = [
  "phrase != 'a' and id = 2",
  'id in (1, 2, 3) or whole between -1 and 2',
  'id = any(array[4, 5])',
  'id = 1 + 2',
  'id > whole',
  'phrase = word',
  'id % 7 = 0 -- every seventh',
  'flag',
  'not flag',
  'flag is not true',
  'whole is distinct from 2',
  "phrase ilike 'a%'",
  "phrase ~* '^a'",
  "(phrase ~ '^[ab]$')",
  "phrase !~ 'a'",
  "lower(phrase) = 'é'",
  "phrase = 'a' || 'b'",
  "phrase = E'x\\ny'",
  "phrase = $$it's$$",
  `phrase < 'a' collate "C"`,
  `doc @> '{"a": 9}'`,
  "doc ? 'a' and (doc ->> 'a')::numeric > 9",
  "doc->>'a' = '10'",
  "raw ->> 'a' = '1'",
  "tags && '{a,c}'",
  "'a' = any(tags)",
  'list[1] = 2',
  'span @> 4',
  "ip << '10.0.0.0/7'",
  "path <@ 'a'",
  '(pair).n > 9',
  '(whole, id) > (2, 30)',
  "zoned::date = date '2024-03-10'",
  'extract(hour from zoned) = 2',
  "stamp > timestamp '2024-03-11' - interval '1 day'",
  'born < current_date',
  'zoned < now()',
  'stamp < zoned',
  "case when flag then id < 9 else mood = 'ok' end",
  'doubled > 100',
  't.id < 3',
  "to_jsonb(t) ->> 'doubled' = '4'",
  'is_even(id)',
  'id in (select id from chosen)',
  'exists (select from chosen c where c.id = t.id + 1)',
  'id = (select max(id) from t)',
  'true',
];

const server = serverForLocales();

describe.each(LOCALES)('under $name', { timeout: 3_600_000 }, (locale) => {
  let dump: Awaited<ReturnType<typeof server.open>>;
  let table;
  beforeAll(async () => {
    dump = await server.open(locale, tableSql(SEED));
    table = catalogOf(dump.archive).find({ table: 't' });
  }, 120_000);
  afterAll(() => dump.close());

  /** One line for each query. */
  const answers = (queries: string[]) =>
    server.psql(locale.database, queries.map((sql) => `${sql};`).join('\n')).split('\n');

  async function expectSameRows(pairs: (readonly [typed: string, sql: string])[]) {
    const theirs = answers(
      pairs.map(([, sql]) => `SELECT string_agg(id::text, ' ' ORDER BY id) FROM t WHERE ${sql}\n`),
    );
    for (const [at, [typed]] of pairs.entries()) {
      const rows = exportRows(dump.archive, table, { format: 'csv', columns: ['id'], where: [typed] }, {});
      const ours = await drain(rows).then((csv) => csv.toString().split('\n').slice(1, -1).join(' '), String);
      expect.soft(ours, typed).toBe(theirs[at]);
    }
  }

  test("everyday conditions choose a server's rows", () => expectSameRows(EVERYDAY.map((sql) => [sql, sql])));

  test("random conditions and short forms choose a server's rows", () =>
    expectSameRows(fc.sample(conditions, { seed: SEED, numRuns: CONDITIONS })));

  test("every type is sorted and profiled in a server's order", async () => {
    const { session, archive } = dump;
    const relation = Relation.of(await session.tables.get({ table, withChildren: false }, {}));
    for (const [at, name] of Object.keys(COLUMNS).entries()) {
      const descending = at % 2 === 1;
      const [order, distinct] = answers([
        `SELECT string_agg(id::text, ' ' ORDER BY ${name} ${descending ? 'DESC' : ''}, id) FROM t`,
        `SELECT count(DISTINCT ${name}) FROM t`,
      ]);
      const ordering = await orderingOf(relation, at + 1, { archive, table }, {});
      const { rows, sourceRows } = await (await relation.sorted(ordering, descending, {})).page(0, 100, {});
      const profile = await profileColumn(relation, at + 1, ordering, {});
      const values = (descending ? rows.toReversed() : rows).flatMap((row) => row[at + 1] ?? []);
      expect
        .soft([sourceRows!.join(' '), String(profile.distinct), ordering.notices], name)
        .toEqual([order, distinct, []]);
      const cast = (text?: string) => `$v$${text}$v$::${COLUMNS[name]![0]}`;
      const sql = `SELECT ${cast(profile.minimum)} = ${cast(values[0])} AND ${cast(profile.maximum)} = ${cast(values.at(-1))}`;
      expect.soft(answers([sql]), name).toEqual(['t']);
    }
  });
});
