import type { Entry } from '../archive/entry.ts';
import { concat, copyOf, indexOf, KiB, lastIndexOf, MiB, NO_BYTES } from '../base/bytes.ts';
import { isDamage } from '../base/errors.ts';
import { formatBytes } from '../base/format.ts';
import type { ByteStream } from '../base/streams.ts';
import { badRowsError, rowError, withBadRow, type BadRows } from './bad-rows.ts';
import { isCopyData } from './columns.ts';
import { LF } from './copy-text.ts';
import { LongRow, MAX_ROW, withinStringLimit } from './long-row.ts';
import { CUT_SHORT, type Fault, type Parsed, type RowParser } from './parser.ts';

const SMALL = 64 * KiB;
const TOO_LARGE: Fault = { code: 'limit', problem: `is larger than ${formatBytes(MAX_ROW)}` };

/** How far a reading has come. */
export interface RowPlace {
  /** Good rows before it. */
  row: number;
  /** Decoded bytes before it. */
  position: number;
  bad?: BadRows;
}

export interface AssemblyOptions {
  from?: RowPlace;
  /** Whether to go on after this bad row. The error for all of them is then thrown after the last good row. */
  maySkip?: (fault: Fault) => Promise<boolean>;
  /** Which columns a row that is over the limit must keep. Without it, such a row is a bad one. */
  isUsed?: (column: string) => boolean;
  /** Lets a COPY row be as long as memory allows. */
  unlimited?: boolean;
  /** Where in the file the row at this position is, for a message. */
  offsetOf?: (position: number) => number | undefined;
}

export interface AssembledRows extends Pick<Parsed, 'bytes' | 'count' | 'undecoded'> {
  /** The place before them. */
  start: RowPlace;
  /** Whether reading could start again at the assembler's present place. */
  resumable: boolean;
}

/** Joins pieces of table data into whole lines for a parser, and deals with the rows that it finds bad. */
export class RowAssembler implements RowPlace {
  row: number;
  position: number;
  bad: BadRows | undefined;
  /** How many rows were over the limit, and lost their unused cells. */
  shortened = 0;

  /** Bytes that are not rows yet. They start at `position`. */
  private pending: Uint8Array[] = [];
  private pendingLength = 0;
  /** A long value of an INSERT is parsed again only when it has doubled, so the work stays linear. */
  private retryAt = 0;
  /** How much the parser is given. It starts small after a bad row, as the parser's work past the next is lost. */
  private step = Infinity;
  private long: LongRow | undefined;

  constructor(
    private readonly entry: Entry,
    private readonly parser: RowParser,
    private readonly options: AssemblyOptions = {},
  ) {
    ({ row: this.row, position: this.position, bad: this.bad } = options.from ?? { row: 0, position: 0 });
  }

  /** Where the next piece must start. */
  get reached(): number {
    return this.position + (this.long?.length ?? this.pendingLength);
  }

  /** Damage is thrown after the whole rows that came before it. */
  async *assemble(pieces: ByteStream): AsyncGenerator<AssembledRows> {
    try {
      let inPieces = true;
      try {
        for await (const piece of pieces) {
          inPieces = false;
          // Finishing the open row by itself saves copying a large piece.
          const isOpen = this.long !== undefined || (this.pendingLength > 0 && piece.length > SMALL);
          const split = isOpen ? indexOf(piece, LF) + 1 : 0;
          if (split > 0) yield* this.take(piece.subarray(0, split));
          if (split < piece.length) yield* this.take(piece.subarray(split));
          inPieces = true;
        }
      } catch (error) {
        if (inPieces && isDamage(error)) yield* this.parse(false, true);
        throw error;
      }
      yield* this.parse(true);
      const fault = this.long ? CUT_SHORT : this.parser.end(this.pending[0] ?? NO_BYTES);
      if (fault) throw this.errorFor(fault);
    } catch (error) {
      throw this.bad && isDamage(error) ? badRowsError(this.entry, this.bad, error) : error;
    }
    if (this.bad) throw badRowsError(this.entry, this.bad);
  }

  /** Copies what is still needed of a piece, so that its memory can be used again. */
  detach(piece: Uint8Array): void {
    // Parts of earlier pieces are copies already, and a long row has many.
    for (let at = this.pending.length - 1; this.pending[at]?.buffer === piece.buffer; at--)
      this.pending[at] = copyOf(this.pending[at]!);
  }

