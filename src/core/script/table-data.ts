import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { fromRaw, indexOf, lastIndexOf, toRaw, type Raw } from '../base/bytes.ts';
import { DumpError, isDamage } from '../base/errors.ts';
import { plural } from '../base/format.ts';
import type { Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';
import { catalogOf } from '../catalog/catalog.ts';
import { RowAssembler, type AssemblyOptions } from '../rows/assembler.ts';
import { skipPolicy } from '../rows/bad-rows.ts';
import { isCopyData, statedNames } from '../rows/columns.ts';
import { CopyParser, type CopyState } from '../rows/copy-parser.ts';
import { joinLines, LF, splitLines } from '../rows/copy-text.ts';
import { InsertStatements } from '../rows/insert-outputs.ts';
import { InsertParser } from '../rows/insert-parser.ts';
import { CUT_SHORT, type Fault, type Parsed, type RowParser } from '../rows/parser.ts';
import type { EditedEntry } from './edits.ts';

const END_MARKER = fromRaw('\n\\.');
/** Longer than any ending. */
const TAIL = 16;

// openGauss adds the semicolon.
const COPY_ENDING = /(^|\n)\\\.\n+(;\n+)?$/;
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

/** Whether `checkedData` would pass all of a table's data. */
export function isSoundData(entry: Entry, data: Raw): boolean {
  return !data.includes('\0') && (entry.raw('copySql') ? COPY_ENDING : INSERT_ENDING).test(data.slice(-TAIL));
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

export interface SalvageOptions {
  /** The columns of the rows, or for INSERTs that list none, of the table. */
  names?: string[];
  /** Whether the data is pg_dump's own, rather than part of a file that people may have edited. */
  strict: boolean;
  maySkip?: AssemblyOptions['maySkip'];
  /** The numbers of rows to leave out besides those that cannot be read. */
  unwanted?: readonly number[];
}

export function salvageOptions(archive: Archive, entry: Entry, job: Job): SalvageOptions {
  const table = catalogOf(archive).tableOf(entry);
  const defined = table?.definition ? table.columnsBefore(entry).map(({ name }) => name) : [];
  const names =
    table && (statedNames(table, entry) ?? (defined.length > 0 && !isCopyData(entry) ? defined : undefined));
  return { names, strict: archive.hasToc, maySkip: skipPolicy(archive, entry, job) };
}

/** Gives the good rows of COPY in the dump's own bytes. */
class CopyLines implements RowParser {
  private number = 0;
  private endsLine = false;

  constructor(
    private readonly parser: CopyParser,
    private readonly unwanted: ReadonlySet<number>,
  ) {}

  get state(): CopyState {
    return this.parser.state;
  }

  parse(lines: Uint8Array): Parsed {
    const parsed = this.parser.parse(lines);
    let bytes = lines.subarray(0, parsed.count > 0 ? parsed.used : 0);
    if (this.state.ended && parsed.count > 0) bytes = bytes.subarray(0, lastIndexOf(bytes, END_MARKER) + 1);
    if (this.unwanted.size > 0) {
      const kept = splitLines(toRaw(bytes)).filter((_, at) => !this.unwanted.has(this.number + at + 1));
      bytes = fromRaw(joinLines(kept));
    }
    this.endsLine = lines.at(-1) === LF;
    this.number += parsed.count + (parsed.fault ? 1 : 0);
    return { ...parsed, bytes };
  }

  end(): Fault | undefined {
    return this.parser.end() ?? (this.endsLine ? undefined : CUT_SHORT);
  }
}

/** Gives the good rows of data that may be damaged, always properly ended. */
export async function* salvagedData(
  entry: EditedEntry,
  data: ByteStream,
  onLoss: (error: DumpError, kept: string) => void,
  { names, strict, maySkip, ...options }: SalvageOptions,
): ByteStream {
  const unwanted = new Set(options.unwanted);
  const statements = isCopyData(entry)
    ? undefined
    : new InsertStatements(entry.encoding, names?.length, strict, unwanted, entry.editInsert);
  const parser = statements
    ? new InsertParser(entry, statements, strict, {})
    : new CopyLines(new CopyParser(entry.encoding, strict, { names }), unwanted);
  const assembler = new RowAssembler(entry, parser, { maySkip, unlimited: true });
  try {
    for await (const { bytes } of assembler.assemble(data)) yield bytes;
  } catch (error) {
    if (!isDamage(error)) throw error;
    const isSure = error.code === 'truncated' || error.details.badRows !== undefined || assembler.row === 0;
    onLoss(error, `Kept ${plural(assembler.row, 'row')}${isSure ? '' : ', which may hold wrong values'}.`);
  }
  if (statements?.isOpen) yield fromRaw(';');
  yield fromRaw(!statements ? '\\.\n\n\n' : assembler.row > 0 ? '\n\n\n' : '\n\n');
}
