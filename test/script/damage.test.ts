import fc from 'fast-check';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { UTF8 } from '../../src/core/base/encoding.ts';
import { writeScript } from '../../src/core/script/script.ts';
import { checkedData, salvagedData } from '../../src/core/script/table-data.ts';
import { corpusPath, drain, openBytes } from '../support/corpus.ts';

const entryWith = (copySql) => ({
  raw: () => copySql,
  encoding: UTF8,
  standardStrings: true,
  reference: { id: 1, label: 'TABLE DATA t' },
});
const FORMS = [
  {
    entry: entryWith('COPY'),
    rows: ['1\t\\\\.\n', '2\t\n', '3\tlong enough to fill a tail\n'],
    end: '\\.\n\n\n',
  },
  {
    entry: entryWith(null),
    rows: ["INSERT INTO t VALUES ('a;\nb');", "\nINSERT INTO \"it's\" VALUES ('''');"],
    end: '\n\n\n',
  },
];

async function* inPieces(text, size) {
  for (let at = 0; at < text.length; at += size) yield Buffer.from(text.slice(at, at + size));
}

test.each(FORMS)(
  'data cut anywhere fails, or is salvaged to its complete rows',
  async ({ entry, rows, end }) => {
    const whole = rows.join('') + end;
    const property = fc.asyncProperty(
      fc.nat(whole.length),
      fc.integer({ min: 1, max: 40 }),
      async (length, size) => {
        const cut = () => inPieces(whole.slice(0, length), size);
        const losses = [];
        const salvaged = await drain(
          salvagedData(entry, cut(), (error) => losses.push(error.code), { strict: true }),
        );
        const complete = rows.filter(
          (_, at) =>
            rows
              .slice(0, at + 1)
              .join('')
              .replace(/;$/, '').length <= length,
        );
        expect(salvaged.toString().trimEnd()).toBe((complete.join('') + end).trimEnd());
        if (length === whole.length) {
          expect((await drain(checkedData(entry, cut()))).toString()).toBe(whole);
          expect(losses).toEqual([]);
        } else if (length < whole.length - 2) {
          await expect(drain(checkedData(entry, cut()))).rejects.toMatchObject({ code: 'truncated' });
          expect(losses).toEqual(['truncated']);
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 400, examples: [[whole.length, 7]] });
  },
);

test('a cut archive ends in a line that fails the COPY, and salvage closes it instead', async () => {
  const whole = readFileSync(corpusPath('archives/pg18-none-piped.dump'));
  const { archive } = await openBytes(
    whole.subarray(0, whole.indexOf('\n', whole.indexOf('plain words')) + 900),
  );
  let text = '';
  const read = async () => {
    for await (const piece of writeScript(archive, {})) text += Buffer.from(piece).toString();
  };
  await expect(read()).rejects.toMatchObject({ code: 'truncated' });
  expect(text).toMatch(/\n\\\. The dump is damaged here\.\n$/);

  const notices = [];
  const salvaged = await drain(
    writeScript(archive, { salvage: true }, { onNotice: (notice) => notices.push(notice) }),
  );
  expect(notices[0].message).toMatch(/many_rows.*Kept \d+ rows/);
  expect(salvaged.toString()).toMatch(/\n\\\.\n\n\n-- Salvaged: [^]*many_rows_pkey[^]*dump complete/);
});

test('a cut TOC gives its definitions and then fails', async () => {
  const whole = readFileSync(corpusPath('archives/pg18-gzip.dump'));
  const { archive } = await openBytes(whole.subarray(0, whole.indexOf('CREATE TABLE app.people')));
  let text = '';
  const read = async () => {
    for await (const piece of writeScript(archive, {})) text += Buffer.from(piece).toString();
  };
  await expect(read()).rejects.toMatchObject({ code: 'truncated' });
  expect(text).toContain('CREATE SCHEMA app;');
  expect(text).not.toContain('dump complete');
});

test('an unknown type is written, and a line break in it stays in its comment', async () => {
  const stored = readFileSync(corpusPath('archives/pg18-gzip.dump'), 'latin1');
  const changed = stored.replace('\0\0\0TEXT SEARCH DICTIONARY', '\0\0\0NEW\n\\echo KIND OF THIN');
  const { archive } = await openBytes(Buffer.from(changed, 'latin1'));
  expect((await drain(writeScript(archive, { noData: true }))).toString()).toMatch(
    /Type: NEW \\echo KIND OF THIN;.*\n--\n\nCREATE TEXT SEARCH DICTIONARY/,
  );
});

test('a zero byte in rows is damage', async () => {
  const rows = inPieces('1\n2\0\n\\.\n\n\n', 3);
  await expect(drain(checkedData(entryWith('COPY'), rows))).rejects.toMatchObject({ code: 'corrupt' });
});
