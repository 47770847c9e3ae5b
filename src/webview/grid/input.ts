import type { CellPosition } from '../../protocol/rows.ts';
import type { GridModel } from './grid-model.ts';
import { placeAt } from './layout.ts';
import { ROW_HEIGHT, rowsPerScreen } from './scroll.ts';
import { clamp, hasColumn, hasRow } from './selection.ts';

export const HEADER_HEIGHT = 42;
const EDGE_SCROLL_MS = 40;

/** Selects from a press on a cell, a header or a row number, and follows the drag that comes after. */
export function pressPointer(grid: GridModel, scroller: HTMLElement, press: PointerEvent): void {
  const box = scroller.getBoundingClientRect();
  const within = (event: PointerEvent): { x: number; y: number } => ({
    x: event.clientX - box.left - grid.gutter,
    y: event.clientY - box.top - HEADER_HEIGHT,
  });
  let pointer = within(press);
  const under = (): CellPosition => {
    const row = Math.floor((grid.scroll.top + clamp(pointer.y, grid.scroll.viewport - 1)) / ROW_HEIGHT);
    const x = grid.left + clamp(pointer.x, grid.width - grid.gutter);
    return { row: clamp(row, grid.rowCount - 1), column: grid.layout.shown[placeAt(grid.layout, x)] ?? 0 };
  };

  const at = under();
  const [allRows, allColumns] = [pointer.y < 0, pointer.x < 0];
  const { selection } = grid;
  const inside = hasColumn(selection, at.column) && (allRows ? selection.allRows : hasRow(selection, at.row));
  // The context menu acts on the selection, so a right click inside it leaves it alone.
  if (press.button !== 0 && inside) return;
  grid.select({ active: press.shiftKey ? selection.active : at, corner: at, allRows, allColumns });
  if (press.button !== 0 || press.pointerType === 'touch') return;

  const extend = (): void => grid.select({ ...grid.selection, corner: under() });
  const timer = setInterval(() => {
    const down = allRows ? 0 : beyond(pointer.y, grid.scroll.viewport);
    const across = allColumns ? 0 : beyond(pointer.x, grid.width - grid.gutter);
    if (!down && !across) return;
    const left = clamp(grid.left + across, scroller.scrollWidth - scroller.clientWidth);
    grid.scrollBy({ type: 'by', pixels: down }, left);
    extend();
  }, EDGE_SCROLL_MS);
  drag(
    (event) => {
      pointer = within(event);
      extend();
    },
    () => clearInterval(timer),
  );
}

/** Follows the pointer until its button is let go. */
export function drag(onMove: (event: PointerEvent) => void, onEnd?: () => void): void {
  const ended = new AbortController();
  const end = (): void => {
    ended.abort();
    onEnd?.();
  };
  const { signal } = ended;
  window.addEventListener('pointermove', (event) => (event.buttons ? onMove(event) : end()), { signal });
  for (const type of ['pointerup', 'pointercancel', 'blur']) window.addEventListener(type, end, { signal });
}

function beyond(value: number, most: number): number {
  return value - clamp(value, most);
}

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
