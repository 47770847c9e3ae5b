import fc from 'fast-check';

// Tables of awkward values, and random queries on them from the list of what DuckDB may answer.

const quoted = (text: string) => `'${text.replaceAll("'", "''")}'`;
const TEXTS = [
  '',
  'a',
  'A',
  'b',
  'a b',
  'a_b',
  'a%',
  "it's",
  'é',
  'e\u0301',
  'Z',
  '😀x',
  '\uffee',
  'a\\b',
  'x\ny',
  'a@b@c',
  '10',
  '9',
  '\\N',
];
const WORDS = ['view', 'click', 'a1', 'a10', 'a2', 'aa', 'ch', 'z', '0', ''];
const DAYS = [
  '2024-02-29',
  '2024-03-10',
  '2023-12-31',
  '0001-01-01',
  '1582-10-10',
  '9999-12-31',
  '1969-12-31',
];
const CLOCKS = ['00:00:00', '02:30:00', '23:59:59.999999', '12:00:00.5'];
const MOMENTS = DAYS.flatMap((day) => CLOCKS.map((clock) => `${day} ${clock}`));
const UUIDS = ['00000000', '7fffffff', '80000000', 'ffffffff'].map(
  (start) => `${start}-0000-4000-8000-000000000001`,
);
const MOODS = ['sad', 'ok', "it's fine"];
const DOCUMENTS = [
  '{"kind": "view", "n": 5, "flag": true, "in": {"word": "é\\n\\"x"}, "any": 1.10}',
  '{"kind": "click", "n": -0, "flag": null, "in": {"word": "[1.5"}, "any": {"a": 1}}',
  '{"kind": null, "n": 123456789012345678, "in": [1], "any": 1e30}',
  '{"Kind": "x", "n": "1.50", "in": "word", "any": [1, 2]}',
  '["kind"]',
  '"kind"',
  'null',
];

const COLUMNS: Record<string, [type: string, values: string[]]> = {
  small: ['smallint', ['-32768', '0', '1', '2', '32767']],
  whole: ['integer', ['-2147483648', '-1', '1', '2', '2147483647']],
  big: ['bigint', ['-9223372036854775808', '1', '2', '9007199254740993', '9223372036854775807']],
  price: ['numeric(10,2)', ['-0.01', '0', '1', '1.5', '2', '99999999.99']],
  share: ['numeric(3,3)', ['-0.5', '0', '0.001', '0.999']],
  vast: ['numeric(38,10)', ['1', '1.0000000001', '-999999999999999999999999999', '9007199254740993']],
  free: ['numeric', ['1.000', '-2.125', '1.500']],
  mixed: ['numeric', ['1', '1.0', '2.25']],
  phrase: ['text', TEXTS],
  word: ['character varying(9)', WORDS],
  flag: ['boolean', ['t', 'f']],
  uid: ['uuid', UUIDS],
  mood: ['mood', MOODS],
  day: ['date', [...DAYS, 'infinity', '-infinity', '12345-01-01']],
  odd_day: ['date', ['2024-01-01', '0044-03-15 BC']],
  stamp: ['timestamp(6)', [...MOMENTS, 'infinity']],
  zoned: [
    'timestamptz',
    [...MOMENTS.filter((text) => !text.startsWith('0001')).map((text) => `${text}+00`), '-infinity'],
  ],
  doc: ['jsonb', DOCUMENTS],
  raw: ['json', ['{"a":  1.10}', '[\n]']],
  ratio: ['double precision', ['1e23', '0.1', '-0', 'NaN']],
  padded: ['character(3)', ['a', 'ab ']],
  collated: ['text COLLATE "und-x-icu"', ['a', 'B']],
  list: ['integer[]', ['{}', '{NULL}']],
};

export function tablesSql(seed: number): string {
  const columns = Object.entries(COLUMNS);
  const row = fc.tuple(
    ...columns.map(([, [, values]]) =>
      fc.option(fc.constantFrom(...values.map(quoted)), { nil: 'NULL', freq: 6 }),
    ),
  );
  const rows = fc
    .sample(fc.noBias(row), { seed, numRuns: 80 })
    .map((values, id) => `(${(id * 37) % 80}, ${values.join()})`);
  const definition = `id integer PRIMARY KEY, ${columns.map(([name, [type]]) => `${name} ${type}`).join()}`;
  return `CREATE TYPE mood AS ENUM (${MOODS.map(quoted).join()});
    CREATE TABLE a (${definition}, doubled integer GENERATED ALWAYS AS (id * 2) STORED);
    CREATE TABLE b (${definition});
    CREATE TABLE nothing (${definition});
    CREATE TABLE parts (${definition}) PARTITION BY RANGE (id);
    CREATE TABLE parts_a PARTITION OF parts FOR VALUES FROM (40) TO (80);
    CREATE TABLE parts_b PARTITION OF parts FOR VALUES FROM (0) TO (40);
    CREATE VIEW a_view AS SELECT id FROM a;
    INSERT INTO a VALUES ${rows.join()};
    INSERT INTO b VALUES ${rows.slice(30, 42).join()};
    INSERT INTO parts VALUES ${rows.slice(20).join()};`;
}

type Text = fc.Arbitrary<string>;
const oneOf = (...choices: (string | Text)[]): Text =>
  fc.oneof(...choices.map((choice) => (typeof choice === 'string' ? fc.constant(choice) : choice)));
const sql = (parts: TemplateStringsArray, ...values: Text[]): Text =>
  fc.tuple(...values).map((chosen) => String.raw({ raw: parts }, ...chosen));
const literal = (values: string[]) => oneOf(...values.map(quoted));
const sometimes = (text: Text) => oneOf('', text);

