import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { sortedBy } from '../../src/webview/components/list-table.tsx';
import { highlight } from '../../src/webview/definition/highlight.ts';
import { fit, opening, reveal, zoom } from '../../src/webview/diagram/viewport.ts';
import { tableRows } from '../../src/webview/overview/table-rows.ts';
import { blockAt, piecesOf, placeBlocks, segmentsOf } from '../../src/webview/statistics/map-layout.ts';

// Menus need a webview to load in.
vi.mock('../../src/webview/app/menus.ts', () => ({}));

describe('highlighting', () => {
  const styled = (sql, style) => highlight(sql).flatMap((span) => (span.style === style ? span.text : []));

  test('leaves names alone, even those that are keywords somewhere', () => {
    const sql = `CREATE TABLE public.t (\n    name text DEFAULT 'a',\n    date date,\n    "select" numeric(8)\n); -- c`;
    expect(styled(sql, 'sql-keyword')).toEqual(['CREATE', 'TABLE', 'DEFAULT']);
    expect(styled(sql, 'sql-type')).toEqual(['text', 'date', 'numeric']);
    expect(styled(sql, 'sql-string')).toEqual(["'a'"]);
    expect(styled(sql, 'sql-comment')).toEqual(['-- c']);
  });

  test('takes a type of several words as one', () => {
    expect(styled('x timestamp(3) with time zone', 'sql-type')).toEqual([
      'timestamp',
      'with',
      'time',
      'zone',
    ]);
  });

  test('goes into the body of a function', () => {
    expect(styled('AS $$ begin return 1; end $$', 'sql-keyword')).toEqual(['AS', 'begin', 'return', 'end']);
  });

  test('never changes the text', () => {
    const sql = fc
      .array(fc.constantFrom(...`' " $$ -- /* */ ( ) . 🐘 SELECT e \\`.split(' '), '\n', '\r', ' '))
      .map((parts) => parts.join(''));
    const keeps = (text) =>
      highlight(text)
        .map((span) => span.text)
        .join('') === text;
    fc.assert(fc.property(sql, keeps), { seed: 1 });
  });
});

describe('the map of the file', () => {
  const failure = { message: 'cut' };

  test('draws 20,000 blocks with few shapes, and still finds the damaged one', () => {
    const blocks = Array.from({ length: 20_000 }, (_, at) => ({
      offset: at * 50,
      storedBytes: 50,
      failure: at === 7777 ? failure : undefined,
    }));
    const { spans } = placeBlocks(blocks, 1_000_000);
    const segments = segmentsOf(blocks, spans, 1 / 1600);
    expect(segments.length).toBeLessThanOrEqual(1600);
    expect(segments.reduce((sum, { first, last }) => sum + last - first + 1, 0)).toBe(20_000);
    expect(
      segments.filter(({ damaged }) => damaged).map((segment) => blockAt(segment, blocks, spans, 0)),
    ).toEqual([7777]);
    expect(blockAt(segments[0], blocks, spans, 175 / 1_000_000)).toBe(3);
  });

  test('keeps small blocks apart from a giant', () => {
    const blocks = [10, 10, 1e13, 10].map((storedBytes) => ({ storedBytes }));
    const segments = segmentsOf(blocks, placeBlocks(blocks, undefined).spans, 1 / 800);
    expect(segments.map(({ first, last }) => [first, last])).toEqual([
      [0, 1],
      [2, 2],
      [3, 3],
    ]);
  });

  test('gives a damaged block of unknown length the room up to the next', () => {
    const blocks = [
      { offset: 10, storedBytes: 10 },
      { storedBytes: 0, failure },
      { offset: 90, storedBytes: 10 },
    ];
    expect(placeBlocks(blocks, 100).spans[1]).toEqual({ start: 0.2, end: 0.9 });
  });

  test('wraps a span over lines', () => {
    expect(piecesOf({ start: 0.125, end: 0.625 }, 4)).toEqual([
      { line: 0, left: 0.5, width: 0.5 },
      { line: 1, left: 0, width: 1 },
      { line: 2, left: 0, width: 0.5 },
    ]);
    expect(piecesOf({ start: 1, end: 1 }, 4)).toEqual([{ line: 3, left: 1, width: 0 }]);
  });
});

test('the diagram fits, zooms about the pointer and moves no further than it must', () => {
  const screen = { width: 500, height: 500 };
  const view = fit({ width: 1000, height: 200 }, screen);
  expect(view).toEqual({ x: 0, y: 200, scale: 0.5 });
  expect(zoom(view, 2, 250, 250)).toEqual({ x: -250, y: 150, scale: 1 });
  expect(reveal(view, { x: 100, y: 0, width: 100, height: 100 }, screen)).toEqual(view);
  expect(reveal(view, { x: 1000, y: 0, width: 100, height: 100 }, screen)).toEqual({ ...view, x: -74 });
});

test('a diagram too large to read whole opens on its first box', () => {
  const box = { x: 0, y: 3950, width: 100, height: 100 };
  const view = opening({ width: 400, height: 8000 }, box, { width: 500, height: 500 });
  expect(view).toEqual({ x: 100, y: 250 - 4000 * 0.75, scale: 0.75 });
});

test('lists sort names as people count, and put what is unknown last', () => {
  expect(sortedBy(['t10', 't9', 'T1'], (name) => name, false)).toEqual(['T1', 't9', 't10']);
  expect(sortedBy([1, undefined, 3], (size) => size, true)).toEqual([3, 1, undefined]);
});

test('a table whose data is missing has no size', () => {
  const table = { id: 1, schema: 'public', name: 'products', data: [2] };
  const sizeWith = (failure) =>
    tableRows([table], new Map([[2, { entry: 2, storedBytes: 0, rows: 0, failure }]]), [])[0].storedBytes;
  expect(sizeWith(undefined)).toBe(0);
  expect(sizeWith({ code: 'truncated', message: 'The file ends before this data.' })).toBeUndefined();
});
