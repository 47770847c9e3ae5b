import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import { concat, copyOf, indexOf } from '../../base/bytes.ts';
import type { Encoding } from '../../base/encoding.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { LF } from '../../rows/copy-text.ts';
import { bytesWithoutTags } from '../../rows/lossless.ts';
import type { RawBatch } from '../../rows/row.ts';
import { RowScan } from '../../rows/scan.ts';

const ROWS_PER_PAGE = 4096;
/** What a kept row costs beyond its bytes. */
const ROW_COST = 200;

/** A set of rows, as a bit for each, in pages that are made on demand. */
export class RowNumbers {
  count = 0;
  private readonly pages: (Uint8Array | undefined)[] = [];

  has(row: number): boolean {
    const page = this.pages[Math.floor(row / ROWS_PER_PAGE)];
    return page !== undefined && (page[(row % ROWS_PER_PAGE) >> 3]! & (1 << (row % 8))) !== 0;
  }

  /** Adds a row that is not there yet. */
  add(row: number): void {
    const page = (this.pages[Math.floor(row / ROWS_PER_PAGE)] ??= new Uint8Array(ROWS_PER_PAGE / 8));
    page[(row % ROWS_PER_PAGE) >> 3]! |= 1 << (row % 8);
    this.count++;
  }
}

/** Which rows of one `TABLE DATA` entry belong to a subset. */
export class TakenRows extends RowNumbers {
  /** Known once the entry has been read. */
  columns: readonly Column[] = [];
  /** Whether the entry has bytes that are not text in its encoding. */
  undecoded = false;
  private readonly kept = new Map<number, Uint8Array>();

  constructor(
    private readonly archive: Archive,
    readonly table: Table,
    readonly entry: Entry,
    readonly lossless: Encoding | undefined,
    /** Bytes that all entries may still use between them to keep rows. */
    private readonly memory = { left: 0 },
  ) {
    super();
  }

  /** All rows of the entry, taken or not. */
  async *scan(job: Job, ahead = true): AsyncGenerator<RawBatch> {
    const { archive, entry, lossless } = this;
    for await (const batch of new RowScan(archive, entry, { ...job, ahead, lossless }).batches()) {
      await yieldToForeground(job);
      this.columns = batch.columns;
      this.undecoded ||= batch.undecoded;
      yield batch;
    }
  }

  /** A batch of `scan`, as a condition must see it. */
  untagged(batch: RawBatch): RawBatch {
    return { ...batch, bytes: bytesWithoutTags(batch.bytes, this.lossless) };
  }

  /** If all rows come with their bytes and fit, `read` needs no pass. */
  override add(row: number, bytes?: Uint8Array): void {
    if (bytes && this.kept.size === this.count && bytes.length + ROW_COST <= this.memory.left) {
      this.memory.left -= bytes.length + ROW_COST;
      this.kept.set(row, copyOf(bytes));
    }
    super.add(row);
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
    for await (const { bytes, firstRow, count } of this.scan(job, false)) {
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