  private async *take(part: Uint8Array): AsyncGenerator<AssembledRows> {
    const lineEnd = indexOf(part, LF);
    const rowLength = this.pendingLength + (lineEnd < 0 ? part.length : lineEnd);
    if (!this.long && rowLength > MAX_ROW) this.startLongRow();
    if (this.long) return void (yield* this.takeLong(this.long, part, lineEnd));
    this.pending.push(part);
    this.pendingLength += part.length;
    if (this.pendingLength >= this.retryAt && lineEnd >= 0) yield* this.parse(false);
  }

  private startLongRow(): void {
    const { isUsed, maySkip, unlimited } = this.options;
    const { names } = this.parser.state;
    const isCopy = isCopyData(this.entry);
    if (isCopy && unlimited) return;
    if (!isCopy || !names || !(isUsed ?? maySkip)) throw this.errorFor(TOO_LARGE);
    const long = (this.long = new LongRow((cell) => isUsed?.(names[cell] ?? '') ?? false));
    long.tooLarge = !isUsed;
    for (const part of this.pending.splice(0)) long.add(part);
    this.pendingLength = 0;
  }

  private async *takeLong(long: LongRow, part: Uint8Array, lineEnd: number): AsyncGenerator<AssembledRows> {
    long.add(lineEnd < 0 ? part : part.subarray(0, lineEnd));
    if (long.tooLarge && !this.options.maySkip) throw this.errorFor(TOO_LARGE);
    if (lineEnd < 0) return;
    this.long = undefined;
    const parsed = long.tooLarge ? undefined : this.parser.parse(long.line());
    const start = this.place();
    if (!parsed || parsed.fault) await this.skip(parsed?.fault ?? TOO_LARGE);
    this.position += long.length + 1;
    if (parsed?.count) {
      this.row++;
      this.shortened++;
      yield { ...parsed, start, resumable: true };
    }
    if (lineEnd + 1 < part.length) yield* this.take(part.subarray(lineEnd + 1));
  }

  /** With `isLastTry`, the data has failed already, and a fault in what is left of it is no news. */
  private async *parse(final: boolean, isLastTry = false): AsyncGenerator<AssembledRows> {
    for (;;) {
      const all = concat(this.pending);
      const whole = final ? all.length : lastIndexOf(all, LF) + 1;
      const length = this.step < whole ? indexOf(all, LF, this.step) + 1 || whole : whole;
      if (length === 0) return;
      const { bytes, count, undecoded, used, fault } = withinStringLimit(
        () => this.parser.parse(all.subarray(0, length)),
        'It can still be extracted as SQL.',
      );
      const start = this.place();
      this.advance(all, used);
      this.row += count;
      this.retryAt = whole - used > SMALL && !fault ? Math.min(2 * (whole - used), MAX_ROW - 16 * MiB) : 0;
      if (bytes.length > 0) yield { bytes, count, undecoded, start, resumable: !fault && !final };
      if (fault) {
        if (isLastTry) return;
        if (fault.resume === undefined) throw this.errorFor(fault);
        await this.skip(fault);
        this.advance(all.subarray(used), fault.resume - used);
      } else if (length === whole) return;
      this.step = fault ? 1 : 4 * length;
    }
  }

  private advance(all: Uint8Array, used: number): void {
    this.pending = used < all.length ? [all.subarray(used)] : [];
    this.pendingLength = all.length - used;
    this.position += used;
  }

  private async skip(fault: Fault): Promise<void> {
    if (!(await this.options.maySkip?.(fault))) throw this.errorFor(fault);
    this.bad = withBadRow(this.bad, this.nextNumber(), fault, this.options.offsetOf?.(this.position));
  }

  private place(): RowPlace {
    return { row: this.row, position: this.position, bad: this.bad };
  }

  private nextNumber(): number {
    return this.row + (this.bad?.count ?? 0) + 1;
  }

  private errorFor(fault: Fault): Error {
    return rowError(this.entry, this.nextNumber(), {
      ...fault,
      offset: this.options.offsetOf?.(this.position),
    });
  }
}
