import type { RowSetKinds, RowSetSpec, Sort } from '../../protocol/rows.ts';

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
