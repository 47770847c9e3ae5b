import { copyOf, KiB } from '../base/bytes.ts';
import { DumpError, located, type ErrorDetails } from '../base/errors.ts';
import { yieldToForeground, type Job } from '../base/job.ts';
import { allocatePiece, MAX_PIECE } from '../base/spare-memory.ts';
import { prefetch } from '../base/streams.ts';
import type { Decoder, DecoderFactory, DecoderOptions, StreamCodec } from '../codec/decoder.ts';
import type { ByteSource } from '../io/source.ts';

/** A place in the stored bytes. */
export interface Cursor {
  /** Position in the dump, or in the entry's own file. */
  offset: number;
  /** In a custom archive: how many chunks have been entered, and what is left of the last one. */
  chunk?: number;
  chunkLeft?: number;
}

/** Stored bytes without their framing, and the stretch of the file that they came from. */
export interface StoredPiece {
  bytes: Uint8Array;
  start: Cursor;
  end: Cursor;
}

/** Reads stored bytes from a cursor or from the start, asking `nextSize` how many to take each time. */
export type StoredReader = (
  from: Cursor | undefined,
  nextSize: () => number,
  job: Job,
) => AsyncIterable<StoredPiece>;

/** All that is needed to go on decoding from the middle of a stream. */
export interface Checkpoint {
  /** Decoded bytes before this point. */
  position: number;
  cursor: Cursor;
  /** Absent for uncompressed data. It holds row data, so it stays off the disk. */
  state?: Uint8Array;
}

/** Decoded bytes. Rows, characters and escapes cross the edges between pieces. */
export interface DataPiece extends StoredPiece {
  /** Decoded bytes before this piece. */
  position: number;
  /** Reading from here gives the stream from this piece's first byte. */
  checkpoint?: Checkpoint;
}

export interface ReadOptions
  extends Pick<Job, 'signal'>, Pick<DecoderOptions, 'sharesWork' | 'inBackground'> {
  from?: Checkpoint;
  /** Asked wherever a checkpoint could be taken. Giving it picks a decoder that can save its state. */
  wantsCheckpoint?: (position: number) => boolean;
  /** The most stored bytes in one step. Smaller steps give closer checkpoints and more exact origins. */
  stepSize?: number;
  /** For a pass to the end: a long stream may be decoded in another thread, while the consumer works. */
  ahead?: boolean;
}

/** A stream of a few KiB whose stored bytes are at hand, and a decoder that it may use. */
export interface ShortStream extends StoredPiece {
  decoder: Decoder | undefined;
}

// Steps start small, so that the first rows come at once, and grow for throughput.
const FIRST_STEP = 16 * KiB;

/** The data of one table or large object: the one path from stored to decoded bytes. It can be read many times. */
export class DataStream {
  constructor(
    readonly codec: StreamCodec,
    private readonly reader: StoredReader,
    private readonly createDecoder: DecoderFactory,
    /** Named in every error. */
    readonly place: ErrorDetails,
    private readonly short?: ShortStream,
  ) {}

  /**
   * All of a short and sound stream, at once. With many small tables or objects, waiting at each layer would cost
   * more than decoding. Anything else is left to `read`.
   */
  whole(): DataPiece | undefined {
    if (!this.short) return undefined;
    const { bytes: stored, start, end, decoder } = this.short;
    const bytes = this.codec === 'none' ? copyOf(stored) : decoder?.decodeShort?.(stored);
    return bytes && { bytes, start, end, position: 0 };
  }

  /** Whether reading to the end proves that no byte has changed. */
  get checksummed(): boolean {
    return this.codec === 'zlib' || this.codec === 'gzip';
  }

  /** The bytes as stored, still compressed. */
  async *stored(options: ReadOptions = {}): AsyncGenerator<StoredPiece> {
    const largest = options.stepSize ?? MAX_PIECE;
    let step = FIRST_STEP / 2;
    try {
      for await (const piece of this.reader(
        options.from?.cursor,
        () => (step = Math.min(step * 2, largest)),
        options,
      )) {
        await yieldToForeground(options);
        yield piece;
      }
    } catch (error) {
      throw located(error, this.place);
    }
  }

  /** Damage is thrown after the bytes that came before it. */
  read(options: ReadOptions = {}): AsyncIterable<DataPiece> {
    const whole = !options.from && !options.wantsCheckpoint && !options.stepSize && this.whole();
    if (whole) return only(whole, options);
    return this.codec === 'none'
      ? this.verbatim(options)
      : this.readThrough(
          (asked) =>
            this.createDecoder(this.codec, {
              ...asked,
              ahead: options.ahead,
              sharesWork: options.sharesWork,
              inBackground: options.inBackground,
            }),
          options,
        );
  }

