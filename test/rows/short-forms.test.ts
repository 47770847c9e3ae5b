import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { shortForm } from '../../src/core/features/filter/short-form.ts';
import { cli } from '../support/cli.ts';
import { corpusPath } from '../support/corpus.ts';
import { openSession } from '../support/session.ts';

const TYPED = corpusPath('reported/other/typed.dump');

describe('text without quotes', () => {
  const types = {
    id: ['integer', 'number'],
    name: ['text', 'text'],
    city: ['text', 'text'],
    'Sold On': ['date', 'date'],
    day: ['date', 'date'],
    kept: ['interval', 'text'],
    ip: ['inet', 'text'],
    active: ['boolean', 'boolean'],
  };
  const read = (text: string) =>
    shortForm(text, 'people', (column) => {
      const [name, category] = types[column] ?? [];
      return name && { type: { name, category, modifiers: [], dimensions: 0 } };
    });

  test.each([
    ['day >= 2024-01-01', '2024-01-01'],
    ['Sold On<2024-01-01', '2024-01-01'],
    ['city ~ rich', 'rich'],
    ['city == New York', 'New York'],
    ["name = O'Brien", "O'Brien"],
    ["name = 'Smith and Sons'", 'Smith and Sons'],
    ['name = Land of Oregon', 'Land of Oregon'],
    ['name = a@example.com', 'a@example.com'],
    ['name ~ ?a=1&b=2', '?a=1&b=2'],
    ['name = active', 'active'],
    ['name = Acme (UK)', 'Acme (UK)'],
    ['name = people.com', 'people.com'],
    ['name = ', ''],
    ['id<-1', '-1'],
    ['kept > 1 mon -1 day', '1 mon -1 day'],
    ['ip = fe80::1', 'fe80::1'],
  ])('is a value in %s', (text, value) => expect(read(text)?.value).toBe(value));

  test.each([
    "name != 'Acme' and id = 2",
    'name != Acme AND id = 2',
    'name = a or"active"',
    'name = bob, id = 2',
    'name = bob && active',
    'name ~ a and active',
    "name = 'a' 'b'",
    "name = 'open",
    'name = city',
    'name = lower(city)',
    'name = lower (city)',
    'name = people.city',
    'name = city[id]',
    'name = bob is true',
    'name = bob -- or ann',
    'name = bob order by id',
    'name = bob;',
    "name ~* 'a'",
    'id = 1 + 1',
    'id = 1::int',
    'day > 2024-01-01 + 1',
    'day > current_date',
    'kept > day - day',
  ])('is SQL in %s', (text) => expect(read(text)).toBeUndefined());
});