function queries(from: Text, prefix: Text): Text {
  const column = (...names: string[]) => sql`${prefix}${oneOf(...names)}`;
  const decimal = oneOf(column('price', 'share', 'vast', 'free'), '1.5', '-0.010', '0.9995');
  const integer = oneOf(column('id', 'small', 'whole', 'big'), sql`length(${column('phrase', 'word')})`);
  const anyNumber = oneOf(decimal, integer, '1', '-1', '2147483648', '9007199254740992');
  const number = oneOf(
    integer,
    decimal,
    sql`${decimal} ${oneOf('+', '-', '*')} ${anyNumber}`,
    sql`${anyNumber} - ${decimal} * ${anyNumber}`,
  );
  const text = oneOf(
    column('phrase', 'word'),
    column('word'),
    sql`${column('doc')} ${oneOf("->> 'kind'", "->>'n'", "->> 'flag'", "-> 'in' ->> 'word'", "->> 'any'")}`,
    sql`split_part(${column('phrase')}, ${literal(['@', 'a', 'a b'])}, ${oneOf('1', '2', '4')})`,
    sql`coalesce(${column('phrase', 'word')}, 'none')`,
  );
  const unit = literal(['year', 'quarter', 'month', 'week', 'day', 'hour', 'minute']);
  const moment = (name: string) => oneOf(column(name), sql`date_trunc(${unit}, ${column(name)})`);
  const families: [value: Text, other: Text][] = [
    [number, anyNumber],
    [number, anyNumber],
    [text, literal([...TEXTS, ...WORDS].filter((value) => !value.includes('\n')))],
    [column('flag'), oneOf('true', 'false')],
    [column('uid'), literal(UUIDS)],
    [column('mood'), literal([...MOODS, 'none'])],
    [
      oneOf(column('day'), sql`${column('stamp', 'zoned')}::date`),
      sql`${oneOf('', 'date ')}${literal(DAYS)}`,
    ],
    [moment('stamp'), literal([...DAYS, ...MOMENTS])],
    [
      moment('zoned'),
      oneOf(literal(DAYS), literal(MOMENTS.flatMap((at) => [at, `${at}+05:30`, `${at}-08`]))),
    ],
  ];
  const value = oneOf(...families.map(([own]) => own));
  const anything = oneOf(value, value, value, column('doc', 'raw', 'ratio', 'list'));
  const operator = oneOf('=', '<>', '!=', '<', '<=', '>', '>=');
  const not = oneOf('', '', 'NOT ');
  const test = oneOf(
    ...families.map(([own, other]) =>
      oneOf(
        sql`${own} ${operator} ${oneOf(own, other)}`,
        sql`${other} ${operator} ${own}`,
        sql`${own} ${not}IN (${other}, ${oneOf(own, other)})`,
        sql`${own} ${not}BETWEEN ${other} AND ${other}`,
      ),
    ),
    sql`${anything} IS ${not}NULL`,
    sql`${text} ${not}LIKE ${literal(['a%', '_', '%_x', '__', '%', '', 'x_y', 'A%'])}`,
    column('flag'),
  );
  const joint = oneOf('AND', 'OR', 'OR');
  const condition = oneOf(
    test,
    sql`${not}${test} ${joint} ${not}${test}`,
    sql`${not}(${test} OR ${test}) ${joint} ${test}`,
  );
  const call = oneOf(
    'count(*)',
    sql`count(${anything})`,
    sql`${oneOf('count', 'min')}(DISTINCT ${value})`,
    sql`sum(${oneOf('', 'DISTINCT ')}${number})`,
    sql`${oneOf('min', 'max')}(${value})`,
  );
  const aggregate = oneOf(call, call, sql`${call} FILTER (WHERE ${test})`);
  const direction = sql`${oneOf('', ' ASC', ' DESC')}${oneOf('', '', ' NULLS FIRST', ' NULLS LAST')}`;
  const rows = sql`FROM ${from}${sometimes(sql` WHERE ${condition}`)}`;
  const limit = oneOf('', '', ' LIMIT 5', ' LIMIT 3 OFFSET 2', ' LIMIT 0');
  const having = oneOf(
    '',
    '',
    sql` HAVING ${oneOf('count(*)', sql`sum(${number})`)} ${operator} ${oneOf('1', '2.5')}`,
  );
  return oneOf(
    sql`SELECT ${anything}, ${oneOf(anything, test, '*')} ${rows}${limit}`,
    sql`SELECT ${anything} AS x ${rows} ORDER BY ${oneOf(value, 'x')}${direction}, ${column('id')}${limit}`,
    sql`SELECT DISTINCT ${value}, ${value} AS word ${rows} ORDER BY word${direction}, 1${limit}`,
    sql`SELECT ${aggregate}, ${aggregate} ${rows}${having}`,
    sql`SELECT ${value} AS k, ${aggregate} AS v ${rows} GROUP BY ${oneOf('1', 'k')}${having}${oneOf('', sql` ORDER BY 1${direction}`, sql` ORDER BY v${direction}, k`)}${limit}`,
    value.chain(
      (key) => sql`SELECT ${aggregate} ${rows} GROUP BY ${oneOf(key)} ORDER BY ${oneOf(key)}${direction}`,
    ),
  );
}

const key = oneOf('id', 'small', 'word', 'price', 'mood', 'day', 'uid').map(
  (name) => `x.${name} = y.${name}`,
);

export const listedQueries = fc.noBias(
  fc.oneof(
    { weight: 3, arbitrary: queries(oneOf('a', 'public.a', 'b', 'parts', 'a', 'nothing'), oneOf('')) },
    {
      weight: 1,
      arbitrary: queries(
        sql`a x ${oneOf('JOIN', 'LEFT JOIN')} ${oneOf('b', 'a')} AS y ON ${key}`,
        oneOf('x.', 'y.'),
      ),
    },
  ),
);
