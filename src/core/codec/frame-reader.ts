import { allocateShared, concat, MiB, NO_BYTES } from '../base/bytes.ts';
import { DumpError, type ErrorDetails } from '../base/errors.ts';
import { MAX_PIECE, WORTH_REUSING } from '../base/spare-memory.ts';
import { addToChecksum, type Checksum } from './checksum.ts';
import type { Decoder, StreamCodec } from './decoder.ts';
import { Input } from './input.ts';
import { Pieces } from './pieces.ts';
import { readState, writeState } from './saved-state.ts';
import type { BlockDecoder, Inflater, Toolkit } from './toolkit.ts';

/** One input can hold gigabytes. After this much output the event loop gets a turn, so that Stop is heard. */
const OUTPUT_PER_TURN = 16 * MiB;
const USUAL_RATIO = 4;

/** Output that is valid only until the generator goes on. Returns false when it needs more input. */
export type Step = Generator<Uint8Array, boolean>;

/** What the three frame formats share. All that a reader knows is in `place`, `input` and `inner`. */
export abstract class FrameReader<
  Place extends { sum?: Checksum },
  Inner extends Inflater | BlockDecoder,
> implements Decoder {
  protected readonly input = new Input();
  protected inner: Inner | undefined;
  private isClosed = false;
  private readonly firstPlace: Place;

  constructor(
    protected readonly codec: StreamCodec,
    protected readonly toolkit: Toolkit,
    protected place: Place,
  ) {
    this.firstPlace = { ...place };
  }

  /** Reads the next part of the stream. Parts without output give the result at once. */
  protected abstract step(): Step | boolean;
  /** Whether the stream may end here, if no input is left. */
  protected abstract isComplete(): boolean;
  protected abstract createInner(saved?: Uint8Array): Inner;

  /** Decodes the start of a block whose end never came. */
  protected salvage(): Uint8Array | undefined {
    return undefined;
  }

  decode(input: Uint8Array): AsyncIterable<Uint8Array> {
    this.input.push(input);
    return this.deliver(this.steps(input));
  }

  finish(): AsyncIterable<Uint8Array> {
    return this.deliver(this.ending());
  }

  decodeShort(input: Uint8Array): Uint8Array | undefined {
    const parts = [];
    let length = 0;
    this.input.push(input);
    try {
      for (const output of this.steps()) {
        if ((length += output.length) >= WORTH_REUSING) return undefined;
        if (this.place.sum) addToChecksum(this.place.sum, output, this.toolkit.mix);
        const part = allocateShared(output.length);
        part.set(output);
        parts.push(part);
      }
      if (this.input.length > 0 || !this.isComplete()) return undefined;
      return length > 0 ? concat(parts) : NO_BYTES;
    } catch (error) {
      if (error instanceof DumpError) return undefined;
      throw error;
    } finally {
      this.input.take(Infinity);
      this.closeInner();
      this.place = { ...this.firstPlace };
    }
  }

  save(): Uint8Array | undefined {
    const inner = this.inner?.save();
    if (this.inner && !inner) return undefined;
    const pending = this.input.peek(Infinity);
    return writeState({ place: this.place, pending, inner }, this.codec, this.toolkit);
  }

  resume(state: Uint8Array): void {
    const { place, pending, inner } = readState<Place>(state, this.codec, this.toolkit);
    this.place = place;
    this.input.push(pending);
    this.inner = inner && this.createInner(inner);
  }

  close(): void {
    this.isClosed = true;
    this.closeInner();
  }

  protected closeInner(): void {
    this.inner?.close();
    this.inner = undefined;
  }

  protected corrupt(reason: string, details?: ErrorDetails): DumpError {
    return new DumpError('corrupt', `The ${this.label} data is damaged: ${reason}.`, details);
  }

  protected expectChecksum(stored: number, found: number): void {
    if (stored !== found)
      throw new DumpError('checksum', `The ${this.label} data does not match its checksum.`);
  }

  /** Users know zlib streams as gzip, which is pg_dump's name for them. */
  private get label(): string {
    return this.codec === 'zlib' ? 'gzip' : this.codec;
  }

  private *steps(input?: Uint8Array): Generator<Uint8Array, void> {
    for (let goesOn = true; goesOn;) {
      const step = this.step();
      goesOn = typeof step === 'boolean' ? step : yield* step;
    }
    if (input) this.input.letGoOf(input);
  }

  private *ending(): Generator<Uint8Array, void> {
    if (this.input.length === 0 && this.isComplete()) return;
    const rest = this.salvage();
    if (rest) yield rest;
    throw new DumpError('truncated', `The ${this.label} data ends too soon.`);
  }

  private async *deliver(outputs: Iterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let sinceTurn = 0;
    this.expectOpen();
    for (const piece of this.gather(outputs)) {
      sinceTurn += piece.length;
      yield piece;
      if (sinceTurn >= OUTPUT_PER_TURN) {
        sinceTurn = 0;
        await new Promise((resolve) => setTimeout(resolve));
      }
      this.expectOpen();
    }
  }

  /** Copies output into pieces that are the receiver's own. Each costs a trip through every layer, so they are few. */
  private *gather(outputs: Iterable<Uint8Array>): Generator<Uint8Array, void> {
    const pieces = new Pieces(Math.min(this.input.length * USUAL_RATIO, MAX_PIECE));
    try {
      for (const output of outputs) {
        if (this.place.sum) addToChecksum(this.place.sum, output, this.toolkit.mix);
        yield* pieces.add(output);
      }
    } catch (error) {
      yield* pieces.flush();
      throw error;
    }
    yield* pieces.flush();
  }

  /** After `close`, the memory behind the output may belong to another stream. */
  private expectOpen(): void {
    if (this.isClosed) throw new DumpError('cancelled', 'Stopped.');
  }
}
