import { MiB } from '../../core/base/bytes.ts';
import { DumpError, type Notice } from '../../core/base/errors.ts';
import { formatCount } from '../../core/base/format.ts';
import { throwIfCancelled, type Job } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import type { FormatOptions } from '../../core/rows/formats.ts';
import type { Row } from '../../core/rows/row.ts';
import type { CellPosition, Column, FindRequest, Page, PageRequest, RowFormat } from '../../protocol/rows.ts';
import type { OutputJob } from '../handler.ts';
import { truncateCell } from './values.ts';

const FIRST_STEP = 2;
const MAX_ROWS = 4096;
const MAX_TEXT = 2 * MiB;

export type WholePage = Omit<Page, 'rows'> & {
  rows: Row[];
  /** The rows as COPY fields. Only this form tells an invalid byte from the text \xNN. */
  fields: string[][];
};

/** Rows that a grid can show. Paging, find, the value pane, copy and export are written against this, once. */
export interface RowSet {
  readonly columns: readonly Column[];
  /** What the row formats need to know of the columns, and the table that SQL loads. */
  readonly formatting: FormatOptions;
  /** How many rows are known so far. */
  readonly rows: number;
  /** Whether `rows` is known to be all of them, before `count` has ended. */
  readonly final?: boolean;
  /** How many rows can be paged without a long search. */
  readonly pageable: number;
  /** Why the rows stop early, once that has been met. */
  readonly damage: DumpError | undefined;
  /** About the filter and the order. They are complete once `count` has ended. */
  readonly notices?: readonly Notice[];

  /** Makes `rows` final. After a stop it goes on from where it was. */
  count(job: Job): Promise<void>;
  /** Whole values. Fewer rows than `count` means that they end there. */
  page(start: number, count: number, job: Job): Promise<WholePage>;
  /** Starts next to `from`, which may lie just outside its row, and does not wrap around. */
  find(request: FindRequest, job: Job): Promise<CellPosition | undefined>;
  /** Every row and column, in one pass. */
  export(format: RowFormat, job: OutputJob): ByteStream;
  close(): void;
}

export function columnKind(category: string | undefined): Column['kind'] {
  return category === 'number' || category === 'bytes' ? category : 'text';
}

/** Whole rows, a few at a time where they are large: a screenful of files in `bytea` may not fit in memory. */
export async function* readInSteps(
  set: RowSet,
  start: number,
  end: number,
  job: Job,
): AsyncGenerator<WholePage> {
  for (let row = start, step = FIRST_STEP; row < end;) {
    throwIfCancelled(job);
    const wanted = Math.min(step, end - row);
    const page = await set.page(row, wanted, job);
    yield page;
    if (page.rows.length < wanted) return;
    row += wanted;
    const text = page.rows.flat().reduce((sum, cell) => sum + (cell?.length ?? 0) + 1, 1);
    step = Math.min(Math.ceil((wanted * MAX_TEXT) / text), wanted * 32, MAX_ROWS);
  }
}

export async function readPage(set: RowSet, request: PageRequest, job: Job): Promise<Page> {
  const { start, count, firstColumn, columns } = request;
  const page: Page = { rows: [] };
  for await (const step of readInSteps(set, start, Math.min(start + count, set.pageable), job)) {
    page.rows.push(
      ...step.rows.map((row) => row.slice(firstColumn, firstColumn + columns).map(truncateCell)),
    );
    if (step.sourceRows) (page.sourceRows ??= []).push(...step.sourceRows);
    if (step.changes) (page.changes ??= []).push(...step.changes);
    if (step.origins) (page.origins ??= []).push(...step.origins);
  }
  return page;
}

export async function readRow(set: RowSet, row: number, job: Job): Promise<Row> {
  const [found] = (await set.page(row, 1, job)).rows;
  if (!found) throw set.damage ?? new DumpError('not-found', `There is no row ${formatCount(row + 1)}.`);
  return found;
}
