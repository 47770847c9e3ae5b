import { KiB, MiB } from '../../base/bytes.ts';
import { DumpError, isDamage } from '../../base/errors.ts';
import { formatCount } from '../../base/format.ts';
import { yieldToForeground, type Job, type Progress } from '../../base/job.ts';
import { Lock } from '../../base/lock.ts';
import { prefetch, type ByteStream } from '../../base/streams.ts';
import type { ByteSource } from '../../io/source.ts';
import { StreamSource } from '../../io/stream-source.ts';
import type { Checkpoint, DataPiece, ReadOptions } from '../data-stream.ts';

/** A background pass, the rows on screen, and one more job. */
const MAX_READERS = 3;
const CHECKPOINT_BUDGET = 32 * MiB;
const FIRST_SPACING = 4 * MiB;
const STEP_SIZE = 256 * KiB;
const STRETCH = 4 * MiB;
/** gzip cannot pass 1,032 to 1, and real dumps stay under 100. Only a bomb, or a table of zeros, gets here. */
const MAX_EXPANSION = 10_000;
const EXPANSION_ALLOWANCE = 256 * MiB;

export interface Decoding {
  /** What is being undone, for messages: "the gzip file". */
  label: string;
  read(options: ReadOptions): AsyncIterable<DataPiece>;
  /** The bytes that are decoded. */
  input: ByteSource;
  size?: number;
  revisits?: boolean;
  /** How far the wrappers around this one expand. */
  outerExpansion(): number;
}

/** The inside of a stream, readable at any position without unpacking it: by decoding on from the nearest checkpoint. */
export class DecodedSource implements ByteSource {
  readonly access: ByteSource['access'];
  readonly isRemote: boolean | undefined;
  size: number | undefined;
  /** Decoded bytes for each byte of the outermost file. */
  expansion = 1;
  damage: DumpError | undefined;
  private storedReached = 0;
  private decodedReached = 0;
  private ended = false;
  /** The last one used comes first. */
  private readers: StreamSource[] = [];
  private checkpoints: Checkpoint[] = [];
  private spacing = FIRST_SPACING;
  /** Saving state can need a slower decoder, so a single pass goes without. */
  private keepsCheckpoints: boolean;
  private readonly lock = new Lock();

  constructor(private readonly decoding: Decoding) {
    this.access = decoding.input.access === 'once' ? 'once' : 'sequential';
    this.isRemote = decoding.input.isRemote;
    this.size = decoding.size;
    this.keepsCheckpoints = this.access !== 'once' && !!decoding.revisits;
  }

  read(into: Uint8Array, offset: number): Promise<number> {
    if (offset >= (this.size ?? Infinity)) return Promise.resolve(0);
    return this.lock.run(async () => (await this.readerFor(offset)).read(into, offset));
  }

  async reach(offset: number, job: Job): Promise<void> {
    await this.decodeUpTo(offset, job, (done) => ({ task: 'Reading up to the data', done, total: offset }));
  }

  /** Decodes the rest, where the checksum is, unless more than `mostStored` bytes of it are left. */
  async finish(mostStored: number, job: Job): Promise<void> {
    const left = (this.decoding.input.size ?? Infinity) - this.storedReached;
    if (this.ended || this.damage || left > mostStored) return;
    const { label, input } = this.decoding;
    const progress = (): Progress => ({
      task: `Checking ${label}`,
      done: this.storedReached,
      total: input.size,
    });
    const failure = await this.decodeUpTo(Infinity, job, progress);
    if (failure && !isDamage(failure)) throw failure;
  }

  async close(): Promise<void> {
    this.checkpoints = [];
    await Promise.all(this.readers.splice(0).map((reader) => reader.close()));
  }

