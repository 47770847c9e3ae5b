import { printable } from '../base/printable.ts';
import type { Row } from './row.ts';

/** One long value should not push every other row's cells out of sight. It is still shown whole. */
const WIDEST_COLUMN = 60;

/** Aligned text. The first rows set the widths, so that the rest can stream. */
export class TextTable {
  private widths: number[] | undefined;
  private waiting: string[][];

  constructor(
    names: readonly string[],
    private readonly rightAligned: readonly boolean[],
    private readonly displayWidth: (text: string) => number,
  ) {
    this.waiting = [names.map(printable)];
  }

  add(rows: readonly Row[]): string {
    for (const row of rows)
      this.waiting.push(row.map((cell) => (cell === null ? '(null)' : printable(cell))));
    return this.widths || this.waiting.length > 1000 ? this.flush() : '';
  }

  flush(): string {
    const rows = this.waiting;
    this.waiting = [];
    if (!this.widths) {
      this.widths = rows[0]!.map((_, at) =>
        rows.reduce((most, row) => Math.max(most, this.widthOf(row[at]!)), 0),
      );
      const rule = this.widths.map((width) => '-'.repeat(width));
      rows.splice(1, 0, rule);
    }
    return rows
      .map((row) => `${row.map((cell, at) => this.pad(cell, at, row.length)).join('  ')}\n`)
      .join('');
  }

  private widthOf(cell: string): number {
    // Measuring is slow, and the start of a long value fills its column.
    return Math.min(this.displayWidth(cell.slice(0, 8 * WIDEST_COLUMN)), WIDEST_COLUMN);
  }

  private pad(cell: string, at: number, width: number): string {
    const padding = ' '.repeat(Math.max(0, this.widths![at]! - this.widthOf(cell)));
    return this.rightAligned[at] ? padding + cell : at === width - 1 ? cell : cell + padding;
  }
}
