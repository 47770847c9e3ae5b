import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { hasStrayByte } from '../../src/core/rows/copy-text.ts';
import { indentJson } from '../../src/engine/rows/indent-json.ts';
import { bytesOf } from '../../src/engine/rows/values.ts';
import type { RowSetSpec } from '../../src/protocol/rows.ts';
import { corpusPath, expectedRows } from '../support/corpus.ts';
import { openSession } from '../support/session.ts';

type Dump = Awaited<ReturnType<typeof openSession>>;
const KITCHEN = expectedRows('kitchen').schemas;
const PAGE = { start: 0, count: 64, firstColumn: 0, columns: 64 };

async function setOf(dump: Dump, name: string, more = {}): Promise<RowSetSpec> {
  const tables = await dump.call('rows.tables', null);
  return { kind: 'table', table: tables.find((table) => table.name === name)!.id, ...more };
}

describe('rows of a sound dump', () => {
  let dump: Dump;
  beforeAll(async () => void (dump = await openSession(corpusPath('archives/pg18-gzip-piped.dump'))));
  afterAll(() => dump.close());

  it('pages any rows and columns before counting, and says where they are stored', async () => {
    const set = await setOf(dump, 'public.many_rows');
    const page = await dump.call('rows.page', { set, start: 4990, count: 64, firstColumn: 1, columns: 1 });
    expect(page.rows).toEqual(KITCHEN.public.many_rows.rows.slice(4990).map((row) => [row[1]]));
    const [{ table, offsets, chunks }] = page.origins!;
    expect([table, offsets[0] < offsets[1], chunks![0] >= 1]).toEqual(['public.many_rows', true, true]);
    expect(await dump.call('rows.count', { set })).toEqual({ rows: 5000 });
  });

  it('marks keys, and tells of links, children and generated columns', async () => {
    const set = await setOf(dump, 'app.people');
    const [id, team] = await dump.call('rows.columns', { set });
    expect([id.primaryKey, id.kind, team.refersTo]).toEqual([true, 'number', 'app.teams']);
    const facts = async (name) => dump.call('rows.table', { entry: (await setOf(dump, name)).table });
    expect((await facts('app.teams'))!.referredBy).toContainEqual({
      columns: ['id'],
      otherName: 'app.people',
      otherColumns: ['team_id'],
      otherTable: set.table,
    });
    expect((await facts('public.computed'))!.generated).toEqual(['area', 'half']);
    expect(await facts('app.events')).toMatchObject({ childrenByDefault: true, partitioned: true });
    expect(await facts('public.parent')).toMatchObject({ childrenByDefault: false, descendants: 1 });
  });

  it('opens the table of an entry, with its children where the rows are theirs', async () => {
    const open = async (name, withChildren?) =>
      dump.call('rows.open', { entry: (await setOf(dump, name)).table, withChildren });
    const { set, columns } = (await open('app.people'))!;
    expect(columns).toEqual(await dump.call('rows.columns', { set }));
    const opened = [await open('app.events'), await open('public.parent'), await open('public.parent', true)];
    expect(opened.map((rows) => rows!.set.withChildren)).toEqual([true, false, true]);
  });

  it('cuts a long value in a page, and gives all of it in pieces and in a copy', async () => {
    const set = await setOf(dump, 'public.big_cell');
    const whole = KITCHEN.public.big_cell.rows[0][1];
    const { rows } = await dump.call('rows.page', { set, ...PAGE });
    expect(whole.startsWith((rows[0][1] as { start: string }).start)).toBe(true);
    expect(JSON.stringify(rows).length).toBeLessThan(1000);

    const pieces: string[] = [];
    for (let count = 1; pieces.length < count;) {
      const value = (await dump.call('rows.value', { set, row: 0, column: 1, piece: pieces.length }))!;
      count = value.pieces;
      pieces.push(value.content);
    }
    expect(pieces.length).toBeGreaterThan(10);
    expect(pieces.join('') === whole).toBe(true);
    const copied = await dump.output('rows.export', {
      set,
      format: 'json',
      range: { start: 0, end: 1, columns: [1] },
    });
    expect(JSON.parse(copied.toString())[0].body === whole).toBe(true);
  });

  it('shows JSON with every digit and key, and saves the bytes of a bytea', async () => {
    const set = await setOf(dump, 'public.shapes');
    const json = await dump.call('rows.value', { set, row: 0, column: 2, piece: 0 });
    expect(json!.content).toContain('{\n  "a": 1,\n  "a": 12345678901234567890,\n');
    expect(await dump.call('rows.value', { set, row: 0, column: 1, piece: 0 })).toMatchObject({
      form: 'hex',
      size: 6,
    });
    expect((await dump.output('rows.value', { set, row: 0, column: 1 })).toString('hex')).toBe(
      '00015c0a09ff',
    );
  });

  it('filters, keeps the numbers of the rows, and exports the same rows', async () => {
    const set = await setOf(dump, 'public.many_rows', {
      where: [{ column: 'id', operator: '>', value: '4997' }],
    });
    expect(await dump.call('rows.count', { set })).toEqual({ rows: 3 });
    expect((await dump.call('rows.page', { set, ...PAGE })).sourceRows).toEqual([4997, 4998, 4999]);
    const lines = (await dump.output('rows.export', { set, format: 'jsonl' })).toString().trim().split('\n');
    expect(lines.map((line) => JSON.parse(line).id)).toEqual([4998, 4999, 5000]);
    const column = { set, format: 'tsv', header: false, range: { start: 1, columns: [0] } } as const;
    expect((await dump.output('rows.export', column)).toString()).toBe('4999\n5000\n');
  });

  it('refuses a value that its column cannot hold', async () => {
    const set = await setOf(dump, 'public.many_rows', {
      where: [{ column: 'id', operator: '=', value: 'x' }],
    });
    await expect(dump.call('rows.count', { set })).rejects.toMatchObject({ code: 'usage' });
  });

  it('finds in both directions, round the ends', async () => {
    const set = await setOf(dump, 'app.people');
    const find = (text, row, column, backwards = false, matchCase = false) =>
      dump.call('rows.find', { set, text, matchCase, backwards, from: { row, column } });
    expect(await find('ada', 2, 0)).toEqual({ row: 0, column: 3 });
    expect(await find('ada', 0, 3)).toEqual({ row: 0, column: 3 });
    expect(await find('so so', 0, 0, true)).toEqual({ row: 1, column: 4 });
    expect(await find('ada', 0, 0, false, true)).toBeNull();
  });

  it('names a file for each table, and puts no row into two', async () => {
    const all = await dump.call('rows.files', { selection: {}, format: 'csv' });
    const names = all.map((file) => file.fileName);
    expect(new Set(names.map((name) => name.toLowerCase())).size).toBe(names.length);
    expect([names.includes('app.events_2023.csv'), names.includes('app.events.csv')]).toEqual([true, false]);

    const ids = [(await setOf(dump, 'app.events')).table];
    const [{ set }] = await dump.call('rows.files', { selection: { ids }, format: 'csv' });
    expect((await dump.output('rows.export', { set, format: 'csv' })).toString()).toBe(
      'at,kind\n2023-05-01,open\n2024-02-29,leap\n2024-12-31,close\n',
    );
  });
});

