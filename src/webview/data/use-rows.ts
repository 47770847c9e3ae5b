import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { RowSetKinds, RowSetSpec, Sort } from '../../protocol/rows.ts';
import { useCall, type CallHandle } from '../app/calls.ts';
import { useDump } from '../app/context.ts';
import { call } from '../app/host.ts';
import type { GridModel } from '../grid/grid-model.ts';
import { useGridChanges } from '../grid/grid.tsx';

/** A row set of the engine, joined to a grid. */
export interface Rows {
  set: RowSetSpec;
  /** Names dialogs and files. */
  name: string;
  grid: GridModel;
  element: RefObject<HTMLDivElement>;
  count: CallHandle<'rows.count'>;
  /** Whether the grid's row count is final, which an earlier visit can make it before `count` ends. */
  counted: boolean;
  focus: () => void;
}

/** Feeds `grid` from `set` and counts the rows. Both are fixed: give the component a key that changes with them. */
export function useRows(grid: GridModel, set: RowSetSpec, name: string): Rows {
  const element = useRef<HTMLDivElement>(null);
  useGridChanges(grid);
  useLayoutEffect(() => {
    grid.setSource((request, signal) => call('rows.page', { set, ...request }, { signal }));
    const { pages } = grid;
    return () => pages.abandonAll();
  }, []);

  // The engine opens a set afresh once a plain dump is loaded, when it may have more partitions.
  const { loaded } = useDump();
  const [known, setKnown] = useState(false);
  function onPart({ rows, final }: { rows: number; final: boolean }): void {
    grid.setRowCount(rows, final && loaded);
    setKnown(final);
  }
  // A filter, a sort or a query is a request to read all rows. Looking at a table is not.
  const unasked = set.kind === 'table' && !set.where?.length;
  const count = useCall('rows.count', { set }, { background: true, unasked, refresh: loaded, onPart });
  useEffect(() => {
    if (count.value) grid.setRowCount(count.value.rows);
  }, [count.value]);
  useEffect(() => {
    if (grid.awaited && count.status === 'stopped') count.retry();
  }, [grid.awaited]);

  const counted = count.status === 'done' || (known && loaded);
  return { set, name, grid, element, count, counted, focus: () => element.current?.focus() };
}

/** How rows are sorted, and how to ask for another order. */
export interface Sorting {
  sort: Sort | undefined;
  onSort: (sort: Sort | undefined) => void;
}

export function sortedSet(of: RowSetKinds['sorted']['of'], sort: Sort | undefined): RowSetSpec {
  return sort ? { kind: 'sorted', of, ...sort } : of;
}

/** Up, then down, then as the rows came. */
export function nextSort(sort: Sort | undefined, column: number): Sort | undefined {
  if (sort?.column !== column) return { column, descending: false };
  return sort.descending ? undefined : { column, descending: true };
}
