import { KiB, MiB } from '../base/bytes.ts';
import { BlockFrames, type Frame } from './block-frames.ts';
import { checksumOf, startChecksum } from './checksum.ts';
import type { Step } from './frame-reader.ts';
import { littleEndian, uint32At } from './input.ts';
import { LZ4_LEGACY_MAGIC, LZ4_MAGIC } from './sniff.ts';
import { lz4Bound, type Toolkit } from './toolkit.ts';

const FLAG = { dictionary: 0x01, checksum: 0x04, contentSize: 0x08, blockChecksums: 0x10, independent: 0x20 };
const VERSION_MASK = 0xc2;
const VERSION_1 = 0x40;
const BLOCK_SIZES: Partial<Record<number, number>> = {
  0x40: 64 * KiB,
  0x50: 256 * KiB,
  0x60: MiB,
  0x70: 4 * MiB,
};
const UNCOMPRESSED = 2 ** 31;

interface Lz4Frame extends Frame {
  hasBlockChecksums?: boolean;
  /** What `lz4 -l` writes: no header, no checksum, and no mark at the end. */
  isLegacy?: boolean;
}

export class Lz4Frames extends BlockFrames<Lz4Frame> {
  constructor(toolkit: Toolkit) {
    super('lz4', toolkit, [LZ4_MAGIC, LZ4_LEGACY_MAGIC]);
  }

  protected readHeader(magic: number): boolean {
    if (magic === LZ4_LEGACY_MAGIC) {
      this.input.take(4);
      return this.startFrame({ window: 0, blockSize: 8 * MiB, isLegacy: true });
    }
    const flags = this.input.peek(5)[4] ?? 0;
    const length = 7 + (flags & FLAG.contentSize ? 8 : 0) + (flags & FLAG.dictionary ? 4 : 0);
    if (this.input.length < length) return false;

    const header = this.input.take(length);
    const blockSize = BLOCK_SIZES[header[5]!];
    if ((flags & VERSION_MASK) !== VERSION_1 || !blockSize) throw this.corrupt('a frame header is wrong');
    this.expectChecksum(header.at(-1)!, (this.hash(header.subarray(4, -1)) >>> 8) & 0xff);
    // A dictionary's id is passed over: a block that does refer to the dictionary fails to decode.
    const frame = {
      window: flags & FLAG.independent ? 0 : 64 * KiB,
      blockSize,
      contentSize: flags & FLAG.contentSize ? littleEndian(header.subarray(6, 14)) : undefined,
      hasBlockChecksums: !!(flags & FLAG.blockChecksums),
    };
    return this.startFrame(frame, flags & FLAG.checksum ? startChecksum('xxh32') : undefined);
  }

  protected *readBlock(frame: Lz4Frame): Step {
    if (this.input.length < 4) return false;
    const field = uint32At(this.input.peek(4));
    // A number too large to be a size is the magic of the next frame.
    if (frame.isLegacy && field > lz4Bound(frame.blockSize)) return this.endBlocks();
    if (!frame.isLegacy && field === 0) {
      this.input.take(4);
      return this.endBlocks();
    }

    const size = field % UNCOMPRESSED;
    if (!frame.isLegacy && size > frame.blockSize) throw this.corrupt('a block is too large');
    const length = 4 + size + (frame.hasBlockChecksums ? 4 : 0);
    if (this.input.length < length) return false;
    const stored = this.input.take(length);
    const block = stored.subarray(4, 4 + size);
    if (frame.hasBlockChecksums) this.expectChecksum(uint32At(stored, 4 + size), this.hash(block));
    yield this.accept(field >= UNCOMPRESSED ? this.blocks.remember(block) : this.blocks.decode(block));
    return true;
  }

  protected override isComplete(): boolean {
    return super.isComplete() || !!this.place.frame?.isLegacy;
  }

  protected override salvage(): Uint8Array | undefined {
    if (this.place.phase !== 'blocks' || this.input.length <= 4) return undefined;
    const field = uint32At(this.input.take(4));
    const start = this.input.take(field % UNCOMPRESSED);
    return field >= UNCOMPRESSED ? start : this.blocks.decode(start, true);
  }

  private hash(bytes: Uint8Array): number {
    return checksumOf('xxh32', bytes, this.toolkit.mix);
  }
}
