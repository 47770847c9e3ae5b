import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, it, onTestFinished } from 'vitest';
import { catalogOf } from '../../src/core/catalog/catalog.ts';
import { orderingOf } from '../../src/core/features/query/ordering.ts';
import { profileColumn } from '../../src/core/features/query/profile.ts';
import { Relation } from '../../src/core/features/query/relation.ts';
import { corpusPath } from '../support/corpus.ts';
import { openQueries } from './support.ts';

const folder = mkdtempSync(join(tmpdir(), 'dumpscope-relation-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** A table of one column. */
async function relationOf(type: string, values: string[], before = '') {
  const path = join(folder, 't.sql');
  const sql = `${before}\nCREATE TABLE public.t (v ${type});\nCOPY public.t (v) FROM stdin;\n${values.join('\n')}\n\\.\n`;
  writeFileSync(
    path,
    `--\n-- PostgreSQL database dump\n--\n\n${sql}\n--\n-- PostgreSQL database dump complete\n--\n\n`,
  );
  const { archive, session, close } = await openQueries(path);
  onTestFinished(async () => void (await close()));
  const table = catalogOf((await archive.load(), archive)).find({ table: 't' });
  const relation = Relation.of(await session.tables.get({ table, withChildren: false }, {}));
  const ordering = await orderingOf(relation, 0, { archive, table }, {});
  return {
    sorted: (descending: boolean) => relation.sorted(ordering, descending, {}),
    profile: () => profileColumn(relation, 0, ordering, {}),
  };
}

describe('sorting', () => {
  const huge = '9'.repeat(50);
  it.each([
    ['integer', ['-10', '-2', '3', '20']],
    ['numeric', ['1', '1.25', '10.5']],
    [
      'numeric',
      [
        '-Infinity',
        `-${huge}.5`,
        `-${huge}`,
        '-10',
        '-1.55',
        '-1.5',
        '-1',
        '-0.5',
        '0',
        '0.5',
        '1',
        '1.5',
        '1.55',
        '100',
        huge,
        `${huge}.1`,
        'Infinity',
        'NaN',
      ],
    ],
    ['double precision', ['-Infinity', '-1e+20', '2', 'Infinity', 'NaN']],
    [
      'date',
      [
        '-infinity',
        '0100-01-01 BC',
        '0044-03-15 BC',
        '2024-01-01',
        '12345-06-07',
        '5874897-12-31',
        'infinity',
      ],
    ],
    [
      'timestamp with time zone',
      ['0001-01-01 00:00:00+00 BC', '2024-01-01 12:00:00+05', '2024-01-01 08:00:00+00'],
    ],
    ['interval', ['-1 days', '02:00:00', '1 day', '1 mon']],
    ['public.e', ['z', 'a']],
    ['integer[]', ['{}', '{2}', '{10}']],
    ['text', ['', 'B', 'a', 'a\\tb', 'a b', 'é']],
  ])('orders %s by value, and keeps its spelling', async (type, values) => {
    const ordered = [...values, '\\N'];
    const [shuffled] = fc.sample(fc.shuffledSubarray(ordered, { minLength: ordered.length }), {
      seed: 7,
      numRuns: 1,
    });
    const relation = await relationOf(type, shuffled!, "CREATE TYPE public.e AS ENUM ('z', 'a');");
    for (const descending of [false, true]) {
      const { rows, sourceRows } = await (await relation.sorted(descending)).page(0, 100, {});
      const expected = descending ? ordered.toReversed() : ordered;
      expect(sourceRows!.map((row) => shuffled![row])).toEqual(expected);
      expect(rows.flat()).toEqual(
        expected.map((field) => (field === '\\N' ? null : field.replace('\\t', '\t'))),
      );
    }
  });

  it('leaves equal rows in their order', async () => {
    const sorted = await (await relationOf('integer', ['1', '2', '1', '2'])).sorted(true);
    expect((await sorted.page(0, 4, {})).sourceRows).toEqual([1, 3, 0, 2]);
  });
});

describe('finding', () => {
  it('goes cell by cell, both ways', async () => {
    const dump = await openQueries(corpusPath('archives/nothing.dump'));
    onTestFinished(async () => void (await dump.close()));
    const { result } = await dump.ask("VALUES ('x', 'It''s'), ('it''s', NULL), ('a', 'it''s')");
    const find = (row, column, options = {}) =>
      result.find(
        { text: "it's", matchCase: false, backwards: false, from: { row, column }, ...options },
        {},
      );
    expect(await find(0, -1)).toEqual({ row: 0, column: 1 });
    expect(await find(0, -1, { matchCase: true })).toEqual({ row: 1, column: 0 });
    expect(await find(1, 0)).toEqual({ row: 2, column: 1 });
    expect(await find(2, 1)).toBeUndefined();
    expect(await find(2, 1, { backwards: true })).toEqual({ row: 1, column: 0 });
  });
});

describe('a profile', () => {
  const profile = async (type, values) => (await relationOf(type, values)).profile();

  it('counts exactly, and gives whole numbers whole buckets', async () => {
    expect(await profile('integer', ['10', '7', '\\N', '7', '8', '7', '8'])).toEqual({
      rows: 7,
      nulls: 1,
      distinct: 3,
      minimum: '7',
      maximum: '10',
      frequent: [
        { value: '7', rows: 3 },
        { value: '8', rows: 2 },
      ],
      histogram: {
        of: 'values',
        buckets: [
          { range: ['7', '7'], rows: 3 },
          { range: ['8', '8'], rows: 2 },
          { rows: 0 },
          { range: ['10', '10'], rows: 1 },
        ],
      },
    });
  });

  it.each([
    ['double precision', ['-1.7e+308', '1.7e+308', '0.5', 'NaN'], 'values', 3],
    ['numeric(5,2)', ['1.50', '1.50'], 'values', 2],
    ['date', ['2024-01-01', '2024-12-31', 'infinity'], 'values', 2],
    ['timestamp with time zone', ['2024-01-01 00:00:00+00', '2025-01-01 00:00:00.5+00'], 'values', 2],
    ['interval', ['1 day', '1 mon'], 'values', 2],
    ['text', ['', 'abc'], 'lengths', 2],
    ['jsonb', ['{}', '[1]'], 'lengths', 2],
    ['bytea', ['\\\\x00'], 'lengths', 1],
    ['boolean', ['t', 'f'], 'lengths', 2],
    ['integer[]', ['{1,2}'], 'lengths', 1],
    ['integer', ['\\N'], 'values', 0],
  ])('has a histogram for %s', async (type, values, of, rows) => {
    const { histogram } = await profile(type, values);
    expect([histogram.of, histogram.buckets.reduce((sum, bucket) => sum + bucket.rows, 0)]).toEqual([
      of,
      rows,
    ]);
    expect(histogram.buckets.length).toBeLessThanOrEqual(24);
  });

  it('finds the extremes of a column that stays text', async () => {
    expect(await profile('numeric', ['9', '10', '-3', '9'.repeat(40)])).toMatchObject({
      minimum: '-3',
      maximum: '9'.repeat(40),
    });
  });
});