  /** For a pass to the end: decodes ahead while the consumer works. */
  async *bytes(options: ReadOptions = {}): AsyncGenerator<Uint8Array> {
    for await (const piece of prefetch(this.read({ ...options, ahead: true }))) yield piece.bytes;
  }

  private async *verbatim(options: ReadOptions): AsyncGenerator<DataPiece> {
    let position = options.from?.position ?? 0;
    for await (const piece of this.stored(options)) {
      const checkpoint = options.wantsCheckpoint?.(position) ? { position, cursor: piece.start } : undefined;
      yield { ...piece, position, checkpoint };
      position += piece.bytes.length;
    }
  }

  /** Reads through a decoder of the caller's, such as one that undoes a change of line ends. */
  async *readThrough(
    createDecoder: (options: DecoderOptions) => Promise<Decoder>,
    options: ReadOptions,
  ): AsyncGenerator<DataPiece> {
    const decoder = await createDecoder({ resumable: !!options.wantsCheckpoint, state: options.from?.state });
    const decoding = new Decoding(decoder, options);
    try {
      let failure: Error | undefined;
      for await (const piece of untilFailure(this.stored(options), (error) => (failure = error))) {
        decoding.give(piece);
        while (decoding.untaken > (decoder.lead ?? 0)) yield* decoding.take();
      }
      while (decoding.untaken > 0) yield* decoding.take();
      if (failure && !isCut(failure)) throw failure;
      // The decoder may hold the start of a block that was cut, and the rows in it are good.
      yield* untilFailure(
        decoding.finish(),
        (error) => (failure = isCut(error) ? (failure ?? error) : error),
      );
      if (failure) throw failure;
    } catch (error) {
      const cursor = isCut(error) ? decoding.origin?.end : decoding.origin?.start;
      throw located(error, { ...this.place, offset: cursor?.offset ?? this.place.offset });
    } finally {
      decoder.close();
    }
  }
}

/** One pass through a decoder. It gives each piece of output its position, its origin and any checkpoint. */
class Decoding {
  /** The input whose output was taken last. */
  origin: StoredPiece | undefined;
  private position: number;
  private checkpoint: Checkpoint | undefined;
  private readonly given: [StoredPiece, AsyncIterable<Uint8Array>][] = [];

  constructor(
    private readonly decoder: Decoder,
    private readonly options: ReadOptions,
  ) {
    this.position = options.from?.position ?? 0;
  }

  get untaken(): number {
    return this.given.length;
  }

  give(piece: StoredPiece): void {
    const { decoder, position } = this;
    if (!this.checkpoint && this.options.wantsCheckpoint?.(position)) {
      const state = decoder.save();
      this.checkpoint = state && { position, cursor: piece.start, state };
    }
    this.given.push([piece, decoder.decode(piece.bytes)]);
  }

  /** The output of the oldest input. */
  take(): AsyncGenerator<DataPiece> {
    const [piece, output] = this.given.shift()!;
    this.origin = piece;
    return this.emit(output);
  }

  finish(): AsyncGenerator<DataPiece> {
    return this.emit(this.decoder.finish());
  }

  private async *emit(output: AsyncIterable<Uint8Array>): AsyncGenerator<DataPiece> {
    for await (const bytes of output) {
      await yieldToForeground(this.options);
      const { origin, position, checkpoint } = this;
      if (bytes.length === 0 || !origin) continue;
      yield { bytes, start: origin.start, end: origin.end, position, checkpoint };
      this.position += bytes.length;
      this.checkpoint = undefined;
    }
  }
}

async function* only(piece: DataPiece, job: Job): AsyncGenerator<DataPiece> {
  await yieldToForeground(job);
  if (piece.bytes.length > 0) yield piece;
}

function isCut(error: unknown): boolean {
  return error instanceof DumpError && error.code === 'truncated';
}

/** Ends quietly where the items fail, and passes that error on by the side. */
async function* untilFailure<T>(
  items: AsyncIterable<T>,
  onFailure: (error: Error) => void,
): AsyncGenerator<T> {
  try {
    yield* items;
  } catch (error) {
    onFailure(error as Error);
  }
}

/** Reads unframed bytes from `start` up to `end`, or up to the end of the source. */
export function rangeReader(source: ByteSource, start = 0, end?: number): StoredReader {
  return async function* (from, nextSize, job) {
    await source.reach?.(from?.offset ?? start, job);
    for (let offset = from?.offset ?? start; offset < (end ?? Infinity);) {
      const left = Math.max(0, Math.min(end ?? Infinity, source.size ?? Infinity) - offset);
      const into = allocatePiece(Math.min(nextSize(), left));
      const bytes = into.subarray(0, await source.read(into, offset, job.signal));
      if (bytes.length === 0) {
        if (end === undefined) return;
        throw new DumpError('truncated', 'The file ends inside the data.', { offset });
      }
      yield { bytes, start: { offset }, end: { offset: (offset += bytes.length) } };
    }
  };
}
