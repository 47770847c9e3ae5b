import type { Cursor } from '../archive/data-stream.ts';
import type { Entry } from '../archive/entry.ts';
import type { Column } from '../catalog/model.ts';

/** A value in its type's own text form, or NULL. */
export type Cell = string | null;
export type Row = Cell[];

/** The stretch of stored bytes that some rows came from. */
export interface Origin {
  /** A `TABLE DATA` entry. */
  entry: Entry;
  start: Cursor;
  end: Cursor;
}

/**
 * Whole rows as COPY text in one spelling, whatever the dump holds: valid UTF-8, a cell for each column, LF
 * after each row, no end marker, and the escapes `\N \\ \b \f \n \r \t \v`. The only other is `\xNN`, for a
 * byte that is not text in the dump's encoding. So equal values are equal bytes.
 */
export interface RawBatch {
  /** The same for every batch of one read. */
  columns: readonly Column[];
  /** How many rows of this read came before, whether they passed a filter or not. */
  firstRow: number;
  origin: Origin;
  bytes: Uint8Array;
  count: number;
  /** Whether `\xNN` may occur. */
  undecoded: boolean;
}
