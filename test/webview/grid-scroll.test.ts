import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import {
  AT_TOP,
  canvasHeight,
  reduceScroll,
  ROW_HEIGHT,
  MAX_CANVAS_HEIGHT,
  visibleRows,
  type ScrollAction,
} from '../../src/webview/grid/scroll.ts';

const BILLION = 1_000_000_000;
const VIEWPORT = 20 * ROW_HEIGHT;
const END = MAX_CANVAS_HEIGHT - VIEWPORT;

function after(rows: number, ...actions: ScrollAction[]) {
  return actions.reduce(reduceScroll, reduceScroll(AT_TOP, { type: 'resize', rows, viewport: VIEWPORT }));
}

describe('scrolling', () => {
  it('follows the scrollbar pixel for pixel in a small table', () => {
    const scroll = after(1000, { type: 'scrollbar', position: 225 });
    expect(scroll.top).toBe(225);
    expect(visibleRows(scroll)).toEqual({ start: 10, end: 31 });
  });

  it('maps the scrollbar onto a billion rows, ends included', () => {
    expect(canvasHeight(after(BILLION))).toBe(MAX_CANVAS_HEIGHT);
    expect(visibleRows(after(BILLION, { type: 'scrollbar', position: END / 2 })).start).toBe(499_999_990);
    expect(visibleRows(after(BILLION, { type: 'scrollbar', position: END - 0.5 })).end).toBe(BILLION);
    expect(after(BILLION, { type: 'by', pixels: 22 }, { type: 'scrollbar', position: 0 }).top).toBe(0);
  });

  it('moves row by row in the middle of a billion, whatever the browser reports back', () => {
    let scroll = after(BILLION, { type: 'reveal', row: 700_000_000, center: true });
    for (let step = 0; step < 500; step++) {
      expect(visibleRows(scroll).start).toBe(699_999_990 + step);
      scroll = reduceScroll(scroll, { type: 'by', pixels: ROW_HEIGHT });
      scroll = reduceScroll(scroll, { type: 'scrollbar', position: scroll.scrollbar + 0.4 });
    }
  });

  it('stays on its rows while the count grows past the tallest canvas', () => {
    const before = after(100_000, { type: 'reveal', row: 99_999 });
    const grown = reduceScroll(before, { type: 'resize', rows: BILLION });
    expect(grown.top).toBe(before.top);
    expect(grown.scrollbar).toBeLessThan(1000);
  });

  it('reveals any row after any history, and keeps within bounds', () => {
    const rows = fc.oneof(fc.integer({ min: 1, max: 100 }), fc.integer({ min: 1, max: 2 * BILLION }));
    const action = fc.oneof(
      fc.record({ type: fc.constant('resize'), rows, viewport: fc.integer({ min: ROW_HEIGHT, max: 3000 }) }),
      fc.record({ type: fc.constant('scrollbar'), position: fc.integer({ min: -50, max: 9e6 }) }),
      fc.record({ type: fc.constant('by'), pixels: fc.integer({ min: -5000, max: 5000 }) }),
    );
    fc.assert(
      fc.property(rows, fc.array(action), fc.nat(), fc.boolean(), (count, actions, pick, center) => {
        const before = after(count, ...(actions as ScrollAction[]));
        const row = pick % before.rows;
        const scroll = reduceScroll(before, { type: 'reveal', row, center });
        expect(scroll.top).toBeGreaterThanOrEqual(0);
        expect(scroll.top).toBeLessThanOrEqual(row * ROW_HEIGHT);
        expect(scroll.top + scroll.viewport).toBeGreaterThanOrEqual((row + 1) * ROW_HEIGHT);
        expect(scroll.scrollbar).toBeLessThanOrEqual(Math.max(0, canvasHeight(scroll) - scroll.viewport));
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});
