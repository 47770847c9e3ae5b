import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import { concat, copyOf, indexOf } from '../../base/bytes.ts';
import type { Encoding } from '../../base/encoding.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { LF } from '../../rows/copy-text.ts';
import { RowScan } from '../../rows/scan.ts';

const ROWS_PER_PAGE = 4096;
/** What a kept row costs beyond its bytes. */
const ROW_COST = 200;

/** Which rows of one `TABLE DATA` entry belong to a subset. */
export class TakenRows {
  count = 0;
  /** Known once the entry has been read. */
  columns: readonly Column[] = [];
  /** Whether the entry has bytes that are not text in its encoding. */
  undecoded = false;
  /** A bit for each row, in pages that are made on demand. */
  private readonly pages: (Uint8Array | undefined)[] = [];
  private readonly kept = new Map<number, Uint8Array>();

  constructor(
    private readonly archive: Archive,
    readonly table: Table,
    readonly entry: Entry,
    readonly lossless: Encoding | undefined,
    /** Bytes that all entries may still use between them to keep rows. */
    private readonly memory: { left: number },
  ) {}

  has(row: number): boolean {
    const page = this.pages[Math.floor(row / ROWS_PER_PAGE)];
    return page !== undefined && (page[(row % ROWS_PER_PAGE) >> 3]! & (1 << (row % 8))) !== 0;
  }

  /** Adds a row that is not there yet. If all come with their bytes and fit, `read` needs no pass. */
  add(row: number, bytes?: Uint8Array): void {
    const page = (this.pages[Math.floor(row / ROWS_PER_PAGE)] ??= new Uint8Array(ROWS_PER_PAGE / 8));
    page[(row % ROWS_PER_PAGE) >> 3]! |= 1 << (row % 8);
    if (bytes && this.kept.size === this.count && bytes.length + ROW_COST <= this.memory.left) {
      this.memory.left -= bytes.length + ROW_COST;
      this.kept.set(row, copyOf(bytes));
    }
    this.count++;
  }

  /** As raw batches spell them. The search has checked the entry to its end, so this stops at the last of them. */
  async *read(job: Job): AsyncGenerator<Uint8Array> {
    const { kept } = this;
    if (this.count === 0) return;
    if (kept.size === this.count) {
      yield concat([...kept].sort(([a], [b]) => a - b).map(([, bytes]) => bytes));
      return;
    }
    let left = this.count;
    for await (const { bytes, firstRow, count } of new RowScan(this.archive, this.entry, {
      ...job,
      lossless: this.lossless,
    }).batches()) {
      await yieldToForeground(job);
      const lines: Uint8Array[] = [];
      for (let row = firstRow, start = 0; row < firstRow + count; row++) {
        const end = indexOf(bytes, LF, start) + 1;
        if (this.has(row)) lines.push(bytes.subarray(start, end));
        start = end;
      }
      if (lines.length > 0) yield concat(lines);
      if ((left -= lines.length) === 0) return;
    }
  }
}
