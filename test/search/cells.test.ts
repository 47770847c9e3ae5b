import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { matchingCells } from '../../src/core/features/search/cells.ts';
import { excerptOf, excerptOfLine } from '../../src/core/features/search/excerpt.ts';
import { compilePattern, matchValues } from '../../src/core/features/search/pattern.ts';
import { createPrefilter } from '../../src/core/features/search/prefilter.ts';
import { encodeRows } from '../../src/core/rows/copy-text.ts';

const COLUMNS = [{ name: 'a' }, { name: 'b' }];

async function hitsIn(rows, query, batch = {}) {
  const pattern = compilePattern(query);
  const raw = { bytes: encodeRows(rows), columns: COLUMNS, firstRow: 0, undecoded: false, ...batch };
  const match = (values) => matchValues(pattern.expression, values);
  const found = [];
  for await (const hits of matchingCells(raw, createPrefilter(pattern), match)) found.push(...hits);
  return found.map(({ row, column }) => `${row}${column}`);
}

function expectedIn(rows, query) {
  const { expression } = compilePattern(query);
  return rows.flatMap((row, at) =>
    COLUMNS.flatMap(({ name }, column) =>
      row[column] !== null && expression.test(row[column]) ? `${at}${name}` : [],
    ),
  );
}

const textOf = (pieces, maxLength, minLength = 0) =>
  fc.array(fc.constantFrom(...pieces), { minLength, maxLength }).map((parts) => parts.join(''));
// Escapes, the letters that follow a backslash in them, and letters whose other case has more bytes.
const CHARACTERS = [...'\\\n\tnNtkK\u212aſs.ßẞσς🐘'];
const rows = fc.array(fc.tuple(...COLUMNS.map(() => fc.option(textOf(CHARACTERS, 6)))), { maxLength: 30 });

describe('the prefilter loses no match', () => {
  test('of text', async () => {
    const query = fc.record({
      text: textOf(CHARACTERS, 2, 1),
      ignoreCase: fc.boolean(),
      exact: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(rows, query, async (rows, query) => {
        expect(await hitsIn(rows, query)).toEqual(expectedIn(rows, query));
      }),
      { seed: 1, numRuns: 200 },
    );
  });

  test('of a regular expression', async () => {
    const atoms = String.raw`n k s 🐘 . \. \\ \n \x6e \u{6e} \p{Lu} [n|] [^\]] (n|t) (?:k) (?!n) (?<x>s) | ? * + {0,1} ^ $ \-`;
    const query = fc.record({
      text: textOf(atoms.split(' '), 4, 1),
      ignoreCase: fc.boolean(),
      regex: fc.constant(true),
    });
    const isValid = (query) => {
      try {
        return !!compilePattern(query);
      } catch {
        return false;
      }
    };
    await fc.assert(
      fc.asyncProperty(rows, query.filter(isValid), async (rows, query) => {
        expect(await hitsIn(rows, query)).toEqual(expectedIn(rows, query));
      }),
      { seed: 2, numRuns: 400 },
    );
  });

  test('of a byte that is not text', async () => {
    const batch = { bytes: Buffer.from('caf\\xe9\tx\n'), undecoded: true };
    expect(await hitsIn([], { text: 'f\\xe9' }, batch)).toEqual(['0a']);
  });
});

test.each([
  [String.raw`^\w+@example\.com$`, '@example.com'],
  ['colou?r chart', 'r chart'],
  ['cat|dog', ''],
  ['(cat|dog) food', ' food'],
  [String.raw`\x41\u0042\d{10}`, ''],
])('every match of /%s/ holds "%s"', (text, required) => {
  expect(compilePattern({ text, regex: true }).required).toBe(required);
});

test('escapes are not matched, and NULL is not text', async () => {
  const rows = [
    ['a\nb', null],
    ['\\N', ''],
  ];
  expect(await hitsIn(rows, { text: '\\n' })).toEqual([]);
  expect(await hitsIn(rows, { text: '\\N' })).toEqual(['1a']);
  expect(await hitsIn(rows, { text: '', exact: true })).toEqual(['1b']);
});

test('rows keep their numbers across many decoded slices', async () => {
  const rows = Array.from({ length: 9000 }, (_, at) => [at % 3 ? 'x'.repeat(100) : 'y', `${at}`]);
  const hits = await hitsIn(rows, { text: 'x' }, { firstRow: 100 });
  expect([hits.length, hits[0], hits.at(-1)]).toEqual([6000, '101a', '9099a']);
});

test('a bad query says what is wrong', () => {
  expect(() => compilePattern({ text: 'a(', regex: true })).toThrow('not valid: unterminated group');
  expect(() => compilePattern({ text: 'a)(b', regex: true, exact: true })).toThrow('not valid');
  expect(() => compilePattern({ text: '' })).toThrow('nothing to search for');
});

test('an excerpt is short, and splits no character', () => {
  const side = '🐘'.repeat(100);
  const { before, match, after } = excerptOf(`${side}.hit.${side}`, 201, 204);
  expect(before + match + after).toMatch(/^…🐘{19}\.hit\.🐘{40}…$/u);
  expect(excerptOfLine('one\n  two hit three\nfour', 10, 13)).toEqual({
    before: 'two ',
    match: 'hit',
    after: ' three',
  });
});
