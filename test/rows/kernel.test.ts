import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkRows, checkRowsPortably } from '../../src/core/rows/copy-check.ts';
import { encodeRows } from '../../src/core/rows/copy-text.ts';
import { CsvWriter } from '../../src/core/rows/csv.ts';

const unit = fc.constantFrom(...'\\\t\n\r\v\x01Nx",.-+=@ 19é🐘', 'sixteen bytes and more');
const cell = fc.option(fc.string({ unit, maxLength: 5 }));
const rows = fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 3 }).map(encodeRows);
const seeded = { seed: 1, numRuns: 3000 };

function expectSameCsv(bytes) {
  const [fast, portable] = [new CsvWriter(2), new CsvWriter(2)];
  expect(Buffer.from(fast.convert(bytes)).toString()).toBe(
    Buffer.from(portable.convertPortably(bytes)).toString(),
  );
  expect(fast.sawFormula).toBe(portable.sawFormula);
}

test('the kernel checks rows as the portable path does', () =>
  fc.assert(
    fc.property(
      rows,
      fc.nat(),
      fc.nat(255),
      fc.boolean(),
      fc.boolean(),
      (bytes, at, byte, utf8, invalidBytes) => {
        bytes[at % (bytes.length + 5)] = byte;
        const options = { width: 2, utf8, invalidBytes };
        expect(checkRows(bytes, options)).toEqual(checkRowsPortably(bytes, options));
      },
    ),
    seeded,
  ));

test('the kernel writes CSV as the portable path does', () =>
  fc.assert(fc.property(rows, expectSameCsv), seeded));

test('long rows, rows that triple, and stray bytes', () => {
  const empty = Array(40_000).fill(['', '']);
  const bytes = Buffer.concat([
    encodeRows([...empty, ['"'.repeat(70_000), 'a'], ...empty]),
    Buffer.from('a\\xE9\t\\xE9,\n'),
  ]);
  expect(checkRows(bytes, { width: 2, utf8: true, invalidBytes: true })).toEqual({
    end: bytes.length,
    count: 80_002,
  });
  expectSameCsv(bytes);
});
