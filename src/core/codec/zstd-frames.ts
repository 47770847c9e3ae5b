import { KiB, MiB } from '../base/bytes.ts';
import { DumpError } from '../base/errors.ts';
import { formatBytes } from '../base/format.ts';
import { BlockFrames, type Frame } from './block-frames.ts';
import { startChecksum } from './checksum.ts';
import type { Step } from './frame-reader.ts';
import { littleEndian } from './input.ts';
import { writeState } from './saved-state.ts';
import { ZSTD_MAGIC } from './sniff.ts';
import { ZSTD_BLOCK_SIZE, type Toolkit } from './toolkit.ts';

/** What `zstd:long` and level 22 use, and the most that pg_restore accepts. */
const MAX_WINDOW = 128 * MiB;

const FLAG = { checksum: 0x04, reserved: 0x08, singleSegment: 0x20 };
export const BLOCK = { raw: 0, repeated: 1, compressed: 2, reserved: 3 };

/** RFC 8878, section 3.1. */
export class ZstdFrames extends BlockFrames<Frame> {
  constructor(toolkit: Toolkit) {
    super('zstd', toolkit, [ZSTD_MAGIC]);
  }

  protected readHeader(): boolean {
    const flags = this.input.peek(5)[4] ?? 0;
    const isSingleSegment = !!(flags & FLAG.singleSegment);
    const dictionaryAt = isSingleSegment ? 5 : 6;
    const sizeAt = dictionaryAt + [0, 1, 2, 4][flags & 3]!;
    const sizeLength = [isSingleSegment ? 1 : 0, 2, 4, 8][flags >> 6]!;
    if (this.input.length < sizeAt + sizeLength) return false;

    const header = this.input.take(sizeAt + sizeLength);
    if (flags & FLAG.reserved) throw this.corrupt('a frame header is wrong');
    if (littleEndian(header.subarray(dictionaryAt, sizeAt)))
      throw this.corrupt('a frame asks for a dictionary');
    const size = littleEndian(header.subarray(sizeAt)) + (sizeLength === 2 ? 256 : 0);
    const window = isSingleSegment ? size : KiB * 2 ** (header[5]! >> 3) * (1 + (header[5]! & 7) / 8);
    if (window > MAX_WINDOW) {
      const message = `The zstd data needs a window of ${formatBytes(window)}; the limit is ${formatBytes(MAX_WINDOW)}.`;
      throw new DumpError('limit', message, { hint: 'Decompress it first, with zstd -d --long=31.' });
    }
    const frame = {
      window,
      blockSize: Math.min(window, ZSTD_BLOCK_SIZE),
      contentSize: sizeLength > 0 ? size : undefined,
    };
    return this.startFrame(frame, flags & FLAG.checksum ? startChecksum('xxh64') : undefined);
  }

  protected *readBlock(frame: Frame): Step {
    if (this.input.length < 3) return false;
    const header = blockHeader(this.input.peek(3));
    const { isLast, type, size, length } = header;
    // An unpacked block is longer than the original, whose header the unpacker has checked.
    const problem = !this.inner?.isSplit && problemOf(header, frame);
    if (problem) throw this.corrupt(problem);
    if (this.input.length < length) return false;

    const block = this.input.take(length).subarray(3);
    if (type === BLOCK.compressed) {
      yield this.accept(this.blocks.decode(block));
    } else if (size > 0) {
      const bytes = type === BLOCK.raw ? block : new Uint8Array(size).fill(block[0]!);
      yield this.accept(isLast ? bytes : this.blocks.remember(bytes));
    }
    return !isLast || this.endBlocks();
  }

  split(): Uint8Array | undefined {
    const inner = this.inner?.split?.();
    if (!inner) return undefined;
    const place = { frame: this.place.frame };
    return writeState({ place, pending: this.input.take(Infinity), inner }, this.codec, this.toolkit);
  }

  /** A compressed block is read from its end, so only a raw one gives anything when cut. */
  protected override salvage(): Uint8Array | undefined {
    if (this.place.phase !== 'blocks') return undefined;
    return blockHeader(this.input.take(3)).type === BLOCK.raw ? this.input.take(Infinity) : undefined;
  }
}

interface BlockHeader {
  isLast: boolean;
  type: number;
  size: number;
  /** Of the block as it is stored, with this header. */
  length: number;
}

export function blockHeader(bytes: Uint8Array): BlockHeader {
  const header = littleEndian(bytes);
  const [type, size] = [(header >> 1) & 3, header >> 3];
  return { isLast: !!(header & 1), type, size, length: 3 + (type === BLOCK.repeated ? 1 : size) };
}

export function problemOf({ type, size }: BlockHeader, { blockSize }: Frame): string | undefined {
  if (type === BLOCK.reserved) return 'a block header is wrong';
  return size > (type === BLOCK.compressed ? ZSTD_BLOCK_SIZE : blockSize)
    ? 'a block is too large'
    : undefined;
}
