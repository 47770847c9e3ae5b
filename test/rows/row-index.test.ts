import { describe, expect, test } from 'vitest';
import { createFilter } from '../../src/core/features/filter/filter.ts';
import { MarkBudget } from '../../src/core/rows/marks.ts';
import { RowIndex } from '../../src/core/rows/row-index.ts';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { openCorpus } from '../support/corpus.ts';
import { allRows, oneTable } from './support.ts';

const COUNT = 40_000;
const ROWS = Array.from({ length: COUNT }, (_, at) => [String(at), `é ${Math.imul(at, 2654435761)}\nx`]);
const sql = 'CREATE TABLE t (id integer, body text);';
const COPY = `${ROWS.map(([id, body]) => `${id}\t${body.replace('\n', '\\n')}\n`).join('')}\\.\n`;
const INSERT = `INSERT INTO t VALUES\n${ROWS.map(([id, body]) => `\t(${id}, '${body}')`).join(',\n')};\n`;
const copy = { sql, copySql: 'COPY t (id, body) FROM stdin;' };
const budget = () => new MarkBudget(1 << 20, 8192);

describe.each([
  ['COPY', COPY, copy],
  ['COPY in gzip', COPY, { ...copy, gzip: true }],
  ['INSERT', INSERT, { sql }],
])('%s', (_, data, options) => {
  test('gives any page from nearby, and the next without reading again', async () => {
    const { archive, table, read, size } = oneTable(data, options);
    const index = await RowIndex.open(archive, table, { budget: budget() });
    expect((await index.page(0, 3)).rows).toEqual(ROWS.slice(0, 3));
    await index.build();
    expect(index).toMatchObject({ rows: COUNT, complete: true, indexed: true, error: undefined });
    for (const start of [39_990, 7, 30_000, 20_001]) {
      read.bytes = 0;
      expect((await index.page(start, 20)).rows).toEqual(ROWS.slice(start, start + 20));
      expect(read.bytes).toBeLessThan(size / 4);
    }
    read.bytes = 0;
    expect((await index.page(20_020, 1)).numbers).toEqual([20_020]);
    expect(read.bytes).toBe(0);
  });

  test('goes on after a stop, within its budget', async () => {
    const { archive, table, size } = oneTable(data, options);
    const small = new MarkBudget(options.gzip ? 150_000 : 4000, 8192);
    const index = await RowIndex.open(archive, table, { budget: small });
    const stopper = new AbortController();
    const onProgress = ({ done }) => done > size / 2 && stopper.abort();
    await expect(index.build({ signal: stopper.signal, onProgress })).rejects.toMatchObject({
      code: 'cancelled',
    });
    expect(index.complete).toBe(false);
    await index.build();
    expect([index.rows, small.used <= small.limit]).toEqual([COUNT, true]);
    expect((await index.page(0, COUNT + 1)).rows).toEqual(ROWS);
  });
});

test('a second visit knows the count and, without compression, the positions', async () => {
  const saved = new Map();
  const store = {
    load: async (section) => saved.get(section),
    save: async (section, value) => void saved.set(section, JSON.parse(JSON.stringify(value))),
  };
  const first = oneTable(COPY, { ...copy, store });
  await (await RowIndex.open(first.archive, first.table, { budget: budget() })).build();
  const { archive, table, read, size } = oneTable(COPY, { ...copy, store });
  const index = await RowIndex.open(archive, table);
  expect([index.rows, index.complete]).toEqual([COUNT, true]);
  expect((await index.page(COUNT - 1, 5)).rows).toEqual(ROWS.slice(-1));
  expect(read.bytes).toBeLessThan(size / 10);

  saved.clear();
  const packed = oneTable(COPY, { ...copy, store, gzip: true });
  await (await RowIndex.open(packed.archive, packed.table, { budget: budget() })).build();
  expect([...saved.keys()]).toEqual(['row-counts-2']);
});

test('a damaged table gives its good rows and why they stop', async () => {
  const { archive, table } = oneTable(COPY.slice(0, COPY.indexOf('\n100\t') + 3), copy);
  const index = await RowIndex.open(archive, table);
  expect((await index.page(98, 10)).rows).toEqual(ROWS.slice(98, 100));
  await index.build();
  expect(index).toMatchObject({ rows: 100, complete: true, error: { code: 'truncated' } });
});

test('filtered rows keep their numbers, and come from memory', async () => {
  const { archive, table, read } = oneTable(COPY, copy);
  const where = ['id ~ 777', 'id >= 1000'];
  const filterFor = (columns) => createFilter(archive, table, columns, { where }, {});
  const index = await RowIndex.open(archive, table, { filterFor, budget: budget() });
  const wanted = ROWS.filter(([id]) => id.includes('777') && id.length > 3);
  expect((await index.page(5, 30)).rows).toEqual(wanted.slice(5, 35));
  await index.build();
  read.bytes = 0;
  expect(await index.page(0, 1000)).toMatchObject({
    rows: wanted,
    numbers: wanted.map(([id]) => Number(id)),
  });
  expect([index.rows, read.bytes]).toEqual([wanted.length, 0]);
});

test('finds the next and the previous cell', async () => {
  const { archive, table } = oneTable(COPY, copy);
  const index = await RowIndex.open(archive, table, { budget: budget() });
  await index.build();
  const text = ROWS[12_345][1].toUpperCase();
  const hit = { row: 12_345, column: 1 };
  expect(await index.find({ text, from: { row: 0, column: -1 } })).toEqual(hit);
  expect(await index.find({ text, from: { row: COUNT - 1, column: 0 }, backwards: true })).toEqual(hit);
  expect(await index.find({ text, from: hit })).toBeUndefined();
  expect(await index.find({ text, from: { row: 0, column: 0 }, matchCase: true })).toBeUndefined();
});

test('finds a sigma wherever it stands in a word', async () => {
  const { archive, table } = oneTable('ΟΔΟΣΗΜΑ\n\\.\n', { copySql: 'COPY t (v) FROM stdin;' });
  const index = await RowIndex.open(archive, table);
  expect(await index.find({ text: 'ΟΔΟΣ', from: { row: 0, column: -1 } })).toEqual({ row: 0, column: 0 });
  index.close();
});

test.each(['none', 'gzip', 'lz4', 'zstd', 'dir-gzip', 'inserts'])(
  'pages equal a plain read in pg18-%s',
  async (name) => {
    const dump = await openCorpus(`archives/pg18-${name}${name.startsWith('dir') ? '' : '.dump'}`);
    for (const wanted of ['many_rows', 'events', 'parent']) {
      const table = catalogOf(dump.archive).find({ table: wanted });
      const { rows } = await allRows(dump.archive, table, { withChildren: true });
      const index = await RowIndex.open(dump.archive, table, {
        withChildren: true,
        budget: new MarkBudget(1 << 26, 2048),
      });
      await index.build();
      expect(index.rows).toBe(rows.length);
      for (const start of [0.99, 0.5, 0.8, 0].map((share) => Math.floor(share * rows.length))) {
        expect((await index.page(start, 50)).rows).toEqual(rows.slice(start, start + 50));
      }
      index.close();
    }
    await dump.close();
  },
);
