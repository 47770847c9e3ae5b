import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { loadEncoding } from '../../src/core/base/encoding.ts';
import { DumpError } from '../../src/core/base/errors.ts';
import { encodeRows } from '../../src/core/rows/copy-text.ts';
import { withinStringLimit } from '../../src/core/rows/long-row.ts';
import { formatRows } from '../support/rows.ts';
import { attempt } from './support.ts';

const copySql = 'COPY t (a, b) FROM stdin;\n';
const columns = [{ name: 'a' }, { name: 'b' }];
const cell = fc.option(fc.string({ unit: fc.constantFrom(...'\\\t\n\r\b\v\x01N.x\'",;()- é🐘') }));
const tables = fc.array(fc.tuple(cell, cell), { maxLength: 6 });
const spellings = (rows) => [
  [`${Buffer.from(encodeRows(rows))}\\.\n`, { copySql }],
  [`${formatRows('insert', { columns }, rows)}\n\n`, { format: 'custom' }],
];
const seeded = { seed: 1, numRuns: 150 };

test('rows do not depend on where pieces end', () =>
  fc.assert(
    fc.asyncProperty(tables, fc.integer({ min: 1, max: 40 }), async (rows, step) => {
      for (const [data, options] of spellings(rows)) {
        expect(await attempt(data, { ...options, step })).toMatchObject({ rows, error: undefined });
      }
    }),
    seeded,
  ));

test('data cut at any byte gives an error, after only true rows', async () => {
  const rows = [
    ['1', "it's\n);\n"],
    ['é', null],
    ['\\.', ''],
  ];
  for (const [data, options] of spellings(rows)) {
    const bytes = Buffer.from(data);
    for (let length = 0; length < bytes.length - 1; length++) {
      const result = await attempt(bytes.subarray(0, length), options);
      expect(result.error?.code, `${length} of ${data}`).toMatch(/truncated|corrupt/);
      expect(result.rows).toEqual(rows.slice(0, result.rows.length));
    }
  }
});

test('changed bytes give rows or a coded error', () =>
  fc.assert(
    fc.asyncProperty(tables, fc.nat(), fc.nat(255), async (rows, at, byte) => {
      for (const [data, options] of spellings(rows)) {
        const bytes = Buffer.from(data);
        bytes[at % bytes.length] = byte;
        const { error } = await attempt(bytes, options);
        if (error) expect(error).toBeInstanceOf(DumpError);
      }
    }),
    seeded,
  ));

describe('COPY', () => {
  test.each([
    ['1\t2\n3\n\\.\n', 'corrupt', 'Row 2 of t has 1 cell where 2 should be.', 4],
    ['1\t2\n3\t\0\n\\.\n', 'corrupt', 'Row 2 of t holds a zero byte.', 4],
    ['1\t2\n\\.\n3\t4\n', 'corrupt', 'Row 2 of t comes after the end marker.', 7],
    ['1\t2\n3\t4', 'truncated', 'Row 2 of t is cut short.', 4],
    ['1\t2\n', 'truncated', 'Row 2 of t or the end marker should come next, but the data ends.', 4],
  ])('names the fault in %j', async (data, code, message, offset) => {
    expect(await attempt(data, { copySql })).toMatchObject({
      rows: [['1', '2']],
      error: { code, message, details: { offset, entry: { id: 2 } } },
    });
  });

  test('reads what a server would: CR LF, octal, hex and needless escapes', async () => {
    const { rows, error } = await attempt('\\101\\x42\\q\\011\t\\303\\251\r\n\\N\ta\\N\r\n\\.\r\n', {
      copySql,
    });
    expect([rows, error]).toEqual([
      [
        ['ABq\t', 'é'],
        [null, 'aN'],
      ],
      undefined,
    ]);
  });

  test('shows bytes that are not UTF-8', async () => {
    const data = Buffer.from('caf\xe9\t\xef\xbf\xbd\xff\n\\.\n', 'latin1');
    expect((await attempt(data, { copySql })).rows).toEqual([['caf\\xE9', '\ufffd\\xFF']]);
  });

  test('decodes SJIS before unescaping', async () => {
    const data = Buffer.from('\x95\\n\t\x95\\\n\\.\n', 'latin1');
    expect((await attempt(data, { copySql, encoding: await loadEncoding('SJIS') })).rows).toEqual([
      ['表n', '表'],
    ]);
  });

  test('names the columns of a table that nothing describes', async () => {
    const { names } = await attempt('1\t2\n\\.\n', { copySql: 'COPY t  FROM stdin;' });
    expect(names).toEqual(['column1', 'column2']);
  });
});

describe('INSERT in an edited file', () => {
  const sql =
    "create table t (id serial, a text default 'x'::text, b numeric, g int generated always as (1) stored);";

  test('reads casts, comments, escapes and defaults', async () => {
    const data = `insert into t (b, a) /* ; */ values (- 1.5e3, E'\\303\\251\\n'), -- (1, 2)
      (CAST('2' AS numeric(4, 1)), $q$it's$q$::character varying) on conflict (id) do nothing;
      INSERT INTO t (b) VALUES ((3)); INSERT INTO t (a) VALUES (U&'\\0041');`;
    expect(await attempt(data, { sql, step: 7 })).toEqual({
      names: ['a', 'b'],
      rows: [
        ['é\n', '-1.5e3'],
        ["it's", '2'],
        ['x', '3'],
        ['A', null],
      ],
      error: undefined,
    });
  });

  test('does not guess the value of an expression', async () => {
    const { rows, error } = await attempt("INSERT INTO t (a) VALUES ('1'), (now());", { sql });
    expect([rows, error.code]).toEqual([[['1', null]], 'unsupported']);
  });

  test('reads a value that spans many pieces', async () => {
    const long = 'line\n'.repeat(200_000);
    const { rows } = await attempt(`INSERT INTO t VALUES ('${long}');\nINSERT INTO t VALUES ('');\n`, {
      step: 4096,
    });
    expect(rows).toEqual([[long], ['']]);
  });
});

test('text that outgrows the longest string is a limit, not a bug', () => {
  expect(() => withinStringLimit(() => 'x'.repeat(2 ** 30), '')).toThrow(
    expect.objectContaining({ code: 'limit' }),
  );
  expect(() => withinStringLimit(() => 'x'.repeat(-1), '')).toThrow(RangeError);
});
