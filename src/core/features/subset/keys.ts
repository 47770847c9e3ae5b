import { allocate, toRaw, type Raw } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { LF, NULL_FIELD, TAB } from '../../rows/copy-text.ts';
import { KEY_FORMS } from '../../rows/equality.ts';
import type { KeySide } from './links.ts';

/** The cells of one row's key columns. A slot is a place in the list of those columns. */
export interface KeyCells {
  cell(slot: number): Raw;
}

/** The value of a key in a row. One with a NULL in it refers to nothing, and has none. */
export type KeyReader = (cells: KeyCells) => Raw | undefined;

export function keyReader({ columns, forms }: KeySide, keyColumns: readonly string[]): KeyReader {
  const parts = columns.map((name, at) => ({
    slot: keyColumns.indexOf(name),
    normalize: KEY_FORMS[forms[at]!],
  }));
  return (cells) => {
    let value: Raw | undefined;
    for (const { slot, normalize } of parts) {
      const field = cells.cell(slot);
      if (field === NULL_FIELD) return undefined;
      value = value === undefined ? normalize(field) : `${value}\t${normalize(field)}`;
    }
    return value;
  };
}

export function positionsOf(
  table: Table,
  columns: readonly Column[],
  keyColumns: readonly string[],
): number[] {
  return keyColumns.map((name) => {
    const position = columns.findIndex((column) => column.name === name);
    if (position >= 0) return position;
    throw new DumpError('unsupported', `The rows of ${table.qualifiedName} lack the key column "${name}".`);
  });
}

/** Steps through rows that are spelt as in a raw batch, and looks no further into a row than it is asked to. */
export class RowCursor implements KeyCells {
  private text: Raw = '';
  private start = 0;
  private end = -1;

  /** `positions` has the place in a row of each slot. */
  constructor(private readonly positions: readonly number[]) {}

  load(text: Raw): void {
    this.text = text;
    this.end = -1;
  }

  next(): void {
    this.start = this.end + 1;
    this.end = this.text.indexOf('\n', this.start);
  }

  /** Where the row is in its batch, with its line end. */
  get bounds(): [start: number, end: number] {
    return [this.start, this.end + 1];
  }

  cell(slot: number): Raw {
    const { text, end } = this;
    let from = this.start;
    for (let skip = this.positions[slot]!; skip > 0; skip--) from = text.indexOf('\t', from) + 1;
    let to = from;
    while (to < end && text.charCodeAt(to) !== TAB) to++;
    return text.slice(from, to);
  }
}

const ROWS_PER_STEP = 4096;

/** Rows with the same hash, as chains of row numbers that count from 1 and end in 0. */
interface HashIndex {
  heads: Uint32Array;
  next: Uint32Array;
}

function hashOf(value: Raw): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < value.length; at++) hash = Math.imul(hash ^ value.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

/**
 * The key columns of a stretch of rows, packed, so that a chain of keys is followed by look-ups and not by
 * reading the table once for each step.
 */
export class KeyWindow {
  count = 0;
  private bytes = allocate(1024);
  private offsets = new Uint32Array(256);
  private readonly indexes = new Map<KeyReader, HashIndex>();
  private readonly cursor: RowCursor;

  constructor(
    readonly firstRow: number,
    private readonly width: number,
    /** How many keys may be looked up. */
    private readonly keys: number,
  ) {
    this.cursor = new RowCursor(Array.from({ length: width }, (_, slot) => slot));
  }

  /** Bytes of memory, with the indexes that may yet be built. */
  get cost(): number {
    return this.bytes.length + this.offsets.byteLength + this.count * this.keys * 6;
  }

  add(cells: KeyCells): void {
    let end = this.offsets[this.count]!;
    for (let slot = 0; slot < this.width; slot++) {
      const field = cells.cell(slot);
      if (end + field.length >= this.bytes.length) {
        this.bytes = moved(this.bytes, allocate(Math.ceil((end + field.length + 1) * 1.5)));
      }
      for (let at = 0; at < field.length; at++) this.bytes[end++] = field.charCodeAt(at);
      this.bytes[end++] = slot === this.width - 1 ? LF : TAB;
    }
    if (++this.count === this.offsets.length) {
      this.offsets = moved(this.offsets, new Uint32Array(Math.ceil(this.count * 1.5)));
    }
    this.offsets[this.count] = end;
  }

  /** Makes a key ready for `find`. No row may be added afterwards. */
  async index(read: KeyReader, job: Job): Promise<void> {
    if (this.indexes.has(read)) return;
    const heads = new Uint32Array((this.count >>> 1) | 1);
    const next = new Uint32Array(this.count);
    for (let first = 0; first < this.count; first += ROWS_PER_STEP) {
      await yieldToForeground(job);
      const end = Math.min(first + ROWS_PER_STEP, this.count);
      this.load(first, end);
      for (let at = first; at < end; at++) {
        this.cursor.next();
        const value = read(this.cursor);
        if (value === undefined) continue;
        const bucket = hashOf(value) % heads.length;
        next[at] = heads[bucket]!;
        heads[bucket] = at + 1;
      }
    }
    this.indexes.set(read, { heads, next });
  }

  /** Visits the rows in which a key has this value. */
  find(read: KeyReader, value: Raw, visit: (row: number, cells: KeyCells) => void): void {
    const { heads, next } = this.indexes.get(read)!;
    for (let link = heads[hashOf(value) % heads.length]!; link > 0; link = next[link - 1]!) {
      this.load(link - 1, link);
      this.cursor.next();
      if (read(this.cursor) === value) visit(this.firstRow + link - 1, this.cursor);
    }
  }

  private load(first: number, end: number): void {
    this.cursor.load(toRaw(this.bytes, this.offsets[first], this.offsets[end]));
  }
}

function moved<T extends Uint8Array | Uint32Array>(from: T, to: T): T {
  to.set(from);
  return to;
}
