import { noticeOnce, type Archive } from '../archive/archive.ts';
import type { Checkpoint, DataPiece, DataStream, ReadOptions } from '../archive/data-stream.ts';
import type { Entry } from '../archive/entry.ts';
import { undecodedNotice, type Encoding } from '../base/encoding.ts';
import { located } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { recycle } from '../base/spare-memory.ts';
import { prefetch, type ByteStream } from '../base/streams.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Column, Table } from '../catalog/model.ts';
import { RowAssembler, type AssemblyOptions, type RowPlace } from './assembler.ts';
import { skipPolicy } from './bad-rows.ts';
import { columnsNamed, isCopyData, statedNames } from './columns.ts';
import { CopyParser } from './copy-parser.ts';
import { InsertColumns } from './insert-columns.ts';
import { InsertRows } from './insert-outputs.ts';
import { InsertParser } from './insert-parser.ts';
import type { ParserState, RowParser } from './parser.ts';
import type { RawBatch } from './row.ts';
import { Timescale } from './timescale.ts';

/** A place between two rows of one entry, from which reading can go on. */
export interface RowMark extends RowPlace {
  /** At or before `position`. */
  checkpoint: Checkpoint;
  parser: ParserState;
}

export interface ScanOptions
  extends Job, Pick<ReadOptions, 'wantsCheckpoint' | 'stepSize'>, Pick<AssemblyOptions, 'isUsed'> {
  from?: RowMark;
  /** From `losslessEncoding`, for rows that become SQL. */
  lossless?: Encoding;
  /** Goes on after a bad row where the rest can be trusted, and throws the error for all of them at the end. */
  skipsBadRows?: boolean;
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

export function timescaleOf(archive: Archive): Timescale {
  const read = (entry: Entry, job: Job): AsyncIterable<RawBatch> =>
    new RowScan(archive, entry, job).batches();
  return archive.memo.get(Timescale, () => new Timescale(archive, read));
}

/** One reading of the rows of one `TABLE DATA` entry. */
export class RowScan {
  /** Decoded bytes so far, counted from the start of the entry. */
  rawBytes = 0;
  /** Stored bytes that this reading has passed. */
  storedBytes = 0;
  readonly assembler: RowAssembler;

  private readonly table: Table;
  private readonly parser: RowParser;
  /** Where the pieces are that hold bytes which are not rows yet. The last is the newest. */
  private readonly spans: Pick<DataPiece, 'position' | 'start' | 'end'>[] = [];
  private isFileText = false;
  private checkpoint: Checkpoint | undefined;
  private firstOffset: number | undefined;

  constructor(
    private readonly archive: Archive,
    private readonly entry: Entry,
    private readonly options: ScanOptions = {},
  ) {
    const { from, isUsed, skipsBadRows, lossless: encoding = entry.encoding } = options;
    this.table = catalogOf(archive).tableOf(entry)!;
    const state = from?.parser ?? { names: statedNames(this.table, entry) };
    const strict = archive.hasToc;
    this.parser = isCopyData(entry)
      ? new CopyParser(encoding, strict, state)
      : new InsertParser(
          entry,
          new InsertRows(encoding, new InsertColumns(archive, entry), strict),
          strict,
          state,
        );
    this.assembler = new RowAssembler(entry, this.parser, {
      from,
      isUsed,
      maySkip: skipsBadRows ? skipPolicy(archive, entry, options) : undefined,
      offsetOf: (position) => this.offsetOf(position),
    });
  }

  /** Good rows so far, counted from the start of the entry. */
  get rows(): number {
    return this.assembler.row;
  }

  /** The names of the columns, if it took the first row to tell them. */
  get learntNames(): string[] | undefined {
    return statedNames(this.table, this.entry) ? undefined : this.parser.state.names;
  }

  /** Damage is thrown after the whole rows that came before it. */
  async *batches(): AsyncGenerator<ScannedBatch> {
    const { archive, entry, options } = this;
    const stream = await archive.data(entry, options);
    this.isFileText = stream.codec === 'none' && !archive.framed;
    let columns: Column[] | undefined = options.countOnly ? [] : undefined;
    try {
      for await (const { bytes, count, undecoded, start, resumable } of this.assembler.assemble(
        this.pieces(stream),
      )) {
        if (undecoded)
          noticeOnce(archive, {
            ...undecodedNotice(entry.qualifiedName, entry.encoding),
            code: 'not-in-encoding',
          });
        columns ??= columnsNamed(this.table, this.parser.state.names!);
        const origin = { entry, start: this.spanAt(start.position)!.start, end: this.spans.at(-1)!.end };
        const mark = resumable ? this.mark() : undefined;
        yield { bytes, count, undecoded, columns, firstRow: start.row, origin, mark };
      }
    } catch (error) {
      throw located(error, { ...stream.place, entry: entry.reference });
    }
    const timescale = timescaleOf(archive);
    if (timescale.concerns(this.table)) await timescale.checkEnd(this.table, entry, options);
  }

  private async *pieces(stream: DataStream): ByteStream {
    const { assembler, options } = this;
    const pieces = stream.read({ ...options, from: options.from?.checkpoint });
    for await (const piece of options.ahead ? prefetch(pieces) : pieces) {
      this.note(piece);
      yield piece.bytes.subarray(Math.max(0, assembler.reached - piece.position));
      if (!options.keepsNothing) continue;
      assembler.detach(piece.bytes);
      recycle(piece.bytes);
    }
  }

  private note({ bytes, position, start, end, checkpoint }: DataPiece): void {
    const { archive, entry, options } = this;
    const extent = archive.knownExtent(entry);
    this.spans.push({ position, start, end });
    this.spanAt(this.assembler.position);
    this.firstOffset ??= start.offset;
    this.storedBytes = end.offset - this.firstOffset;
    this.rawBytes = position + bytes.length;
    this.checkpoint = checkpoint ?? this.checkpoint;
    const done = options.from ? end.offset - (extent?.offset ?? 0) : this.storedBytes;
    options.onProgress?.({ task: `Reading ${entry.qualifiedName}`, done, total: extent?.length });
  }

  /** Forgets the pieces before the one that holds this position. */
  private spanAt(position: number): (typeof this.spans)[number] | undefined {
    const { spans } = this;
    while (spans.length > 1 && spans[1]!.position <= position) spans.shift();
    return spans[0];
  }

  private offsetOf(position: number): number | undefined {
    const last = this.spans.at(-1);
    return last && (this.isFileText ? last.start.offset + position - last.position : last.start.offset);
  }

  private mark(): RowMark | undefined {
    const { checkpoint } = this;
    const { row, position, bad } = this.assembler;
    if (!checkpoint || checkpoint.position > position) return undefined;
    this.checkpoint = undefined;
    return { row, position, bad, checkpoint, parser: this.parser.state };
  }
}
