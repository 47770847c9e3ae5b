import type { Archive } from '../archive/archive.ts';
import type { Checkpoint, Cursor, DataPiece, ReadOptions } from '../archive/data-stream.ts';
import type { Entry } from '../archive/entry.ts';
import { concat, copyOf, indexOf, KiB, lastIndexOf, MiB, NO_BYTES } from '../base/bytes.ts';
import { undecodedNotice } from '../base/encoding.ts';
import { DumpError, isDamage } from '../base/errors.ts';
import { formatBytes, formatCount } from '../base/format.ts';
import type { Job } from '../base/job.ts';
import { recycle } from '../base/spare-memory.ts';
import { prefetch } from '../base/streams.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Column, Table } from '../catalog/model.ts';
import { columnsNamed, isCopyData, statedNames } from './columns.ts';
import { CopyParser } from './copy-parser.ts';
import { LF } from './copy-text.ts';
import { InsertColumns } from './insert-columns.ts';
import { InsertParser } from './insert-parser.ts';
import { noticeOnce } from './notices.ts';
import type { Fault, ParserState, RowParser } from './parser.ts';
import type { RawBatch } from './row.ts';
import { withinStringLimit } from './string-limit.ts';

/** Just under the longest string that V8 can make. */
const MAX_ROW = 500 * MiB;
const SMALL = 64 * KiB;

/** A place between two rows of one entry, from which reading can go on. */
export interface RowMark {
  /** Rows before it. */
  row: number;
  /** Decoded bytes before it. */
  position: number;
  /** At or before `position`. */
  checkpoint: Checkpoint;
  parser: ParserState;
}

export interface ScanOptions extends Job, Pick<ReadOptions, 'wantsCheckpoint' | 'stepSize'> {
  from?: RowMark;
  /** Decodes the next piece while this one is used: for a pass to the end. */
  ahead?: boolean;
  /** Says that no batch is kept once the next is asked for, so that its memory can be used again. */
  keepsNothing?: boolean;
  /** Gives batches without `columns`: parsing the definition of a small table takes longer than its rows. */
  countOnly?: boolean;
}

export interface ScannedBatch extends RawBatch {
  /** The place after these rows, on the first batch that ends past a checkpoint. */
  mark?: RowMark;
}

/** One reading of the rows of one `TABLE DATA` entry. */
export class RowScan {
  /** Rows and decoded bytes so far, counted from the start of the entry. */
  rows: number;
  rawBytes = 0;
  /** Stored bytes that this reading has passed. */
  storedBytes = 0;

  private readonly table: Table;
  private readonly parser: RowParser;
  private columns: Column[] | undefined;
  /** Bytes that are not rows yet, and where they start. */
  private pending: Uint8Array[] = [];
  private pendingLength = 0;
  private position: number;
  private start: Cursor | undefined;
  /** A long value of an INSERT is parsed again only when it has doubled, so the work stays linear. */
  private retryAt = 0;
  private checkpoint: Checkpoint | undefined;
  private firstOffset: number | undefined;

  constructor(
    private readonly archive: Archive,
    private readonly entry: Entry,
    private readonly options: ScanOptions = {},
  ) {
    const { from } = options;
    this.table = catalogOf(archive).tableOf(entry)!;
    this.rows = from?.row ?? 0;
    this.position = from?.position ?? 0;
    const state = from?.parser ?? { names: statedNames(this.table, entry) };
    const strict = archive.header.format !== 'plain';
    this.parser = isCopyData(entry)
      ? new CopyParser(entry.encoding, strict, state)
      : new InsertParser(entry, new InsertColumns(archive, entry), strict, state);
  }

  /** The names of the columns, if it took the first row to tell them. */
  get learntNames(): string[] | undefined {
    return statedNames(this.table, this.entry) ? undefined : this.parser.state.names;
  }