  /** A stretch at a time, each under the lock: between them, other reads may use or close the reader. */
  private async decodeUpTo(
    offset: number,
    job: Job,
    progress: (done: number) => Progress,
  ): Promise<Error | undefined> {
    for (;;) {
      const { keptTo, size, failure } = await this.lock.run(async () => {
        const reader = await this.readerFor(offset);
        await reader.reach(Math.min(offset, reader.keptTo + STRETCH), {});
        return reader;
      });
      if (keptTo >= offset || size !== undefined || failure) return failure;
      job.onProgress?.(progress(keptTo));
      await yieldToForeground(job);
    }
  }

  private async readerFor(offset: number): Promise<StreamSource> {
    const usable = this.readers.filter((reader) => reader.keptFrom <= offset || this.access === 'once');
    let best = usable.sort((a, b) => Math.min(b.keptTo, offset) - Math.min(a.keptTo, offset))[0];
    const checkpoint = this.checkpoints.findLast(({ position }) => position <= offset);
    if (!best || (checkpoint && checkpoint.position > best.keptTo)) {
      this.keepsCheckpoints ||= this.readers.length > 0;
      best = new StreamSource(this.decodeFrom(checkpoint), checkpoint?.position);
      if (this.readers.length >= MAX_READERS) await this.readers.pop()!.close();
    }
    this.readers = [best, ...this.readers.filter((reader) => reader !== best)];
    return best;
  }

  private async *decodeFrom(from: Checkpoint | undefined): ByteStream {
    const wantsCheckpoint = (position: number): boolean =>
      position >= (this.checkpoints.at(-1)?.position ?? 0) + this.spacing;
    const options = {
      from,
      stepSize: STEP_SIZE,
      wantsCheckpoint: this.keepsCheckpoints ? wantsCheckpoint : undefined,
    };
    let held: Uint8Array | undefined;
    let end = from?.position ?? 0;
    try {
      for await (const piece of prefetch(this.decoding.read(options))) {
        if (piece.checkpoint && wantsCheckpoint(piece.position)) this.keep(piece.checkpoint);
        if (held) yield held;
        held = piece.bytes;
        end = piece.position + held.length;
        this.advanceTo(end, piece.end.offset);
      }
    } catch (error) {
      const failure = isDamage(error) ? (this.damage ??= this.reworded(error)) : error;
      // Keeping back the last byte makes whoever reads to the end meet a failed checksum, not just stop before it.
      if (held) yield isDamage(error) && error.code === 'checksum' ? held.subarray(0, -1) : held;
      throw failure;
    }
    this.size = end;
    this.ended = true;
    if (held) yield held;
  }

  private advanceTo(decoded: number, stored: number): void {
    if (decoded <= this.decodedReached) return;
    this.decodedReached = decoded;
    this.storedReached = stored;
    this.expansion = (decoded / Math.max(stored, 1)) * this.decoding.outerExpansion();
    if (decoded > EXPANSION_ALLOWANCE && this.expansion > MAX_EXPANSION) {
      const message = `The file expands to more than ${formatCount(MAX_EXPANSION)} times its size, as a decompression bomb does.`;
      throw new DumpError('limit', message, { hint: 'If you trust it, unpack it first.' });
    }
  }

  private keep(checkpoint: Checkpoint): void {
    this.checkpoints.push(checkpoint);
    const weight = this.checkpoints.reduce((sum, { state }) => sum + (state?.length ?? 0) + 1 * KiB, 0);
    if (weight <= CHECKPOINT_BUDGET) return;
    this.checkpoints = this.checkpoints.filter((_, index) => index % 2 === 1);
    this.spacing *= 2;
  }

  private reworded(error: DumpError): DumpError {
    const what = error.code === 'truncated' ? 'is cut short' : 'is damaged';
    const doubt = error.code === 'checksum' ? ' Anything in it may be wrong.' : '';
    const { label } = this.decoding;
    return new DumpError(
      error.code,
      `${label[0]!.toUpperCase()}${label.slice(1)} ${what}. ${error.message}${doubt}`,
      error.details,
    );
  }
}
