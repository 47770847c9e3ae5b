import { afterAll, beforeAll, expect, it } from 'vitest';
import { corpusPath } from '../support/corpus.ts';
import { openSession } from '../support/session.ts';
import { readParquet } from './support.ts';

let dump: Awaited<ReturnType<typeof openSession>>;
let table;
beforeAll(async () => {
  dump = await openSession(corpusPath('archives/pg18-gzip.dump'));
  table = {
    kind: 'table',
    table: (await dump.call('query.tables', null)).find(({ written }) => written === 'many_rows')!.id,
  };
});
afterAll(() => dump.close());

async function firstRows(set, count: number) {
  await dump.call('rows.count', { set });
  return dump.call('rows.page', { set, start: 0, count, firstColumn: 0, columns: 1 });
}

it('gives a result as a row set, even after a later one has taken its place', async () => {
  const set = { kind: 'query', sql: 'SELECT id FROM many_rows ORDER BY id DESC' } as const;
  expect(await dump.call('query.run', set)).toEqual({
    engine: 'postgres',
    columns: [{ name: 'id', type: 'integer', kind: 'number' }],
    notices: [],
  });
  expect(await dump.call('query.run', { sql: 'SELECT nope FROM texts' })).toMatchObject({
    span: { start: 7, end: 11 },
  });
  await dump.call('query.run', { sql: 'SELECT 1' });
  expect((await firstRows(set, 2)).rows).toEqual([['5000'], ['4999']]);
});

it("offers DuckDB's own words, and none of ours", async () => {
  const { keywords, functions } = await dump.call('query.vocabulary', { engine: 'duckdb' });
  expect(keywords).toEqual(expect.arrayContaining(['SELECT', 'QUALIFY']));
  expect(functions).toEqual(expect.arrayContaining(['date_trunc', 'sum', 'row_number']));
  expect(functions.join()).not.toContain('dumpscope');
});

it("offers PostgreSQL's words, without the functions behind its types", async () => {
  const { keywords, functions } = await dump.call('query.vocabulary', { engine: 'postgres' });
  expect(keywords).toEqual(expect.arrayContaining(['SELECT', 'LATERAL']));
  expect(functions).toEqual(expect.arrayContaining(['date_trunc', 'sum', 'row_number', 'to_char', 'power']));
  expect(functions.filter((name) => /^(int4in|texteq|int8_avg|btint4cmp)$/.test(name))).toEqual([]);
});

it('gives the result of the engine and the zone that are chosen', async () => {
  const query = { sql: "SELECT to_char(timestamptz '2024-01-01 00:00Z', 'HH24')", timeZone: 'Asia/Tokyo' };
  expect(await dump.call('query.run', query)).toMatchObject({ engine: 'postgres', notices: [] });
  expect((await firstRows({ kind: 'query', ...query }, 1)).rows).toEqual([['09']]);
  expect(await dump.call('query.run', { ...query, engine: 'duckdb' })).toHaveProperty('fault');
});

it('runs a query afresh for each run, and only then', async () => {
  const value = async (run) => (await firstRows({ kind: 'query', sql: 'SELECT uuid()', run }, 1)).rows;
  const first = await value(1);
  expect(await value(1)).toEqual(first);
  expect(await value(2)).not.toEqual(first);
});

it('sorts the rows that pass a filter, and keeps their numbers', async () => {
  const of = { ...table, where: [{ column: 'body', operator: 'is null' }] };
  const set = { kind: 'sorted', of, column: 0, descending: true } as const;
  expect(await firstRows(set, 2)).toEqual({ rows: [['4947'], ['4850']], sourceRows: [4946, 4849] });
  expect(await dump.call('query.profile', { set, column: 0 })).toMatchObject({ rows: 51, minimum: '97' });
  const sql = (await dump.output('rows.export', { set, format: 'insert' })).toString().split('\n');
  expect(sql[1]).toMatch(/^INSERT INTO public.many_rows \(id, code, body\) VALUES \(4947, '..', NULL\);$/);
});

it('writes a selection as Parquet, sorted or not', async () => {
  const range = { start: 1, end: 3, columns: [0] };
  const read = async (set) =>
    readParquet(await dump.output('rows.export', { set, format: 'parquet', range }));
  expect(await read(table)).toEqual([{ id: 2 }, { id: 3 }]);
  expect(await read({ kind: 'sorted', of: table, column: 0, descending: true })).toEqual([
    { id: 4999 },
    { id: 4998 },
  ]);
});

it('sorts the readable rows of a damaged table, and says that they are not all', async () => {
  const cut = await openSession(corpusPath('damaged/cut-in-data-gzip.dump'));
  const { id } = (await cut.call('query.tables', null)).find(({ written }) => written === 'orders')!;
  const set = { kind: 'sorted', of: { kind: 'table', table: id }, column: 0, descending: true } as const;
  const { rows } = await cut.call('rows.count', { set: set.of });
  expect(await cut.call('rows.count', { set })).toMatchObject({ rows, damage: { code: 'truncated' } });
  const page = await cut.call('rows.page', { set, start: 0, count: 1, firstColumn: 0, columns: 1 });
  expect(page).toEqual({ rows: [[String(rows)]], sourceRows: [rows - 1] });
  expect(JSON.stringify(await cut.call('query.profile', { set, column: 0 }))).toContain('only for the rows');
  for (const format of ['csv', 'parquet'] as const)
    await expect(cut.output('rows.export', { set, format })).rejects.toMatchObject({ code: 'truncated' });
  await expect(cut.call('query.run', { sql: 'SELECT count(*) FROM orders' })).rejects.toMatchObject({
    code: 'truncated',
  });
  await cut.close();
});
