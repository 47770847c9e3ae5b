import { describe, expect, it } from 'vitest';
import { move, startAt } from '../../src/webview/app/history.ts';

const after = (...moves) => moves.reduce(move, startAt({ view: 'overview' }));
const table = (entry) => ({ type: 'select', target: { entry, views: ['data', 'definition'] } });
const index = { type: 'select', target: { entry: 9, views: ['definition'] } };

describe('the history of places', () => {
  it('shows a table in the tab last chosen by hand, or else as rows', () => {
    expect(after(index, table(1)).place).toEqual({ view: 'data', entry: 1 });
    expect(after({ type: 'tab', view: 'definition' }, table(1)).place.view).toBe('definition');
    expect(after({ type: 'tab', view: 'search' }, table(1)).place.view).toBe('data');
  });

  it('goes back to the spot that was left, and forward again', () => {
    const follow = { type: 'go', place: { view: 'data', entry: 2 }, from: { row: 70 } };
    expect(after(table(1), follow, { type: 'back' }).place).toEqual({
      view: 'data',
      entry: 1,
      args: { row: 70 },
    });
    expect(after(table(1), follow, { type: 'back' }, { type: 'forward' }).place.entry).toBe(2);
    expect(after(table(1), follow, { type: 'back' }, index).ahead).toEqual([]);
  });

  it('leaves a view as it was when its tab is chosen again', () => {
    const place = { view: 'data', entry: 1, args: { row: 5 } };
    expect(
      after({ type: 'go', place }, { type: 'tab', view: 'definition' }, { type: 'tab', view: 'data' }).place
        .args,
    ).toBe(place.args);
  });

  it('keeps the chosen table through a view that names none', () => {
    const verify = { type: 'go', place: { view: 'verify', args: { start: true } } };
    expect(after(table(1), verify, { type: 'tab', view: 'data' }).place.entry).toBe(1);
  });

  it('takes no step for the place it is at', () => {
    expect(after(table(1), table(1)).behind).toHaveLength(1);
  });
});
