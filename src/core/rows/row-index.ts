import type { Archive } from '../archive/archive.ts';
import { copyOf, fromUtf8, MiB } from '../base/bytes.ts';
import type { DumpError } from '../base/errors.ts';
import { throwIfCancelled, type Job } from '../base/job.ts';
import { Lock } from '../base/lock.ts';
import { lowerCase } from '../base/text.ts';
import type { Column, Table } from '../catalog/model.ts';
import { isOnlyBadRows } from './bad-rows.ts';
import { decodeFields, decodeRows, sliceRows, toCell, toField } from './copy-text.ts';
import { knownCount, saveCounts, spoilsOneTable } from './counts.ts';
import type { RowFilter } from './filter.ts';
import { isStoredMark, MarkBudget, Marks } from './marks.ts';
import { dataEntries, rowColumns } from './read.ts';
import type { Origin, Row } from './row.ts';
import { SliceCursor, slicesFrom, type Selection, type Slice } from './slices.ts';

export interface IndexOptions {
  withChildren?: boolean;
  /** Makes the filter, if there is one, once the columns are known. */
  filterFor?: (columns: readonly Column[]) => Promise<RowFilter | undefined>;
  budget?: MarkBudget;
}

export interface Page {
  rows: Row[];
  /** The same rows as a raw batch spells them. */
  fields: string[][];
  /** Where each row is in the table without the filter, from 0. */
  numbers: number[];
  origins: Origin[];
}

export interface CellPlace {
  row: number;
  column: number;
}

export interface FindOptions {
  text: string;
  matchCase?: boolean;
  /** The search starts next to this cell, and does not wrap. */
  from: CellPlace;
  backwards?: boolean;
}

const SHARED_BUDGET = new MarkBudget();
/** The first matches of a filter are kept, as a few rows may lie gigabytes apart. */
const KEPT_MATCHES = 16 * MiB;
const SLICE_OVERHEAD = 400;
const MAX_STORED_MARKS = 20_000;

/** Any row of a table at once. Pages can be read before, during and after the pass that `build` makes. */
export class RowIndex {
  /** Rows known so far. */
  rows = 0;
  /** Whether `rows` is final, which a count from an earlier visit can make it before the pass. */
  complete = false;
  /** Whether the pass has nothing left to do. */
  indexed = false;

  /** Why the rows stop early. */
  private stop: DumpError | undefined;
  private readonly passes = new Lock();
  private readonly kept = { slices: [] as Slice[], rows: 0, cost: 0 };
  private idle: SliceCursor | undefined;
  private closed = false;

  private constructor(
    private readonly selection: Selection,
    private readonly marks: Marks,
    private readonly withChildren: boolean | undefined,
  ) {}

  static async open(
    archive: Archive,
    table: Table,
    options: IndexOptions = {},
    job: Job = {},
  ): Promise<RowIndex> {
    const { withChildren, filterFor, budget = SHARED_BUDGET } = options;
    const columns = await rowColumns(archive, table, { ...job, withChildren });
    const filter = await filterFor?.(columns);
    const parts = dataEntries(archive, table, { withChildren });
    const index = new RowIndex({ archive, table, parts, columns, filter }, new Marks(budget), withChildren);
    if (!filter) await index.recall();
    return index;
  }

  /** Why the rows stop early, or else why some are left out. */
  get error(): DumpError | undefined {
    return this.stop ?? this.selection.badRows;
  }

  get columns(): readonly Column[] {
    return this.selection.columns;
  }

  /** Counts the rows and keeps checkpoints. After a stop it goes on from the last one. Damage ends up in `error`. */
  build(job: Job = {}): Promise<void> {
    return this.passes.run(async () => {
      if (this.indexed) return;
      let rows = this.marks.last.ordinal;
      try {
        do {
          for await (const slice of slicesFrom(this.selection, this.marks.last, job, this.marks)) {
            if (this.closed) return;
            rows = slice.ordinal + slice.count;
            this.rows = Math.max(this.rows, rows);
            this.keep(slice);
          }
          await this.selection.archive.load(job);
        } while (this.addParts());
      } catch (error) {
        if (!spoilsOneTable(error)) throw error;
        this.stop = error;
      } finally {
        await this.storeMarks();
      }
      this.rows = rows;
      this.complete = this.indexed = true;
      await saveCounts(this.selection.archive);
    });
  }

  /** Fewer rows than `count` means that they end there; `error` says if that is for damage. */
  async page(start: number, count: number, job: Job = {}): Promise<Page> {
    const page: Page = { rows: [], fields: [], numbers: [], origins: [] };
    for await (const slice of this.slices(start, start + count, job)) {
      const first = Math.max(0, start - slice.ordinal);
      const wanted = Math.min(slice.count - first, count - page.rows.length);
      decodeFields(sliceRows(slice.bytes, first, wanted), this.columns.length).forEach((fields, at) => {
        page.rows.push(fields.map(toCell));
        page.fields.push(fields);
        page.numbers.push(slice.number + (slice.positions?.[first + at] ?? first + at));
      });
      page.origins.push(slice.origin);
    }
    return page;
  }

