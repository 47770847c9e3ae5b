import type { CellPosition, Column, Page, PageRequest, RowRange } from '../../protocol/rows.ts';
import {
  layOut,
  leftToReveal,
  MIN_COLUMN_WIDTH,
  placeAt,
  TextMeasurer,
  MAX_COLUMN_WIDTH,
  type Layout,
} from './layout.ts';
import { PageCache, type RowSource } from './page-cache.ts';
import { AT_TOP, reduceScroll, visibleRows, type ScrollAction } from './scroll.ts';
import { keepShown, moveSelection, selectCell, selectedRange, type Selection } from './selection.ts';

const MAX_INITIAL_WIDTH = 320;
const MAX_FITTED_WIDTH = 900;
const ROWS_AHEAD = 24;
const PIXELS_AHEAD = 200;

/** A row of Infinity is the last. With `extend`, the selection stretches to the cell. */
type Destination = CellPosition & { extend?: boolean };

/** All that a grid remembers. It outlives the component, so that a view can come back to where it was. */
export class GridModel {
  pages = new PageCache(() => Promise.resolve({ rows: [] }));
  scroll = AT_TOP;
  left = 0;
  /** Of the viewport, row numbers included. */
  width = 0;
  gutter = 0;
  layout: Layout;
  selection = selectCell({ row: 0, column: 0 });
  readonly hidden = new Set<number>();
  readonly measurer = new TextMeasurer();

  private readonly widths: number[];
  /** How each column got its width, once it has more than its header asks for. */
  private readonly sizedBy = new Map<number, 'cells' | 'user'>();
  private readonly listeners = new Set<() => void>();
  private counted = 0;
  private countIsFinal = false;
  private largestNumber = 0;
  /** A cell to bring into view once its row, the viewport and the widths are known. */
  private target: Destination | undefined;

  constructor(readonly columns: readonly Column[]) {
    this.widths = columns.map((column) => Math.min(this.measurer.header(column), MAX_INITIAL_WIDTH));
    this.layout = layOut(this.widths, this.hidden);
  }

  get rowCount(): number {
    return this.scroll.rows;
  }

  get range(): RowRange {
    return selectedRange(this.selection, this.layout.shown);
  }

  /** The cell that `goTo` is waiting for the count to reach. */
  get awaited(): CellPosition | undefined {
    return this.target && this.target.row >= this.rowCount ? this.target : undefined;
  }

  /** The places in `layout.shown` to draw; `end` is the first not to. */
  get drawnColumns(): { start: number; end: number } {
    const right = this.left + this.width - this.gutter + PIXELS_AHEAD;
    return {
      start: placeAt(this.layout, this.left - PIXELS_AHEAD),
      end: Math.min(this.layout.shown.length, placeAt(this.layout, right) + 1),
    };
  }

  /** A page that tells about a row, if one has arrived. */
  locate(row: number): ReturnType<PageCache['locate']> {
    return this.pages.locate(row, this.layout.shown[this.drawnColumns.start] ?? 0);
  }

  /** The number shown beside a row, counting from 1. */
  rowNumber(row: number): number | undefined {
    const found = this.locate(row);
    if (!found) return undefined;
    return (found.page.sourceRows ? (found.page.sourceRows[found.index] ?? row) : row) + 1;
  }

