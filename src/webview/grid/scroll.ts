/**
 * Vertical scrolling as a pure reducer. Browsers cap the height of an element, so past a few hundred
 * thousand rows the scrollbar is a coarse map of the table, while the wheel and keys stay exact.
 */

export const ROW_HEIGHT = 22;
/** Below 2^23, where Chromium starts to round scroll positions to more than a pixel. */
export const MAX_CANVAS_HEIGHT = 8_000_000;

interface Scroll {
  rows: number;
  /** The height that shows rows. */
  viewport: number;
  /** Pixels of the whole table above the viewport. */
  top: number;
  /** Where the scrollbar is, or must be put. */
  scrollbar: number;
}

export type ScrollAction =
  | { type: 'resize'; rows?: number; viewport?: number }
  | { type: 'scrollbar'; position: number }
  | { type: 'by'; pixels: number }
  | { type: 'reveal'; row: number; center?: boolean };

export const AT_TOP: Scroll = { rows: 0, viewport: 0, top: 0, scrollbar: 0 };

export function canvasHeight({ rows }: Scroll): number {
  return Math.min(rows * ROW_HEIGHT, MAX_CANVAS_HEIGHT);
}

export function isCoarse({ rows }: Scroll): boolean {
  return rows * ROW_HEIGHT > MAX_CANVAS_HEIGHT;
}

/** The rows of which any part shows; `end` is the first that does not. */
export function visibleRows({ rows, viewport, top }: Scroll): { start: number; end: number } {
  return {
    start: Math.floor(top / ROW_HEIGHT),
    end: Math.min(rows, Math.ceil((top + viewport) / ROW_HEIGHT)),
  };
}

export function rowsPerScreen({ viewport }: Scroll): number {
  return Math.max(1, Math.floor(viewport / ROW_HEIGHT));
}

export function reduceScroll(scroll: Scroll, action: ScrollAction): Scroll {
  switch (action.type) {
    case 'resize': {
      const { rows = scroll.rows, viewport = scroll.viewport } = action;
      if (rows === scroll.rows && viewport === scroll.viewport) return scroll;
      return moveTo({ ...scroll, rows, viewport }, scroll.top);
    }
    case 'scrollbar':
      return followScrollbar(scroll, action.position);
    case 'by':
      return moveTo(scroll, scroll.top + action.pixels);
    case 'reveal': {
      const above = action.row * ROW_HEIGHT;
      const below = above + ROW_HEIGHT - scroll.viewport;
      if (scroll.top <= above && scroll.top >= below) return scroll;
      if (action.center) return moveTo(scroll, above - Math.floor(rowsPerScreen(scroll) / 2) * ROW_HEIGHT);
      return moveTo(scroll, Math.min(above, Math.max(scroll.top, below)));
    }
  }
}

function lastTop(scroll: Scroll): number {
  return Math.max(0, scroll.rows * ROW_HEIGHT - scroll.viewport);
}

function lastScrollbar(scroll: Scroll): number {
  return Math.max(0, canvasHeight(scroll) - scroll.viewport);
}

function moveTo(scroll: Scroll, wanted: number): Scroll {
  const last = lastTop(scroll);
  const top = Math.max(0, Math.min(wanted, last));
  if (!isCoarse(scroll)) return { ...scroll, top, scrollbar: top };
  const end = lastScrollbar(scroll);
  if (top === 0 || top === last) return { ...scroll, top, scrollbar: top === 0 ? 0 : end };
  // Only the ends of the table put the scrollbar at its ends, so that dragging it there always does something.
  return { ...scroll, top, scrollbar: Math.max(2, Math.min(Math.round((top / last) * end), end - 2)) };
}

function followScrollbar(scroll: Scroll, position: number): Scroll {
  // The browser reports our own moves back to us, rounded to its pixels.
  if (Math.abs(position - scroll.scrollbar) < 1) return scroll;
  if (!isCoarse(scroll)) return moveTo(scroll, position);
  const end = lastScrollbar(scroll);
  if (position > end - 1) return moveTo(scroll, Infinity);
  const row = Math.round(((Math.max(0, position) / end) * lastTop(scroll)) / ROW_HEIGHT);
  return { ...scroll, top: Math.min(row * ROW_HEIGHT, lastTop(scroll)), scrollbar: position };
}
