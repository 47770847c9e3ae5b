import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { corpusPath } from '../support/corpus.ts';
import { openSession } from '../support/session.ts';

const sample = (name) => corpusPath('../../media/sample', name);
const folder = mkdtempSync(join(tmpdir(), 'dumpscope-compare-'));
const path = join(folder, 'next.dump');
let session, request, report;
const lines = [];

beforeAll(async () => {
  copyFileSync(sample('bookshop-next-day.dump'), path);
  session = await openSession(sample('bookshop.dump'));
  await session.peer.call('compare.open', { path, fileName: 'next.dump', modified: { own: 1, other: 2 } });
  const { id, ownIs } = await session.call('compare.pairing', null);
  request = { pairing: id, ownIs };
  report = await session.call('compare.data', request, { onPart: (part) => lines.push(...part) });
}, 60_000);
afterAll(async () => {
  await session.close();
  rmSync(folder, { recursive: true });
});

const books = () => ({
  kind: 'changes',
  run: report.run,
  index: lines.find(({ name }) => name === 'books').index,
});

test('the earlier dump is the old one', () => expect(request.ownIs).toBe('old'));

test('a page marks the changed cells of a row whose other half it lacks', async () => {
  const price = (await session.call('rows.columns', { set: books() })).findIndex(
    ({ name }) => name === 'price',
  );
  expect(price).toBe(2);
  const page = await session.call('rows.page', {
    set: books(),
    start: 1,
    count: 2,
    firstColumn: 0,
    columns: 2,
  });
  expect(page.rows).toEqual([
    ['new', '2'],
    ['old', '7'],
  ]);
  expect(page.changes).toEqual(['new', 'old'].map((kind) => ({ kind, columns: [price] })));
});

test('changed rows can be searched and exported', async () => {
  const find = (backwards, row) =>
    session.call('rows.find', {
      set: books(),
      text: 'NEW',
      matchCase: false,
      backwards,
      from: { row, column: 0 },
    });
  expect([await find(false, 1), await find(true, 1)]).toEqual([
    { row: 3, column: 0 },
    { row: 7, column: 0 },
  ]);
  expect(String(await session.output('rows.export', { set: books(), format: 'csv' }))).toMatch(
    /^change,id,.*\nold,2,/,
  );
});

test('the script is never written over the other dump', async () => {
  const output = { name: 'compare.sql', params: { run: report.run } };
  await expect(session.peer.call('output.toFile', { output, path, protect: [] })).rejects.toThrow(
    'is the dump',
  );
});

test('the rows of an earlier run are refused', async () => {
  await session.call('compare.data', { ...request, ownIs: 'new' });
  await expect(session.output('compare.sql', { run: report.run })).rejects.toThrow('out of date');
});
