import { concat, fromHex, fromRaw, indexOf, toRaw, type Raw } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { unescapeBytea } from '../../sql/bytea.ts';
import { tokenAt } from '../../sql/tokens.ts';
import type { StoredPiece, StoredReader } from '../data-stream.ts';
import { MAX_STATEMENT } from './limits.ts';
import type { Run } from './plain-entry.ts';
import { withoutAddedReturns } from './sql-lines.ts';
import { StatementEnd } from './statement-end.ts';

/** What a reader needs of the pass. */
export interface Pass {
  /** Moves the pass on by one read. */
  step(): Promise<void>;
  read(offset: number, length: number): Promise<Uint8Array>;
}

const CR = 0x0d;
const LINE_END = fromRaw('\n');

export function shrank(offset: number): DumpError {
  return new DumpError('truncated', 'The file became shorter while it was read.', { offset });
}

/** Statements of one run that stand together in the file. */
export interface Turn {
  offset: number;
  bytes: Uint8Array;
}

/** The parts between the gaps of a run that lies within its weave. */
export async function turnsOf(pass: Pass, run: Run, from = run.start): Promise<Turn[]> {
  const bytes = await pass.read(from, run.end - from);
  if (bytes.length < run.end - from) throw shrank(from);
  const edges = [run.start, ...(run.gaps ?? []), run.end];
  const turns: Turn[] = [];
  for (let at = 0; at < edges.length; at += 2) {
    const [offset, end] = [Math.max(edges[at]!, from), edges[at + 1]!];
    if (end >= from) turns.push({ offset, bytes: bytes.subarray(offset - from, end - from) });
  }
  return turns;
}

export function withLineFeedsOnly(bytes: Uint8Array, { addedReturns }: Run): Uint8Array {
  const clean = addedReturns === 0 || indexOf(bytes, CR) < 0;
  return clean ? bytes : fromRaw(withoutAddedReturns(toRaw(bytes), addedReturns));
}

/** The bytes of a run as they are in the file, following the pass while it is still in the run. */
async function* piecesOf(
  pass: Pass,
  run: Run,
  from: number,
  nextSize: () => number,
): AsyncGenerator<StoredPiece> {
  // A piece never ends in CRs that may belong to a line end.
  for (let offset = from, held = 0; ;) {
    while (run.open && offset + held >= run.end) await pass.step();
    if (run.gaps) {
      while (run.open) await pass.step();
      const turns = await turnsOf(pass, run, offset);
      const bytes = concat(turns.flatMap((turn) => [LINE_END, turn.bytes]).slice(1));
      if (offset < run.end) yield { bytes, start: { offset }, end: { offset: run.end } };
      break;
    }
    const length = Math.min(held + nextSize(), run.end - offset);
    if (length <= 0) break;
    const isLast = !run.open && offset + length === run.end;
    const read = await pass.read(offset, length);
    if (read.length < length && read.length <= held) {
      throw shrank(offset);
    }
    for (held = 0; !isLast && held < run.addedReturns && read[read.length - 1 - held] === CR;) held++;
    const bytes = read.subarray(0, read.length - held);
    if (bytes.length > 0) yield { bytes, start: { offset }, end: { offset: (offset += bytes.length) } };
  }
  if (run.error) throw run.error;
}

/** The rows of a run as an archive stores them: with LF line ends, and followed by `ending`. */
export function rowsReader(
  pass: Pass,
  run: Run,
  ending: Raw,
  inspect: (bytes: Uint8Array) => void,
): StoredReader {
  return async function* (from, nextSize) {
    for await (const piece of piecesOf(pass, run, from?.offset ?? run.start, nextSize)) {
      inspect(piece.bytes);
      yield { ...piece, bytes: withLineFeedsOnly(piece.bytes, run) };
    }
    const cursor = { offset: run.end };
    yield { bytes: fromRaw(run.unterminated ? `;${ending}` : ending), start: cursor, end: cursor };
  };
}

const WRITE_CALL = /lowrite\s*\(\s*\d+\s*,\s*(?:E?'\\{1,2}x([\da-f]*)'\s*\))?/i;

function bytesWritten(statement: Raw, standardStrings: boolean, offset: number): Uint8Array {
  const call = WRITE_CALL.exec(statement);
  if (call?.[1] !== undefined && call[1].length % 2 === 0) return fromHex(call[1]);
  // Before 9.0, bytes are written in bytea's escape format.
  const literal =
    call && call[1] === undefined
      ? tokenAt(statement, call.index + call[0].length, standardStrings)
      : undefined;
  if (literal?.kind !== 'string' || literal.value.startsWith('\\x')) {
    throw new DumpError('corrupt', 'A call of lowrite does not hold valid bytes.', { offset });
  }
  return unescapeBytea(literal.value);
}

/** The bytes that a run of `lowrite` calls writes. */
export function largeObjectReader(pass: Pass, run: Run, standardStrings: boolean): StoredReader {
  return async function* (from, nextSize) {
    let offset = from?.offset ?? run.start;
    const input = { text: '', at: 0, ended: false };
    const end = new StatementEnd(standardStrings);
    for await (const piece of piecesOf(pass, run, offset, nextSize)) {
      input.text += toRaw(piece.bytes);
      input.ended = !run.open && piece.end.offset === run.end;
      const parts: Uint8Array[] = [];
      let taken = 0;
      for (; end.find(input); taken = input.at) {
        parts.push(bytesWritten(input.text.slice(taken, input.at), standardStrings, offset + taken));
      }
      input.text = input.text.slice(taken);
      input.at -= taken;
      if (input.text.length > MAX_STATEMENT)
        throw new DumpError('limit', 'A call of lowrite is too long.', { offset });
      if (taken > 0) yield { bytes: concat(parts), start: { offset }, end: { offset: (offset += taken) } };
    }
  };
}
