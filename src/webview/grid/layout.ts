export const NARROWEST_COLUMN = 40;
export const WIDEST_COLUMN = 2000;

/** Where the columns are, in pixels from the right edge of the row numbers. */
export interface Layout {
  /** The columns that are not hidden, in rising order. */
  shown: number[];
  /** The left edge of each of those, and then the right edge of the last. */
  edges: number[];
}

export function layOut(widths: readonly number[], hidden: ReadonlySet<number>): Layout {
  const layout: Layout = { shown: [], edges: [0] };
  widths.forEach((width, column) => {
    if (hidden.has(column)) return;
    layout.shown.push(column);
    layout.edges.push(layout.edges.at(-1)! + width);
  });
  return layout;
}

/** The place in `shown` of the column at `x`, or of the nearest one. */
export function placeAt({ edges }: Layout, x: number): number {
  let [low, high] = [0, edges.length - 2];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (edges[middle]! <= x) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The nearest scroll position to `left` that shows a column, or as much of its start as fits. */
export function leftToReveal(layout: Layout, column: number, left: number, width: number): number {
  const place = layout.shown.indexOf(column);
  if (place < 0) return left;
  return Math.min(layout.edges[place]!, Math.max(left, layout.edges[place + 1]! - width));
}
