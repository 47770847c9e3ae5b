import type { DumpError, Notice } from '../../core/base/errors.ts';
import type { Job } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import type { FormatOptions } from '../../core/rows/formats.ts';
import type { Row } from '../../core/rows/row.ts';
import type { CellPosition, Column, FindRequest, Page, RowFormat } from '../../protocol/rows.ts';
import type { OutputJob } from '../handler.ts';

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
