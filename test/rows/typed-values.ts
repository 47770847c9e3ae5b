import fc from 'fast-check';

// A table with awkward values of many types, and random conditions on it.

export const quoted = (text: string) => `'${text.replaceAll("'", "''")}'`;
const TEXTS = [
  '',
  'a',
  'A',
  'b',
  'B',
  'a b',
  'ab',
  'a-c',
  "it's",
  'é',
  'Z',
  '😀',
  '\uffee',
  'a\\b',
  'x\ny',
  '"',
  '10',
  '9',
  'NULL',
];
const MOMENTS = [
  '2024-03-10 02:30:00',
  '2024-03-10',
  '2024-11-03 01:30:00.5',
  '1969-12-31 23:59:59.999999',
  '0044-03-15 12:00:00 BC',
  '12345-01-01',
  'infinity',
];
const FLOATS = ['0.1', '-0', '0', '1.5', '16777217', '-2', '1e30', '-Infinity', 'NaN'];

export const COLUMNS: Record<string, [type: string, values: string[]]> = {
  whole: ['integer', ['-2147483648', '-1', '2', '10']],
  big: ['bigint', ['-9223372036854775808', '9007199254740992', '9007199254740993']],
  price: ['numeric(10,2)', ['-0.01', '0', '1.5', '10', '9']],
  free: ['numeric', ['1', '1.0', '9', '10', '-1e50', '1e-45', 'NaN', 'Infinity']],
  single: ['real', FLOATS],
  ratio: ['double precision', FLOATS],
  cash: ['money', ['9', '1000', '-20.5', '20']],
  flag: ['boolean', ['t', 'false', 'yes']],
  phrase: ['text', TEXTS],
  word: ['character varying(9)', TEXTS],
  padded: ['character(3)', ['a', 'a ', 'ab', 'B', '', 'a\t']],
  collated: ['text COLLATE "und-x-icu"', TEXTS],
  caseless: ['text COLLATE caseless', ['a', 'A', 'b', 'é', 'É']],
  nick: ['citext', ['bob', 'BOB', 'Ann', 'zed']],
  label: ['name', ['a', 'B', '_']],
  uid: [
    'uuid',
    ['00000000', '7fffffff', '80000000', 'FFFFFFFF'].map((start) => `${start}-0000-4000-8000-000000000001`),
  ],
  mood: ['mood', ['sad', 'ok', "it's fine"]],
  positive: ['positive', ['1', '9', '10']],
  day: ['date', ['2024-02-29', '2023-12-31', '1582-10-10', '0044-03-15 BC', '12345-01-01', '-infinity']],
  born: ['date', ['2024-02-29', '2023-12-31', '0001-01-01']],
  stamp: ['timestamp', MOMENTS],
  zoned: [
    'timestamptz',
    [...MOMENTS, '2024-03-10 07:30:00+00', '2024-03-10T13:00:00+05:30', '1880-01-01 00:00:00+00'],
  ],
  opens: ['time', ['7:00', '09:00', '10:15:00.5', '24:00']],
  rings: ['timetz', ['12:00+00', '13:00+01', '08:00-05', '01:00+10']],
  kept: [
    'interval',
    ['9 days', '17 days', '1 mon', '30 days', '720:00', '1 mon -1 day', '-1 day 25:00', '1 year'],
  ],
  ip: ['inet', ['10.0.0.9', '10.0.0.10', '9.1.1.1', '10.0.0.0/8', '::1', 'fe80::1']],
  mac: ['macaddr', ['08:00:2b:01:02:03', 'ff-00-2b-01-02-03']],
  lsn: ['pg_lsn', ['9/0', '10/0', 'A/1']],
  bits: ['bit varying', ['1', '10', '01', '']],
  data: ['bytea', ['\\x', '\\x00', '\\xff', '\\x7f00', 'abc']],
  doc: ['jsonb', ['{"a":10}', '{"a": 9}', '{"a": 9.0}', '{}', '[1]', '"x\\n"', 'null', '2', 'true']],
  list: ['integer[]', ['{}', '{2}', '{10}', '{2,NULL}', '{2,1}', '{{1},{2}}', '[0:0]={2}']],
  tags: ['text[]', ['{}', '{a}', '{B}', '{"a b",c}', '{"\\""}']],
  span: ['int4range', ['empty', '[1,10)', '[1,9]', '[2,3)', '(,5)', '[10,)']],
  pair: ['pair', ['(9,a)', '(10,a)', '(10,B)', '(,)', '(1,)']],
  path: ['ltree', ['a.b', 'a', 'a_b', 'B']],
};

export function tableSql(seed: number): string {
  const columns = Object.entries(COLUMNS);
  const row = fc.tuple(
    ...columns.map(([, [, values]]) =>
      fc.option(fc.constantFrom(...values.map(quoted)), { nil: 'NULL', freq: 8 }),
    ),
  );
  const rows = fc
    .sample(fc.noBias(row), { seed, numRuns: 60 })
    .map((values, id) => `(${id}, ${values.join()})`);
  return `CREATE EXTENSION citext; CREATE EXTENSION ltree;
    CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TYPE mood AS ENUM (${COLUMNS.mood![1].map(quoted).join()});
    CREATE TYPE pair AS (n integer, t text);
    CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
    CREATE FUNCTION is_even(integer) RETURNS boolean LANGUAGE sql AS 'SELECT $1 % 2 = 0';
    CREATE TABLE t (id integer PRIMARY KEY, ${columns.map(([name, [type]]) => `${name} ${type}`).join()},
      raw json DEFAULT '{"a": 1}', doubled integer GENERATED ALWAYS AS (id * 2) STORED);
    CREATE TABLE chosen AS SELECT generate_series(5, 50, 5) AS id;
    INSERT INTO t VALUES ${rows.join()};`;
}

/** What the user types, and the same in SQL. */
type Pair = [typed: string, sql: string];
const same = (sql: string): Pair => [sql, sql];

const operator = fc.constantFrom('=', '!=', '<>', '<', '<=', '>', '>=');
const comparison = fc.constantFrom(...Object.entries(COLUMNS)).chain(([name, [type, values]]) =>
  fc.tuple(operator, fc.constantFrom(...values)).map(([sign, value]) => {
    const written = `${name} ${sign} ${quoted(value)}`;
    // The server has no type for a quoted value beside a row.
    const sql = type === 'pair' ? `${written}::pair` : written;
    return { sql, short: /^\w(?:[\w .:+/-]*\w)?$/.test(value) ? `${name} ${sign} ${value}` : written };
  }),
);
const test = fc.oneof(
  { weight: 4, arbitrary: comparison.map(({ sql }) => sql) },
  {
    weight: 1,
    arbitrary: fc
      .tuple(fc.constantFrom(...Object.keys(COLUMNS)), fc.constantFrom('is null', 'IS NOT NULL'))
      .map((words) => words.join(' ')),
  },
);

export const conditions = fc.noBias(
  fc.oneof(
    { weight: 3, arbitrary: comparison.map(({ sql, short }): Pair => [short, sql]) },
    { weight: 2, arbitrary: test.map(same) },
    {
      weight: 2,
      arbitrary: fc
        .tuple(test, fc.constantFrom('and', 'OR', 'and not'), test)
        .map((words) => same(words.join(' '))),
    },
  ),
);