describe('in the engine', () => {
  let session: Awaited<ReturnType<typeof openSession>>;
  let of;
  beforeAll(async () => {
    session = await openSession(TYPED);
    of = { kind: 'table', table: (await session.call('rows.tables', null))[0]!.id };
  });
  afterAll(() => session.close());

  async function shown(set, from = session) {
    const { notices = [] } = await from.call('rows.count', { set });
    const { rows } = await from.call('rows.page', { set, start: 0, count: 9, firstColumn: 0, columns: 1 });
    return { ids: rows.join(' '), notices: notices.map(({ message }) => message).join('\n') };
  }

  test.each([
    ['kept', '>', '9 days', '1 3'],
    ['opens', '>', '7:00', '1 3'],
    ['opens', '=', '09:00', '1'],
    ['ip', '>', '10.0.0.9', '1'],
    ['doc', '=', '{"a":10}', '1'],
    ['price', '>', '9', '1 3'],
  ])('%s %s %s chooses by value', async (column, operator, value, ids) => {
    for (const condition of [{ column, operator, value }, `${column} ${operator} '${value}'`])
      expect(await shown({ ...of, where: [condition] })).toEqual({ ids, notices: '' });
  });

  test.each([
    [{ column: 'day', operator: '=', value: '2024-02-30' }, 'choose "contains"'],
    ['day = 2024-02-30', 'use ~'],
    ['name = bob and id = 2', 'single quotes'],
  ])('the error of %j says %s', (condition, hint) =>
    expect(shown({ ...of, where: [condition] })).rejects.toMatchObject({
      details: { hint: expect.stringContaining(hint) },
    }),
  );

  test('a lone ~ means "contains", and says so where a pattern may be meant', async () => {
    expect(await shown({ ...of, where: ['name ~ ob'] })).toEqual({ ids: '1 2', notices: '' });
    expect(await shown({ ...of, where: ["name ~ '^A'"] })).toEqual({
      ids: '',
      notices: expect.stringContaining('in parentheses'),
    });
    expect(await shown({ ...of, where: ["(name ~ '^A')"] })).toEqual({ ids: '3', notices: '' });
  });

  test('a filter keeps its zone when its rows are sorted or exported', async () => {
    const set = { ...of, where: ["day::timestamptz < '2024-02-28 00:00+00'"], timeZone: 'Asia/Tokyo' };
    expect((await shown(set)).ids).toBe('2 3');
    expect((await shown({ kind: 'sorted', of: set, column: 0, descending: true })).ids).toBe('3 2');
    expect((await session.output('rows.export', { set, format: 'jsonl' })).toString()).toContain('"id":2');
    expect(await shown({ ...set, timeZone: undefined })).toEqual({
      ids: '3',
      notices: expect.stringContaining('Times are in UTC'),
    });
  });

  test.each([
    ['ip', 3, '2 3 1'],
    ['price', 5, '2 3 1'],
    ['n', 8, '1 2 3'],
  ])("%s is sorted by value, in the table and in a query's result", async (_, column, ids) => {
    for (const set of [of, { kind: 'query', sql: 'SELECT * FROM typed' }])
      expect(await shown({ kind: 'sorted', of: set, column, descending: false })).toEqual({
        ids,
        notices: '',
      });
  });

  test('a type without an order is sorted as text, and the grid says so', async () => {
    const set = { kind: 'query', sql: 'SELECT id, doc::json FROM typed' };
    expect(await shown({ kind: 'sorted', of: set, column: 1, descending: true })).toEqual({
      ids: '3 2 1',
      notices: 'doc is ordered as text. PostgreSQL has no order for its type.',
    });
  });

  test('a data-only dump says that it compares text', async () => {
    const untyped = await openSession(corpusPath('archives/pg18-data-only.dump'));
    onTestFinished(() => untyped.close());
    const { id } = (await untyped.call('rows.tables', null)).find(({ name }) => name === 'app.people')!;
    const table = { kind: 'table', table: id } as const;
    for (const set of [
      { ...table, where: ['id > 2'] },
      { ...table, where: ["id in ('1', '2')"] },
      { kind: 'sorted', of: table, column: 0, descending: false },
    ])
      expect((await shown(set, untyped)).notices).toMatch(/compared? as text/);
    const { notices } = await untyped.call('query.profile', { set: table, column: 0 });
    expect(notices).toMatchObject([{ code: 'untyped' }]);
  });
});

describe('on the command line', () => {
  const run = (command: string, where: string, ...more: string[]) =>
    cli(command, TYPED, '-t', 'typed', '--where', where, ...more);

  test('export and subset take a whole condition', async () => {
    expect((await run('export', "name = 'bob' and id = 2", '--columns', 'id')).stdout).toBe('id\n2\n');
    const { stdout } = await run('subset', "kept > '9 days' and not name = 'bob'", '-a');
    expect(stdout.match(/^ {2}\(\d/gm)).toEqual(['  (3']);
  });

  test.each(['day = 2024-02-30', 'true) or (true', 'id = 1; select 1'])('%s is an error', async (where) =>
    expect(await run('export', where)).toMatchObject({ status: 2, stdout: '' }),
  );
});