  async find(options: FindOptions, job: Job = {}): Promise<CellPlace | undefined> {
    const { from, backwards } = options;
    if (!backwards) {
      for await (const place of this.hits(Math.max(from.row, 0), Infinity, options, job)) {
        if (place.row > from.row || place.column > from.column) return place;
      }
      return undefined;
    }
    // Rows decode only forwards, so take the stretches between marks from last to first.
    for (let end = from.row + 1; end > 0;) {
      const start = this.marks.before(end - 1).ordinal;
      let last: CellPlace | undefined;
      for await (const place of this.hits(start, end, options, job)) {
        if (place.row < from.row || (place.row === from.row && place.column < from.column)) last = place;
      }
      if (last) return last;
      end = start;
    }
    return undefined;
  }

  close(): void {
    this.closed = true;
    this.idle?.close();
    this.marks.close();
  }

  /** Takes in the entries that a plain dump has gained, and says whether there were any. */
  private addParts(): boolean {
    const { selection, withChildren } = this;
    const known = selection.parts.length;
    selection.parts = dataEntries(selection.archive, selection.table, { withChildren });
    if (selection.parts.length === known) return false;
    // It may have run to the old end.
    this.idle?.close();
    this.idle = undefined;
    return true;
  }

  private async *hits(start: number, end: number, options: FindOptions, job: Job): AsyncGenerator<CellPlace> {
    const fold = (text: string): string => (options.matchCase ? text : lowerCase(text));
    const wanted = fold(options.text);
    const spelled = toField(wanted);
    for await (const { bytes, ordinal, count } of this.slices(start, end, job)) {
      const total = this.complete ? this.rows : undefined;
      job.onProgress?.({ task: 'Finding', done: ordinal + count, total, unit: 'rows' });
      // Invalid bytes are spelled alike in a field and in a cell.
      const text = fold(fromUtf8(bytes));
      if (!text.includes(spelled) && !text.includes(wanted)) continue;
      for (const [at, cells] of decodeRows(bytes, this.columns.length).entries()) {
        const row = ordinal + at;
        if (row < start || row >= end) continue;
        for (const [column, cell] of cells.entries()) {
          if (cell !== null && fold(cell).includes(wanted)) yield { row, column };
        }
      }
    }
  }

  /** The slices that hold the rows from `start` up to `end`. */
  private async *slices(start: number, end: number, job: Job): AsyncGenerator<Slice> {
    let next = start;
    for (const slice of this.kept.slices) {
      if (next >= end || slice.ordinal + slice.count <= next) continue;
      next = slice.ordinal + slice.count;
      yield slice;
    }
    let cursor: SliceCursor | undefined;
    try {
      while (next < Math.min(end, this.complete ? this.rows : Infinity)) {
        throwIfCancelled(job);
        const slice = cursor?.current;
        if (slice && slice.ordinal <= next && slice.ordinal + slice.count > next) {
          next = slice.ordinal + slice.count;
          this.rows = Math.max(this.rows, next);
          yield slice;
        } else if (!cursor?.suits(next, this.marks.before(next))) {
          cursor?.close();
          cursor = this.cursorFor(next);
        } else if (!(await cursor.advance(job))) break;
      }
    } catch (error) {
      cursor?.close();
      cursor = undefined;
      if (!spoilsOneTable(error)) throw error;
      this.stop = error;
    } finally {
      if (cursor) {
        this.idle?.close();
        this.idle = cursor;
        if (this.closed) cursor.close();
      }
    }
  }

  /** The cursor that the last reader left, if it is of use: then the next page needs no decoding again. */
  private cursorFor(ordinal: number): SliceCursor {
    const { idle } = this;
    const mark = this.marks.before(ordinal);
    if (!idle?.suits(ordinal, mark)) return new SliceCursor(this.selection, mark);
    this.idle = undefined;
    return idle;
  }

  private keep(slice: Slice): void {
    const { kept } = this;
    const skipped = kept.rows - slice.ordinal;
    if (!slice.positions || skipped < 0 || skipped >= slice.count) return;
    const cost = slice.bytes.length + 8 * slice.count + SLICE_OVERHEAD;
    if (kept.cost + cost > KEPT_MATCHES) return;
    const bytes = copyOf(sliceRows(slice.bytes, skipped, slice.count));
    const positions = slice.positions.slice(skipped);
    kept.slices.push({ ...slice, bytes, positions, ordinal: kept.rows, count: positions.length });
    kept.rows += positions.length;
    kept.cost += cost;
  }

  private get section(): string | undefined {
    const { parts, filter } = this.selection;
    return parts.length === 1 && !filter ? `row-marks-1/${parts[0]!.id}` : undefined;
  }

  private async recall(): Promise<void> {
    const { archive, parts } = this.selection;
    const whole = archive.loaded;
    const stored = this.section && (await archive.context.store.load(this.section));
    if (Array.isArray(stored) && stored.every(isStoredMark)) for (const mark of stored) this.marks.add(mark);
    if (!whole) return;
    let rows = 0;
    for (const part of parts) {
      const count = await knownCount(archive, part);
      if (!count) return;
      rows += count.rows;
      if (isOnlyBadRows(count.error)) this.selection.badRows ??= count.error;
      else if ((this.stop = count.error)) break;
    }
    this.rows = rows;
    this.complete = true;
  }

  /** Only marks in uncompressed data are mere positions. */
  private async storeMarks(): Promise<void> {
    const marks = this.marks.all.slice(1);
    if (!this.section || marks.length === 0 || !marks.every(isStoredMark)) return;
    const stride = Math.ceil(marks.length / MAX_STORED_MARKS);
    const spaced = marks.filter((_, at) => at % stride === 0);
    await this.selection.archive.context.store.save(this.section, spaced);
  }
}