  widthOf(column: number): number {
    return this.widths[column]!;
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Shows other rows from the top. The columns keep their widths. */
  setSource(source: RowSource): void {
    this.pages.abandonAll();
    this.pages = this.cache(source);
    this.counted = 0;
    this.countIsFinal = false;
    this.target = undefined;
    this.scroll = { ...AT_TOP, viewport: this.scroll.viewport };
    this.selection = selectCell({ row: 0, column: this.selection.active.column });
    this.changed();
  }

  setRowCount(rows: number, final = true): void {
    this.counted = rows;
    this.countIsFinal = final;
    this.changed();
  }

  setViewport(width: number, height: number): void {
    const keepCursor = this.cursorShows;
    this.width = width;
    if (keepCursor) this.revealColumn(this.selection.active.column);
    this.scroll = reduceScroll(this.scroll, { type: 'resize', viewport: Math.max(0, height) });
    this.changed();
  }

  scrollBy(action: ScrollAction, left = this.left): void {
    const scroll = reduceScroll(this.scroll, action);
    if (scroll === this.scroll && Math.abs(left - this.left) < 1) return;
    [this.scroll, this.left, this.target] = [scroll, left, undefined];
    this.changed();
  }

  select(selection: Selection): void {
    this.selection = selection;
    this.target = undefined;
    this.changed();
  }

  move(step: { rows?: number; columns?: number }, extend: boolean): void {
    const bounds = { rows: this.rowCount, columns: this.layout.shown };
    const selection = moveSelection(this.selection, step, extend, bounds);
    if (step.rows) this.scroll = reduceScroll(this.scroll, { type: 'reveal', row: selection.corner.row });
    if (step.columns) this.revealColumn(selection.corner.column);
    this.select(selection);
    if (step.rows === Infinity && !this.countIsFinal)
      this.goTo({ ...selection.corner, row: Infinity, extend });
  }

  /** Selects a cell and shows it, as soon as the row count reaches it. Past the last row it goes to the last. */
  goTo(position: Destination): void {
    if (this.hidden.delete(position.column)) this.layout = layOut(this.widths, this.hidden);
    this.target = position;
    this.changed();
  }

  resize(column: number, width: number): void {
    this.widths[column] = Math.max(MIN_COLUMN_WIDTH, Math.min(Math.round(width), MAX_COLUMN_WIDTH));
    this.sizedBy.set(column, 'user');
    this.columnsChanged();
  }

  /** Fits columns to the rows on screen. */
  fit(columns: readonly number[]): void {
    const { start, end } = visibleRows(this.scroll);
    for (const column of columns) {
      let width = this.measurer.header(this.columns[column]!);
      for (let row = start; row < end; row++) {
        width = Math.max(width, this.measurer.cell(this.pages.cell(row, column)));
      }
      this.widths[column] = Math.min(width, MAX_FITTED_WIDTH);
    }
    this.columnsChanged();
  }

  /** Refuses to hide every column. */
  setHidden(columns: Iterable<number>): void {
    const hidden = new Set(columns);
    if (hidden.size >= this.columns.length) return;
    this.hidden.clear();
    for (const column of hidden) this.hidden.add(column);
    this.columnsChanged();
  }

  private cache(source: RowSource): PageCache {
    const pages = new PageCache(source);
    pages.subscribe((page, request) => {
      if (page && request) this.makeRoomFor(page, request);
      this.columnsChanged();
    });
    return pages;
  }

  /** The first cells seen set a column's width. After that only numbers widen it: a cut one misleads. */
  private makeRoomFor(page: Page, request: PageRequest): void {
    this.largestNumber = Math.max(this.largestNumber, (page.sourceRows?.at(-1) ?? 0) + 1);
    page.rows[0]?.forEach((_, at) => {
      const column = request.firstColumn + at;
      const sizedBy = this.sizedBy.get(column);
      if (sizedBy === 'user' || (sizedBy && this.columns[column]?.kind !== 'number')) return;
      const cells = page.rows.map((row) => row[at]);
      // Measuring is slow, and the longest few texts nearly always include the widest.
      const length = (cell: (typeof cells)[number]): number =>
        typeof cell === 'string' ? cell.length : (cell?.start.length ?? 0);
      const longest = cells.sort((a, b) => length(b) - length(a)).slice(0, 4);
      const widest = Math.min(
        Math.max(...longest.map((cell) => this.measurer.cell(cell))),
        MAX_INITIAL_WIDTH,
      );
      this.widths[column] = Math.max(this.widths[column]!, widest);
      this.sizedBy.set(column, 'cells');
    });
  }

  private columnsChanged(): void {
    const before = this.layout;
    const cursorWasShown = this.cursorShows;
    this.layout = layOut(this.widths, this.hidden);
    this.selection = keepShown(this.selection, this.layout.shown);
    const grew = this.layout.edges.at(-1)! > before.edges.at(-1)!;
    if (grew && cursorWasShown && this.left > 0) this.revealColumn(this.selection.active.column);
    this.changed();
  }

  private get cursorShows(): boolean {
    return this.leftFor(this.selection.active.column) === this.left;
  }

  private leftFor(column: number): number {
    return leftToReveal(this.layout, column, this.left, this.width - this.gutter);
  }

  private revealColumn(column: number): void {
    this.left = this.leftFor(column);
  }

  private changed(): void {
    const rows = Math.max(this.counted, this.pages.rowsSeen);
    this.scroll = reduceScroll(this.scroll, { type: 'resize', rows });
    this.gutter = this.measurer.rowNumber(Math.max(rows, this.largestNumber));
    if (this.width > 0) {
      this.reachTarget();
      this.fetch();
    }
    for (const listener of this.listeners) listener();
  }

  private reachTarget(): void {
    if (this.awaited && this.countIsFinal && this.rowCount > 0)
      this.target = { ...this.awaited, row: this.rowCount - 1 };
    if (!this.target || this.awaited) return;
    const { extend, ...target } = this.target;
    this.selection = extend ? { ...this.selection, corner: target } : selectCell(target);
    this.scroll = reduceScroll(this.scroll, { type: 'reveal', row: target.row, center: true });
    this.revealColumn(target.column);
    if (this.pages.cell(target.row, target.column) !== undefined) this.target = undefined;
  }

  /** Asks beyond the row count too: that shows the first rows, and lets one scroll on, before any counting. */
  private fetch(): void {
    const rows = visibleRows(this.scroll);
    const { start, end } = this.drawnColumns;
    const columns = this.columns.length > 0 ? this.layout.shown.slice(start, end) : [0];
    this.pages.want(Math.max(0, rows.start - ROWS_AHEAD), rows.end + ROWS_AHEAD, columns, this.rowCount);
  }
}