describe('bytes that are not text', () => {
  let dump: Dump;
  beforeAll(async () => void (dump = await openSession(corpusPath('archives/enc-sqlascii.dump'))));
  afterAll(() => dump.close());

  it.each(['insert', 'copy', 'csv'] as const)(
    'are the same in a selection as in the table, as %s',
    async (format) => {
      const table = await setOf(dump, 'public.mixed');
      const whole = (await dump.output('rows.export', { set: table, format })).toString();
      expect(whole).toContain('caf\\xE9');
      for (const set of [table, { kind: 'sorted', of: table, column: 0, descending: false } as RowSetSpec]) {
        await dump.call('rows.count', { set });
        const selection = await dump.output('rows.export', {
          set,
          format,
          range: { start: 0, columns: [0, 1] },
        });
        expect(selection.toString()).toBe(whole);
      }
    },
  );

  it('are noticed only in a selection that has them', async () => {
    const set = await setOf(dump, 'public.mixed');
    const noticed = async (start: number) => {
      const params = { set, format: 'insert', range: { start, end: start + 1, columns: [1] } } as const;
      const codes: string[] = [];
      const order = { output: { name: 'rows.export', params }, limit: 1000 } as const;
      await dump.peer.call('output.toText', order, { onNotice: ({ code }) => codes.push(code) });
      return codes;
    };
    expect([await noticed(0), await noticed(1)]).toEqual([[], ['undecoded']]);
    expect(['\\\\xE9', '\\\\\\xE9'].map(hasStrayByte)).toEqual([false, true]);
  });
});

describe('rows of a damaged dump', () => {
  async function damaged(file: string) {
    const dump = await openSession(corpusPath('damaged', file));
    const set = await setOf(dump, 'public.orders');
    return { dump, set, ...(await dump.call('rows.count', { set })) };
  }

  it('shows a partial table up to where it stops, and exports that only to salvage', async () => {
    const { dump, set, rows, damage } = await damaged('cut-in-data-none.dump');
    expect([rows > 0, damage!.code]).toEqual([true, 'truncated']);
    expect((await dump.call('rows.page', { set, ...PAGE, start: rows - 2 })).rows).toHaveLength(2);
    for (const range of [undefined, { start: 0, columns: [0] }]) {
      const request = { set, format: 'jsonl', range } as const;
      await expect(dump.output('rows.export', request)).rejects.toMatchObject({ code: 'truncated' });
      expect((await dump.output('rows.export', request, true)).toString().split('\n')).toHaveLength(rows + 1);
    }
    const before = { set, format: 'csv', range: { start: 0, end: 2, columns: [0] } } as const;
    expect((await dump.output('rows.export', before)).toString()).toBe('id\n1\n2\n');
    await dump.close();
  });

  it('writes no selection to a file unasked once a checksum has failed', async () => {
    const { dump, set, damage } = await damaged('flip-gzip.dump');
    expect(damage!.code).toBe('checksum');
    const request = { set, format: 'csv', range: { start: 0, end: 2, columns: [0] } } as const;
    await expect(dump.output('rows.export', request)).rejects.toMatchObject({ code: 'checksum' });
    expect((await dump.output('rows.export', request, true)).toString()).toBe('id\n1\n2\n');
    await dump.close();
  });
});

describe('values', () => {
  it('lays out JSON as JSON.stringify does, for values that it can hold', () => {
    fc.assert(
      fc.property(fc.jsonValue({ maxDepth: 5 }), (value) => {
        expect(indentJson(JSON.stringify(value, null, '\t'))).toBe(JSON.stringify(value, null, 2));
      }),
      { seed: 1, numRuns: 200 },
    );
    expect(indentJson('[1.10,1E+400,"\\u00e9"]')).toBe('[\n  1.10,\n  1E+400,\n  "\\u00e9"\n]');
  });

  it('reads both spellings of a bytea, and nothing that is neither', () => {
    const column = { name: 'raw', type: 'bytea', kind: 'bytes' } as const;
    expect(bytesOf('a\\\\\\000\\377', column)!.toString('hex')).toBe('615c00ff');
    expect(bytesOf('\\x61zz', column)).toBeUndefined();
  });
});