  /** Damage is thrown after the whole rows that came before it. */
  async *batches(): AsyncGenerator<ScannedBatch> {
    const { archive, entry, options } = this;
    const stream = await archive.data(entry, options);
    const pieces = stream.read({ ...options, from: options.from?.checkpoint });
    const isFileText = stream.codec === 'none' && archive.header.format !== 'custom';
    let last: DataPiece | undefined;
    let fault: Fault | undefined;
    try {
      for await (last of options.ahead ? prefetch(pieces) : pieces) {
        this.note(last);
        if ((fault = yield* this.take(last))) break;
        if (options.keepsNothing) this.letGoOf(last.bytes);
      }
    } catch (error) {
      if (last && isDamage(error)) yield* this.parse(last.end, false);
      throw error;
    }
    if (last) fault ??= yield* this.parse(last.end, true);
    fault ??= this.parser.end(this.pending[0] ?? NO_BYTES);
    if (!fault) return;

    const offset =
      last && (isFileText ? last.start.offset + this.position - last.position : last.start.offset);
    const message = `Row ${formatCount(this.rows + 1)} of ${entry.qualifiedName} ${fault.problem}.`;
    throw new DumpError(fault.code, message, { offset }).within({ ...stream.place, entry: entry.reference });
  }

  private letGoOf(piece: Uint8Array): void {
    // Parts of earlier pieces are copies already, and a long row has many.
    for (let at = this.pending.length - 1; this.pending[at]?.buffer === piece.buffer; at--)
      this.pending[at] = copyOf(this.pending[at]!);
    recycle(piece);
  }

  private note(piece: DataPiece): void {
    const { archive, entry, options } = this;
    const extent = archive.knownExtent(entry);
    this.firstOffset ??= piece.start.offset;
    this.storedBytes = piece.end.offset - this.firstOffset;
    this.rawBytes = piece.position + piece.bytes.length;
    this.checkpoint = piece.checkpoint ?? this.checkpoint;
    const done = options.from ? piece.end.offset - (extent?.offset ?? 0) : this.storedBytes;
    options.onProgress?.({ task: `Reading ${entry.qualifiedName}`, done, total: extent?.length });
  }

  private *take(piece: DataPiece): Generator<ScannedBatch, Fault | undefined> {
    const bytes = piece.bytes.subarray(Math.max(0, this.position + this.pendingLength - piece.position));
    // Finishing the open row by itself saves copying a large piece.
    const split = this.pendingLength > 0 && bytes.length > SMALL ? indexOf(bytes, LF) + 1 : 0;
    for (const part of [bytes.subarray(0, split), bytes.subarray(split)]) {
      if (part.length === 0) continue;
      if (this.pendingLength === 0) this.start = piece.start;
      this.pending.push(part);
      this.pendingLength += part.length;
      if (this.pendingLength > MAX_ROW) {
        return { code: 'limit', problem: `is larger than ${formatBytes(MAX_ROW)}` };
      }
      if (this.pendingLength < this.retryAt || indexOf(part, LF) < 0) continue;
      const before = this.position;
      const fault = yield* this.parse(piece.end, false);
      if (fault) return fault;
      if (this.position > before) this.start = piece.start;
    }
    return undefined;
  }

  private *parse(end: Cursor, final: boolean): Generator<ScannedBatch, Fault | undefined> {
    const all = concat(this.pending);
    const lines = final ? all : all.subarray(0, lastIndexOf(all, LF) + 1);
    if (lines.length === 0) return undefined;
    const { bytes, count, undecoded, used, fault } = withinStringLimit(
      () => this.parser.parse(lines),
      'It can still be extracted as SQL.',
    );
    this.pending = used < all.length ? [all.subarray(used)] : [];
    this.pendingLength = all.length - used;
    this.position += used;
    const unparsed = lines.length - used;
    this.retryAt = unparsed > SMALL ? Math.min(2 * unparsed, MAX_ROW - 16 * MiB) : 0;
    if (count > 0) {
      if (undecoded) noticeOnce(this.archive, undecodedNotice(this.entry.qualifiedName, this.entry.encoding));
      const firstRow = this.rows;
      this.rows += count;
      const columns = this.options.countOnly
        ? []
        : (this.columns ??= columnsNamed(this.table, this.parser.state.names!));
      const origin = { entry: this.entry, start: this.start!, end };
      const mark = fault || final ? undefined : this.mark();
      yield { bytes, count, undecoded, columns, firstRow, origin, mark };
    }
    return fault;
  }

  private mark(): RowMark | undefined {
    const { checkpoint, position } = this;
    if (!checkpoint || checkpoint.position > position) return undefined;
    this.checkpoint = undefined;
    return { row: this.rows, position, checkpoint, parser: this.parser.state };
  }
}
