import { partitionPoint } from '../../core/base/lists.ts';
import type { Cell, Column } from '../../protocol/rows.ts';
import { lineRuns } from './cell-text.tsx';
import { clamp } from './selection.ts';

export const MIN_COLUMN_WIDTH = 40;
export const MAX_COLUMN_WIDTH = 2000;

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
  return clamp(partitionPoint(edges, (edge) => edge <= x) - 1, edges.length - 2);
}

/** The nearest scroll position to `left` that shows a column, or as much of its start as fits. */
export function leftToReveal(layout: Layout, column: number, left: number, width: number): number {
  const place = layout.shown.indexOf(column);
  if (place < 0) return left;
  return Math.min(layout.edges[place]!, Math.max(left, layout.edges[place + 1]! - width));
}

/** Padding and border, as in grid.css, and a little to spare. */
const CELL_EDGES = 20;
const ICON_WIDTH = 18;
const MIN_FITTED_WIDTH = 56;

/** Measures text as the grid draws it, without laying anything out. */
export class TextMeasurer {
  private readonly canvas = document.createElement('canvas').getContext('2d')!;
  private readonly style = getComputedStyle(document.body);
  private readonly cellFont = `12px ${this.style.getPropertyValue('--vscode-editor-font-family') || 'monospace'}`;
  private readonly nameFont = `600 13px ${this.style.fontFamily}`;
  private readonly typeFont = `11px ${this.style.fontFamily}`;

  header(column: Column): number {
    // One more, for the arrow of a sort.
    const icons = 1 + Number(!!column.primaryKey) + Number(!!column.refersTo);
    const name = this.measure(column.name, this.nameFont) + icons * ICON_WIDTH;
    return Math.max(MIN_FITTED_WIDTH, CELL_EDGES + Math.max(name, this.measure(column.type, this.typeFont)));
  }

  cell(cell: Cell | undefined): number {
    if (cell === undefined || cell === null) return 0;
    const runs = lineRuns(typeof cell === 'string' ? cell : cell.start);
    return CELL_EDGES + this.measure(runs.map((run) => run.text).join(''), this.cellFont);
  }

  /** Certain only for ASCII: combining marks can overflow above and below other letters. */
  surelyFits(cell: Cell, width: number): boolean {
    if (!cell) return width >= MIN_FITTED_WIDTH;
    return typeof cell === 'string' && /^[ -~]*$/.test(cell) && this.cell(cell) <= width;
  }

  rowNumber(largest: number): number {
    return CELL_EDGES + this.measure('0'.repeat(Math.max(3, String(largest).length)), this.cellFont);
  }

  private measure(text: string, font: string): number {
    this.canvas.font = font;
    return Math.ceil(this.canvas.measureText(text).width);
  }
}
