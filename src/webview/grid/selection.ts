import type { CellPosition, RowRange } from '../../protocol/rows.ts';

/** Columns are numbered as in the source, whether or not some are hidden. */
export interface Selection {
  /** The cell that has the cursor. */
  active: CellPosition;
  /** The opposite corner of the range. */
  corner: CellPosition;
  /** A range may take in every row or column, rows that are not counted yet included. */
  allRows?: boolean;
  allColumns?: boolean;
}

/** What the cursor can move over. */
interface Bounds {
  rows: number;
  /** The columns that are not hidden, in rising order. */
  columns: readonly number[];
}

export function selectCell(position: CellPosition): Selection {
  return { active: position, corner: position };
}

/** Moves the cursor, or with `extend` the far corner. An infinite step goes to the edge. */
export function moveSelection(
  selection: Selection,
  step: { rows?: number; columns?: number },
  extend: boolean,
  bounds: Bounds,
): Selection {
  const from = extend ? selection.corner : selection.active;
  const at = bounds.columns.indexOf(from.column) + (step.columns ?? 0);
  const to = {
    row: clamp(from.row + (step.rows ?? 0), bounds.rows - 1),
    column: bounds.columns[clamp(at, bounds.columns.length - 1)] ?? 0,
  };
  return extend ? { ...selection, corner: to } : selectCell(to);
}

/** Moves each corner off a hidden column, to the next one shown. */
export function keepShown(selection: Selection, columns: readonly number[]): Selection {
  const shown = (position: CellPosition): CellPosition => {
    const column = columns.find((other) => other >= position.column) ?? columns.at(-1) ?? 0;
    return column === position.column ? position : { ...position, column };
  };
  const [active, corner] = [shown(selection.active), shown(selection.corner)];
  return active === selection.active && corner === selection.corner
    ? selection
    : { ...selection, active, corner };
}

export function hasRow({ active, corner, allRows }: Selection, row: number): boolean {
  return !!allRows || isBetween(row, active.row, corner.row);
}

export function hasColumn({ active, corner, allColumns }: Selection, column: number): boolean {
  return !!allColumns || isBetween(column, active.column, corner.column);
}

export function selectedRange(selection: Selection, shown: readonly number[]): RowRange {
  const { active, corner, allRows } = selection;
  const columns = shown.filter((column) => hasColumn(selection, column));
  if (allRows) return { start: 0, columns };
  return { start: Math.min(active.row, corner.row), end: Math.max(active.row, corner.row) + 1, columns };
}

function isBetween(value: number, a: number, b: number): boolean {
  return value >= Math.min(a, b) && value <= Math.max(a, b);
}

/** Keeps a value between 0 and `most`. */
export function clamp(value: number, most: number): number {
  return Math.max(0, Math.min(value, most));
}
