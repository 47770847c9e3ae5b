import { describe, expect, it } from 'vitest';
import type { Page, PageRequest } from '../../src/protocol/rows.ts';
import { layOut, leftToReveal, placeAt } from '../../src/webview/grid/layout.ts';
import { PageCache } from '../../src/webview/grid/page-cache.ts';
import { keepShown, moveSelection, selectCell, selectedRange } from '../../src/webview/grid/selection.ts';
import { blockRuns, lineRuns } from '../../src/webview/grid/cell-text.tsx';

describe('selection', () => {
  const bounds = { rows: 1e9, columns: [0, 2, 3] };
  const first = selectCell({ row: 0, column: 0 });

  it('steps over hidden columns and stops at the edges', () => {
    expect(moveSelection(first, { columns: 1, rows: -1 }, false, bounds).active).toEqual({
      row: 0,
      column: 2,
    });
    expect(moveSelection(first, { rows: Infinity, columns: Infinity }, false, bounds)).toEqual(
      selectCell({ row: 999_999_999, column: 3 }),
    );
  });

  it('extends in any direction, and leaves hidden columns out of the range', () => {
    const selection = moveSelection(
      selectCell({ row: 5, column: 3 }),
      { rows: -2, columns: -2 },
      true,
      bounds,
    );
    expect(selection.active).toEqual({ row: 5, column: 3 });
    expect(selectedRange(selection, bounds.columns)).toEqual({ start: 3, end: 6, columns: [0, 2, 3] });
  });

  it('leaves the end of a whole column open, for rows not counted yet', () => {
    expect(selectedRange({ ...first, allRows: true }, bounds.columns)).toEqual({ start: 0, columns: [0] });
  });

  it('moves off a column that gets hidden', () => {
    expect(keepShown(selectCell({ row: 1, column: 1 }), [0, 2]).active.column).toBe(2);
    expect(keepShown(selectCell({ row: 1, column: 3 }), [0, 2]).active.column).toBe(2);
  });
});

describe('layout', () => {
  const layout = layOut([100, 50, 200, 80], new Set([1]));

  it('finds the column at a position', () => {
    expect([-5, 0, 99, 100, 299, 300, 9999].map((x) => layout.shown[placeAt(layout, x)])).toEqual([
      0, 0, 0, 2, 2, 3, 3,
    ]);
  });

  it('scrolls no more than it must, and shows the start of a column that is too wide', () => {
    expect(leftToReveal(layout, 2, 50, 260)).toBe(50);
    expect(leftToReveal(layout, 3, 0, 260)).toBe(120);
    expect(leftToReveal(layout, 2, 0, 150)).toBe(100);
  });
});

describe('visible text', () => {
  const drawn = (runs: { text: string; sign?: boolean }[]) =>
    runs.map(({ text, sign }) => (sign ? `[${text}]` : text)).join('');

  it.each([
    ['a\r\nb\tc', 'a[CR][↵]b[→]c'],
    ['  a  b ', '[··]a  b[·]'],
    ['pay\u202egpj.exe\u2028\x1b\x85', 'pay[U+202E]gpj.exe[U+2028][U+001B][U+0085]'],
    ['👩\u200d💻 \\N', '👩\u200d💻 \\N'],
  ])('shows %j on one line', (text, expected) => expect(drawn(lineRuns(text))).toBe(expected));

  it('keeps the lines and tabs of a block', () => {
    expect(drawn(blockRuns(' a\r\n\tb\u200b'))).toBe(' a[CR]\n\tb[U+200B]');
  });
});

describe('page cache', () => {
  const settled = () => new Promise((resolve) => setTimeout(resolve));

  function table(rows: number) {
    const state = { rows, failing: false, calls: [] as { request: PageRequest; signal: AbortSignal }[] };
    const cache = new PageCache(async (request, signal): Promise<Page> => {
      state.calls.push({ request, signal });
      if (state.failing) throw new Error('No.');
      const length = Math.max(0, Math.min(request.count, state.rows - request.start));
      const row = (at: number) =>
        Array.from({ length: request.columns }, (_, column) => `${at}:${request.firstColumn + column}`);
      return { rows: Array.from({ length }, (_, at) => row(request.start + at)) };
    });
    return { cache, state };
  }

  it('fetches only the blocks of rows and columns in view, once', async () => {
    const { cache, state } = table(1e9);
    cache.want(640_000_010, 640_000_040, [1590, 1599], 1e9);
    expect(cache.cell(640_000_010, 1599)).toBeUndefined();
    await settled();
    cache.want(640_000_011, 640_000_041, [1590, 1599], 1e9);
    expect(cache.cell(640_000_010, 1599)).toBe('640000010:1599');
    expect(state.calls).toHaveLength(1);
  });

  it('abandons pages that scrolled away before they came', () => {
    const { cache, state } = table(1e9);
    cache.want(0, 30, [0], 1e9);
    cache.want(6400, 6430, [0], 1e9);
    expect(state.calls.map((call) => call.signal.aborted)).toEqual([true, false]);
  });

  it('forgets the pages seen longest ago', async () => {
    const { cache } = table(1e9);
    for (let page = 0; page < 60; page++) {
      cache.want(page * 64, page * 64 + 1, [0], 1e9);
      await settled();
    }
    expect([cache.cell(0, 0), cache.cell(58 * 64, 0)]).toEqual([undefined, '3712:0']);
  });

  it('asks for a short page again only when the count has grown', async () => {
    const { cache, state } = table(3);
    for (const count of [0, 3, 3]) {
      cache.want(0, 30, [0], count);
      await settled();
    }
    expect([state.calls.length, cache.rowsSeen]).toEqual([1, 3]);
    cache.want(0, 30, [0], (state.rows = 5));
    await settled();
    expect(cache.cell(4, 0)).toBe('4:0');
  });

  it('keeps a failure until told to retry', async () => {
    const { cache, state } = table(3);
    state.failing = true;
    cache.want(0, 30, [0], 3);
    await settled();
    state.failing = false;
    cache.want(0, 30, [0], 3);
    expect([state.calls.length, cache.failure]).toEqual([1, new Error('No.')]);
    cache.retry();
    cache.want(0, 30, [0], 3);
    await settled();
    expect(cache.cell(0, 0)).toBe('0:0');
  });
});
