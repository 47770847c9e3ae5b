import { KiB } from '../base/bytes.ts';
import { digest, type Checksum } from './checksum.ts';
import { FrameReader, type Step } from './frame-reader.ts';
import { uint32At } from './input.ts';
import { SKIPPABLE_MAGIC } from './sniff.ts';
import type { BlockDecoder, BlockLimits, Toolkit } from './toolkit.ts';

export interface Frame extends BlockLimits {
  /** The decoded size, if the header states it. */
  contentSize?: number;
}

interface Place<Details> {
  phase: 'between' | 'blocks' | 'checksum';
  /** What is left of a skippable frame. */
  skip: number;
  frame?: Details;
  decoded: number;
  sum?: Checksum;
}

const BETWEEN = { phase: 'between', skip: 0, decoded: 0 } as const;

/** What lz4 and zstd share: any number of frames, each skippable or made of a header, blocks and a checksum. */
export abstract class BlockFrames<Details extends Frame> extends FrameReader<Place<Details>, BlockDecoder> {
  constructor(
    protected override readonly codec: 'lz4' | 'zstd',
    toolkit: Toolkit,
    private readonly magics: readonly number[],
  ) {
    super(codec, toolkit, { ...BETWEEN });
  }

  /** The input starts with one of the magic numbers. Calls `startFrame` once it has the whole header. */
  protected abstract readHeader(magic: number): boolean;
  /** Calls `endBlocks` after the last one. */
  protected abstract readBlock(frame: Details): Step;

  protected step(): Step | boolean {
    if (this.place.phase === 'blocks') return this.readBlock(this.place.frame!);
    if (this.place.phase === 'checksum') return this.readChecksum();
    return this.input.length > 0 && (this.place.skip > 0 ? this.skip() : this.readMagic());
  }

  protected isComplete(): boolean {
    return this.place.phase === 'between' && this.place.skip === 0;
  }

  protected createInner(saved?: Uint8Array): BlockDecoder {
    return this.toolkit[this.codec](this.place.frame!, saved);
  }

  protected get blocks(): BlockDecoder {
    return (this.inner ??= this.createInner());
  }

  protected startFrame(frame: Details, sum?: Checksum): true {
    this.place = { phase: 'blocks', skip: 0, frame, decoded: 0, sum };
    return true;
  }

  /** Checks and counts the output of a block. */
  protected accept(output: Uint8Array | undefined): Uint8Array {
    if (!output) throw this.corrupt('a block cannot be decoded');
    this.place.decoded += output.length;
    return output;
  }

  protected endBlocks(): true {
    const { frame, decoded, sum } = this.place;
    if (decoded !== (frame!.contentSize ?? decoded))
      throw this.corrupt('a frame is not the size that it states');
    this.closeInner();
    this.place = { ...BETWEEN, phase: sum ? 'checksum' : 'between', sum };
    return true;
  }

  private readMagic(): boolean {
    const start = this.input.peek(8);
    const magic = uint32At(start);
    // Fewer than four bytes are a frame cut short only if a magic number starts with them.
    const missingBits = 8 * Math.max(4 - start.length, 0);
    const fits = (known: number): boolean => (known ^ magic) << missingBits === 0;
    if (this.magics.some(fits)) return start.length >= 4 && this.readHeader(magic);
    if (!fits(SKIPPABLE_MAGIC | (magic & 0xf))) throw this.corrupt('some bytes belong to no frame');
    if (start.length < 8) return false;
    this.place.skip = uint32At(this.input.take(8), 4);
    return true;
  }

  private skip(): true {
    this.place.skip -= this.input.take(Math.min(this.place.skip, 64 * KiB)).length;
    return true;
  }

  private readChecksum(): boolean {
    if (this.input.length < 4) return false;
    this.expectChecksum(uint32At(this.input.take(4)), digest(this.place.sum!));
    this.place = { ...BETWEEN };
    return true;
  }
}
