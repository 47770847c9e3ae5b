import type { Entry } from '../archive/entry.ts';
import { fromRaw, indexOf, toRaw } from '../base/bytes.ts';
import { DumpError, isDamage } from '../base/errors.ts';
import { plural } from '../base/format.ts';
import type { ByteStream } from '../base/streams.ts';

const LF = 0x0a;
const QUOTE = 0x27;
const DOUBLE_QUOTE = 0x22;
const VALUES = 'VALUES';
/** Longer than any ending. */
const TAIL = 16;

const COPY_ENDING = /(^|\n)\\\.\n+$/;
const INSERT_ENDING = /(^|;\n)\n\n$/;
// psql takes the end of its input for the end of the rows, and would commit them. This line makes the COPY fail.
const FAILING_LINE = '\n\\. The dump is damaged here.\n';

function tailOf(pieces: readonly Uint8Array[]): string {
  return pieces.reduce((tail, piece) => (tail + toRaw(piece.subarray(-TAIL))).slice(-TAIL), '');
}

function cutShort(entry: Entry): DumpError {
  const message = entry.raw('copySql')
    ? 'The rows stop without their end marker, so some may be missing.'
    : 'The INSERT statements stop before their end, so rows may be missing.';
  return new DumpError('truncated', message, { entry: entry.reference });
}

/** No text in PostgreSQL holds a zero byte, but the framing that a wrong chunk length lets through does. */
async function* untilZeroByte(entry: Entry, data: ByteStream): ByteStream {
  for await (const piece of data) {
    const zero = indexOf(piece, 0);
    yield zero < 0 ? piece : piece.subarray(0, zero);
    if (zero >= 0) throw new DumpError('corrupt', 'The rows hold a zero byte.', { entry: entry.reference });
  }
}

/** Passes a table's data on unchanged. Its ending is held back until all of it is known to be sound. */
export async function* checkedData(entry: Entry, data: ByteStream): ByteStream {
  const copy = !!entry.raw('copySql');
  const held: Uint8Array[] = [];
  try {
    for await (const piece of untilZeroByte(entry, data)) {
      if (piece.length >= TAIL) yield* held.splice(0);
      held.push(piece);
    }
    if (!(copy ? COPY_ENDING : INSERT_ENDING).test(tailOf(held))) throw cutShort(entry);
  } catch (error) {
    if (copy) yield fromRaw(FAILING_LINE);
    throw error;
  }
  yield* held;
}

/** Finds where complete rows or statements end, across the edges of pieces. */
interface Cutter {
  /** How many bytes of the piece finish something, or 0. */
  cut(piece: Uint8Array): number;
  /** Set when nothing after the last cut should be read. */
  stopped?: 'end' | 'malformed';
  count: number;
  isOpen?: boolean;
}

/** Stops at a row of another width than the first, which would make the server refuse the whole COPY. */
class RowCutter implements Cutter {
  stopped?: 'end' | 'malformed';
  count = 0;
  private width: number | undefined;
  private tabs = 0;
  private start = '';

  cut(piece: Uint8Array): number {
    let from = 0;
    for (let end; !this.stopped && (end = indexOf(piece, LF, from)) >= 0; from = end + 1) {
      this.scan(piece, from, end);
      if (this.start === '\\.') this.stopped = 'end';
      else if (this.tabs !== (this.width ??= this.tabs)) this.stopped = 'malformed';
      if (this.stopped) return from;
      this.count++;
      this.tabs = 0;
      this.start = '';
    }
    if (!this.stopped) this.scan(piece, from, piece.length);
    return from;
  }

  private scan(piece: Uint8Array, from: number, end: number): void {
    for (let at = from; at < end && this.start.length < 3; at++)
      this.start += String.fromCharCode(piece[at]!);
    for (let at = from; at < end; at++) if (piece[at] === 0x09) this.tabs++;
  }
}

/**
 * Cuts after each statement, and after each row of one: `--rows-per-insert` can put a whole table into one.
 * pg_dump doubles quotes and never escapes them, so counting them tells what is in a string.
 */
class StatementCutter implements Cutter {
  count = 0;
  /** Whether the last cut was after a row, so that its statement lacks an end. */
  isOpen = false;
  private quote = 0;
  private depth = 0;
  private inRow = false;
  /** The last bytes outside quotes and parentheses, without white space. */
  private before = '';

  cut(piece: Uint8Array): number {
    let end = 0;
    for (let at = 0; at < piece.length; at++) {
      const byte = piece[at]!;
      if (this.quote) {
        if (byte === this.quote) this.quote = 0;
      } else if (byte === QUOTE || byte === DOUBLE_QUOTE) this.quote = byte;
      else if (this.finishes(String.fromCharCode(byte))) end = at + 1;
    }
    return end;
  }

  private finishes(character: string): boolean {
    if (character === ';') {
      if (!this.isOpen) this.count++;
      this.isOpen = false;
      this.depth = 0;
      this.before = '';
      return true;
    }
    if (character === '(' && this.depth++ === 0) {
      this.inRow = this.before === VALUES || (this.isOpen && this.before === ',');
      this.before = '';
    } else if (character === ')' && --this.depth === 0 && this.inRow) {
      this.count++;
      this.isOpen = true;
      return true;
    } else if (this.depth === 0 && character > ' ')
      this.before = (this.before + character).slice(-VALUES.length);
    return false;
  }
}

/** Gives the complete rows of data that may be damaged, always properly ended. */
export async function* salvagedData(
  entry: Entry,
  data: ByteStream,
  onLoss: (error: DumpError, kept: string) => void,
): ByteStream {
  const copy = !!entry.raw('copySql');
  const cutter: Cutter = copy ? new RowCutter() : new StatementCutter();
  const unfinished: Uint8Array[] = [];
  try {
    for await (const piece of untilZeroByte(entry, data)) {
      const end = cutter.cut(piece);
      if (end > 0) yield* [...unfinished.splice(0), piece.subarray(0, end)];
      if (cutter.stopped === 'malformed') {
        throw new DumpError('corrupt', 'A row has the wrong number of cells.', { entry: entry.reference });
      }
      // After the end marker, reading on is only for the checksum.
      if (!cutter.stopped) unfinished.push(piece.subarray(end));
    }
    const rest = cutter.count > 0 ? '\n\n\n' : '\n\n';
    if (copy ? !cutter.stopped : tailOf(unfinished) !== rest) throw cutShort(entry);
  } catch (error) {
    if (!isDamage(error)) throw error;
    const kept = `Kept ${plural(cutter.count, 'row')}`;
    onLoss(
      error,
      error.code === 'truncated' || !cutter.count ? `${kept}.` : `${kept}, which may hold wrong values.`,
    );
  }
  if (cutter.isOpen) yield fromRaw(';');
  yield fromRaw(copy ? '\\.\n\n\n' : cutter.count > 0 ? '\n\n\n' : '\n\n');
}
