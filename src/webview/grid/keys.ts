import type { GridModel } from './grid-model.ts';
import { ROW_HEIGHT, rowsPerScreen } from './scroll.ts';

const RESIZE_STEP = 24;
const ARROWS: Record<string, { rows: number; columns: number }> = {
  ArrowUp: { rows: -1, columns: 0 },
  ArrowDown: { rows: 1, columns: 0 },
  ArrowLeft: { rows: 0, columns: -1 },
  ArrowRight: { rows: 0, columns: 1 },
};

/** Moves and selects as a spreadsheet does. False if the key is not the grid's. */
export function pressKey(grid: GridModel, event: KeyboardEvent): boolean {
  const { key, shiftKey: extend } = event;
  const far = event.ctrlKey || event.metaKey;
  const arrow = ARROWS[key];

  if (event.altKey) {
    if (!extend || !arrow?.columns) return false;
    const { column } = grid.selection.active;
    grid.resize(column, grid.widthOf(column) + arrow.columns * RESIZE_STEP);
  } else if (arrow) {
    const reach = (step: number): number => (far && step ? step * Infinity : step);
    grid.move({ rows: reach(arrow.rows), columns: reach(arrow.columns) }, extend);
  } else if ((key === 'PageDown' || key === 'PageUp') && !far) {
    const rows = rowsPerScreen(grid.scroll) * (key === 'PageUp' ? -1 : 1);
    grid.scrollBy({ type: 'by', pixels: rows * ROW_HEIGHT });
    grid.move({ rows }, extend);
  } else if (key === 'Home' || key === 'End') {
    const edge = key === 'Home' ? -Infinity : Infinity;
    grid.move(far ? { rows: edge } : { columns: edge }, extend);
  } else if (key === ' ' && (far || extend)) {
    grid.select({ ...grid.selection, allRows: far, allColumns: extend });
  } else if (key.toLowerCase() === 'a' && far && !extend) {
    grid.select({ ...grid.selection, allRows: true, allColumns: true });
  } else {
    return false;
  }
  return true;
}
