import type { Raw } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { NULL_FIELD, TAB } from '../../rows/copy-text.ts';
import type { Side } from './links.ts';
import { KEY_FORMS } from '../../rows/equality.ts';

/** The cells of one row's key columns. A slot is a place in the list of those columns. */
export interface KeyCells {
  cell(slot: number): Raw;
}

/** The value of a key in a row. One with a NULL in it refers to nothing, and has none. */
export type KeyReader = (cells: KeyCells) => Raw | undefined;

export function keyReader({ columns, forms }: Side, keyColumns: readonly string[]): KeyReader {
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
