import type { JSX, RefObject } from 'preact';
import { useEffect, useId, useLayoutEffect, useReducer, useState } from 'preact/hooks';
import '../../../media/styles/grid.css';
import type { Cell, CellPosition, Sort } from '../../protocol/rows.ts';
import { BodyCell, HeaderCell } from './cells.tsx';
import type { GridModel } from './grid-model.ts';
import { HEADER_HEIGHT, pressKey, pressPointer } from './input.ts';
import { canvasHeight, isCoarse, ROW_HEIGHT, visibleRows } from './scroll.ts';
import { hasColumn, hasRow } from './selection.ts';

/** A page that comes sooner needs no placeholders. */
const LATE_MS = 150;

interface GridProps {
  grid: GridModel;
  label: string;
  /** The element that scrolls and takes the focus. */
  element: RefObject<HTMLDivElement>;
  /** Whether the row count is final. */
  counted: boolean;
  /** What VS Code's context menu is told. */
  menu: string;
  /** A class for cells that should stand out. */
  decorate?: (cell: Cell, position: CellPosition) => string | undefined;
  /** A double click or Enter on the active cell. */
  onOpen: () => void;
  sort?: Sort;
  /** A click on the name of a column. */
  onSort?: (column: number) => void;
}

/** Draws the caller again whenever the grid changes. */
export function useGridChanges(grid: GridModel): void {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  useLayoutEffect(() => grid.subscribe(redraw), [grid]);
}

/** Draws only the cells in view, on a viewport that stays put while a tall canvas scrolls behind it. */
export function Grid(props: GridProps): JSX.Element {
  const { grid, label, element, counted, menu, decorate, onOpen, sort, onSort } = props;
  useGridChanges(grid);
  useScroller(grid, element);
  const activeId = useId();
  const late = useLate(grid.pages.isLoading);

  const { scroll, layout, gutter } = grid;
  const { active } = grid.selection;
  const rows = visibleRows(scroll);
  const drawn = grid.drawnColumns;
  const places = count(drawn.start, drawn.end);
  const activeIsDrawn =
    active.row >= rows.start &&
    active.row < rows.end &&
    places.some((at) => layout.shown[at] === active.column);
  const skipped = { marginRight: layout.edges[drawn.start], width: gutter };

  function cell(row: number, place: number): JSX.Element {
    const column = layout.shown[place]!;
    const value = grid.pages.cell(row, column);
    const decoration = value !== undefined && decorate?.(value, { row, column });
    return (
      <BodyCell
        key={column}
        measurer={grid.measurer}
        value={value}
        place={place}
        width={grid.widthOf(column)}
        classes={`${grid.columns[column]!.kind} ${decoration || ''}`}
        selected={hasRow(grid.selection, row) && hasColumn(grid.selection, column)}
        id={row === active.row && column === active.column ? activeId : undefined}
      />
    );
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === 'Enter') onOpen();
    else if (!pressKey(grid, event)) return;
    // VS Code acts on every key that reaches the window.
    event.stopPropagation();
    event.preventDefault();
  }

  return (
    <div
      ref={element}
      class="grid"
      role="grid"
      tabIndex={0}
      aria-label={label}
      aria-readonly
      aria-multiselectable
      aria-rowcount={counted ? scroll.rows + 1 : -1}
      aria-colcount={layout.shown.length + 1}
      aria-activedescendant={activeIsDrawn ? activeId : undefined}
      data-vscode-context={menu}
      onKeyDown={onKeyDown}
    >
      <div
        class="grid-canvas"
        style={{ width: gutter + layout.edges.at(-1)!, height: HEADER_HEIGHT + canvasHeight(scroll) }}
      >
        <div
          class="grid-viewport"
          style={{ height: HEADER_HEIGHT + Math.min(scroll.viewport, canvasHeight(scroll)) }}
          onPointerDown={(event) => pressPointer(grid, element.current!, event)}
        >
          <div role="row" aria-rowindex={1} class="grid-header" style={{ height: HEADER_HEIGHT }}>
            <div role="columnheader" aria-colindex={1} class="grid-number" style={skipped} title="Select All">
              #
            </div>
            {places.map((place) => (
              <HeaderCell key={layout.shown[place]} {...{ grid, place, sort, onSort }} />
            ))}
          </div>
          <div
            role="rowgroup"
            class={late ? 'grid-late' : undefined}
            style={{ marginTop: rows.start * ROW_HEIGHT - scroll.top }}
            onDblClick={onOpen}
          >
            {count(rows.start, rows.end).map((row) => (
              <div
                key={row}
                role="row"
                aria-rowindex={row + 2}
                class="grid-row"
                style={{ height: ROW_HEIGHT }}
              >
                <div
                  role="rowheader"
                  aria-colindex={1}
                  class="grid-number"
                  data-selected={hasRow(grid.selection, row) || undefined}
                  style={skipped}
                >
                  {grid.rowNumber(row)}
                </div>
                {places.map((place) => cell(row, place))}
              </div>
            ))}
          </div>
        </div>
      </div>
    </div>
  );
}

/** One timer for the grid: an animation on each of its cells would cost more than fetching them. */
function useLate(waiting: boolean): boolean {
  const [late, setLate] = useState(false);
  useEffect(() => {
    if (!waiting) return setLate(false);
    const timer = setTimeout(() => setLate(true), LATE_MS);
    return () => clearTimeout(timer);
  }, [waiting]);
  return late;
}

/** Keeps the element's size and scrollbars in step with the model, both ways. */
function useScroller(grid: GridModel, element: RefObject<HTMLDivElement>): void {
  useLayoutEffect(() => {
    const scroller = element.current!;
    const unmounted = new AbortController();
    const { signal } = unmounted;
    const sizes = new ResizeObserver(() => {
      if (scroller.clientWidth > 0)
        grid.setViewport(scroller.clientWidth, scroller.clientHeight - HEADER_HEIGHT);
    });
    sizes.observe(scroller);

    const onScroll = (): void =>
      grid.scrollBy({ type: 'scrollbar', position: scroller.scrollTop }, scroller.scrollLeft);
    const onWheel = (event: WheelEvent): void => {
      if (!isCoarse(grid.scroll) || event.shiftKey || event.ctrlKey) return;
      event.preventDefault();
      const unit = [1, ROW_HEIGHT, grid.scroll.viewport][event.deltaMode] ?? 1;
      scroller.scrollLeft += event.deltaX * unit;
      grid.scrollBy({ type: 'by', pixels: event.deltaY * unit }, scroller.scrollLeft);
    };
    scroller.addEventListener('scroll', onScroll, { signal });
    scroller.addEventListener('wheel', onWheel, { signal, passive: false });
    return () => {
      unmounted.abort();
      sizes.disconnect();
    };
  }, [grid]);

  useLayoutEffect(() => {
    const scroller = element.current!;
    if (Math.abs(scroller.scrollTop - grid.scroll.scrollbar) >= 1) scroller.scrollTop = grid.scroll.scrollbar;
  }, [grid, grid.scroll.scrollbar, grid.scroll.viewport]);

  useLayoutEffect(() => {
    const scroller = element.current!;
    if (Math.abs(scroller.scrollLeft - grid.left) >= 1) scroller.scrollLeft = grid.left;
  }, [grid, grid.left, grid.width]);
}

function count(start: number, end: number): number[] {
  return Array.from({ length: Math.max(0, end - start) }, (_, at) => start + at);
}
