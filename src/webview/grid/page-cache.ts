import type { Cell, Page, PageRequest } from '../../protocol/rows.ts';

const PAGE_ROWS = 64;
const PAGE_COLUMNS = 64;
const MAX_PAGES = 48;

/** What the grid scrolls over. A page that comes back short has reached the last row known so far. */
export type RowSource = (request: PageRequest, signal: AbortSignal) => Promise<Page>;

interface Slot {
  page?: Page;
  error?: unknown;
  loading?: AbortController;
  /** The row count when the page was asked for: a short page is asked for again once there are more. */
  rowsThen: number;
}

/** The pages seen most recently. Reading never waits: `want` fetches, and listeners hear of arrivals. */
export class PageCache {
  /** The most rows that a page has proved to exist. */
  rowsSeen = 0;
  private readonly slots = new Map<string, Slot>();
  private readonly listeners = new Set<(page?: Page, request?: PageRequest) => void>();

  constructor(private readonly source: RowSource) {}

  /** Undefined until its page has arrived. */
  cell(row: number, column: number): Cell | undefined {
    return this.slot(row, column)?.page?.rows[row % PAGE_ROWS]?.[column % PAGE_COLUMNS];
  }

  /** The page that holds a cell, and the row's place in it. */
  locate(row: number, column: number): { page: Page; index: number } | undefined {
    const page = this.slot(row, column)?.page;
    return page && { page, index: row % PAGE_ROWS };
  }

  get isLoading(): boolean {
    return [...this.slots.values()].some((slot) => slot.loading);
  }

  /** Why a page that is wanted now could not be fetched. */
  get failure(): unknown {
    return [...this.slots.values()].find((slot) => slot.error !== undefined)?.error;
  }

  /** Fetches what is missing of these rows and columns, and abandons every other fetch. */
  want(start: number, end: number, columns: readonly number[], rowCount: number): void {
    const wanted = new Map<string, PageRequest>();
    for (let row = start - (start % PAGE_ROWS); row < end; row += PAGE_ROWS) {
      for (const column of columns) {
        const firstColumn = column - (column % PAGE_COLUMNS);
        wanted.set(keyOf(row, column), { start: row, count: PAGE_ROWS, firstColumn, columns: PAGE_COLUMNS });
      }
    }
    for (const [key, slot] of this.slots) if (!wanted.has(key)) this.abandon(key, slot);
    for (const [key, request] of wanted) this.touch(key, request, rowCount);
    for (const key of this.slots.keys()) {
      if (this.slots.size <= Math.max(MAX_PAGES, wanted.size)) break;
      this.slots.delete(key);
    }
  }

  /** Forgets failures, so that the next `want` tries again. */
  retry(): void {
    for (const [key, slot] of this.slots) if (slot.error !== undefined) this.slots.delete(key);
    for (const listener of this.listeners) listener();
  }

  subscribe(listener: (page?: Page, request?: PageRequest) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  abandonAll(): void {
    for (const [key, slot] of this.slots) this.abandon(key, slot);
  }

  private slot(row: number, column: number): Slot | undefined {
    return this.slots.get(keyOf(row, column));
  }

  private abandon(key: string, slot: Slot): void {
    if (!slot.loading && slot.error === undefined) return;
    slot.loading?.abort();
    this.slots.delete(key);
  }

  private touch(key: string, request: PageRequest, rowCount: number): void {
    const slot = this.slots.get(key) ?? { rowsThen: -1 };
    // A Map iterates in order of insertion, which makes its first key the least recently used.
    this.slots.delete(key);
    this.slots.set(key, slot);
    if (slot.loading || slot.error !== undefined) return;
    const held = request.start + (slot.page?.rows.length ?? 0);
    const outgrown = held < Math.min(rowCount, request.start + PAGE_ROWS) && rowCount > slot.rowsThen;
    if (!slot.page || outgrown) void this.load(slot, request, rowCount);
  }

  private async load(slot: Slot, request: PageRequest, rowCount: number): Promise<void> {
    const { signal } = (slot.loading = new AbortController());
    slot.rowsThen = rowCount;
    try {
      const page = await this.source(request, signal);
      slot.page = page;
      if (page.rows.length > 0) this.rowsSeen = Math.max(this.rowsSeen, request.start + page.rows.length);
    } catch (error) {
      slot.error = error;
    }
    slot.loading = undefined;
    if (!signal.aborted) for (const listener of this.listeners) listener(slot.page, request);
  }
}

function keyOf(row: number, column: number): string {
  return `${Math.floor(row / PAGE_ROWS)}:${Math.floor(column / PAGE_COLUMNS)}`;
}
