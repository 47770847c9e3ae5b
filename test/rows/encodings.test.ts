import { afterAll, beforeAll, expect, test } from 'vitest';
import { loadEncoding } from '../../src/core/base/encoding.ts';
import { Postgres } from '../support/postgres.ts';
import { describeWithPostgres } from '../support/tools.ts';

test.each([
  ['iso-8859-15', 'LATIN9'],
  ['Windows1252', 'WIN1252'],
  ['Shift_JIS', 'SJIS'],
  ['windows949', 'UHC'],
  ['euc-jp', 'EUC_JP'],
])('%s is %s', async (alias, name) => expect((await loadEncoding(alias)).name).toBe(name));

test('what no library decodes is shown byte by byte', async () => {
  const encoding = await loadEncoding('SHIFT_JIS_2004');
  expect([encoding.decodable, encoding.decode(Buffer.from('61955cf05c62', 'hex'))]).toEqual([
    false,
    'a表\\xF0\\x5Cb',
  ]);
});

describeWithPostgres('against the server', () => {
  let pg;
  beforeAll(() => void (pg = new Postgres()));
  afterAll(() => pg.stop());

  test('each code is the same character, or is shown as bytes', async () => {
    const lines = pg.psql(
      'postgres',
      `CREATE FUNCTION utf8(code bytea, name name) RETURNS text LANGUAGE plpgsql AS
         $$ BEGIN RETURN encode(convert(code, name, 'UTF8'), 'hex'); EXCEPTION WHEN others THEN RETURN NULL; END $$;
       SELECT name, to_hex(code), utf8(decode(to_hex(code), 'hex'), name)
       FROM generate_series(0, 41) id, pg_encoding_to_char(id) name, LATERAL (
         SELECT generate_series(128, 255) UNION ALL
         SELECT generate_series(x'a140'::int, x'a4ff'::int) WHERE pg_encoding_max_length(id) > 1 UNION ALL
         SELECT generate_series(x'8140'::int, x'fefe'::int) WHERE name ~ '2004') codes (code)
       WHERE name NOT IN ('', 'UTF8', 'SQL_ASCII')`,
    );
    const encodings = new Map();
    const wrong = [];
    let same = 0;
    for (const [name, code, utf8] of lines.split('\n').map((line) => line.split('|'))) {
      if (!encodings.has(name)) encodings.set(name, await loadEncoding(name));
      const wanted = Buffer.from(utf8, 'hex').toString();
      if (wanted === '' || wanted === '\ufffd') continue;
      const text = encodings.get(name).decode(Buffer.from(code, 'hex'));
      if (text === wanted) same++;
      else if (!text.includes('\\x')) wrong.push(`${name} ${code}`);
    }
    expect(wrong).toEqual([]);
    expect(same).toBeGreaterThan(6000);
  });
});
