import { concat, copyOf, fromRaw, indexOf, MiB } from '../base/bytes.ts';
import { DumpError } from '../base/errors.ts';
import { NULL_FIELD, TAB } from './copy-text.ts';

/** Just under the longest string that V8 can make. */
export const MAX_ROW = 500 * MiB;

/** A row within the limit can still outgrow the longest string once it is decoded, quoted or escaped. */
export function withinStringLimit<T>(work: () => T, hint: string): T {
  try {
    return work();
  } catch (error) {
    if (
      !(error instanceof Error) ||
      !/Invalid string length|Cannot create a string longer/.test(error.message)
    )
      throw error;
    throw new DumpError('limit', 'A row would take more than 512 MiB as text.', { hint });
  }
}

/** Takes in a COPY row that is over the limit, and keeps only the cells that are used. The others become NULL. */
export class LongRow {
  /** Bytes taken in. */
  length = 0;
  /** Set once the cells that are used are over the limit by themselves. */
  tooLarge = false;
  private readonly kept: Uint8Array[] = [];
  private keptLength = 0;
  private cell = 0;

  constructor(private readonly isUsed: (cell: number) => boolean) {
    this.startCell();
  }

  /** The bytes come without the line end. */
  add(bytes: Uint8Array): void {
    this.length += bytes.length;
    for (let from = 0; !this.tooLarge;) {
      const tab = indexOf(bytes, TAB, from);
      if (this.isUsed(this.cell)) this.keep(copyOf(bytes.subarray(from, tab < 0 ? undefined : tab)));
      if (tab < 0) return;
      from = tab + 1;
      this.cell++;
      this.startCell();
    }
  }

  line(): Uint8Array {
    return concat([...this.kept, fromRaw('\n')]);
  }

  private startCell(): void {
    this.keep(fromRaw((this.cell > 0 ? '\t' : '') + (this.isUsed(this.cell) ? '' : NULL_FIELD)));
  }

  private keep(bytes: Uint8Array): void {
    this.keptLength += bytes.length;
    // No table has this many columns, so it is no row at all.
    this.tooLarge ||= this.keptLength > MAX_ROW || this.cell > 10_000;
    if (this.tooLarge) this.kept.length = 0;
    else this.kept.push(bytes);
  }
}
