import { NO_BYTES } from '../../base/bytes.ts';
import { MAX_PIECE } from '../../base/spare-memory.ts';
import type { Frame } from '../block-frames.ts';
import type { Decoder } from '../decoder.ts';
import { FrameReader, type Step } from '../frame-reader.ts';
import { ZSTD_BLOCK_SIZE, type BlockDecoder, type Toolkit } from '../toolkit.ts';
import { BLOCK, blockHeader, problemOf } from '../zstd-frames.ts';
import { borrowKernel, returnKernel } from './kernel.ts';

/** Goes on from the state that a zstd decoder gave when it was `split`, and makes that decoder's input. */
export function unpackerFor(toolkit: Toolkit, state: Uint8Array): Decoder {
  const unpacker = new ZstdUnpacker('zstd', toolkit, {});
  unpacker.resume(state);
  return unpacker;
}

/** Unpacks each compressed block up to the end of the frame, and passes on all else as it is. */
class ZstdUnpacker extends FrameReader<{ frame?: Frame; sum?: never }, UnpackedWriter> {
  protected *step(): Step {
    const { input, place } = this;
    if (!place.frame) {
      yield input.take(MAX_PIECE);
      return input.length > 0;
    }
    if (input.length < 3) return false;
    const header = blockHeader(input.peek(3));
    const problem = problemOf(header, place.frame);
    if (problem) throw this.corrupt(problem);
    if (input.length < header.length) return false;

    const block = input.take(header.length);
    const output = header.type === BLOCK.compressed ? this.inner!.decode(block) : block;
    if (!output) throw this.corrupt('a block cannot be decoded');
    yield output;
    if (header.isLast) place.frame = undefined;
    return true;
  }

  /** Passes on the start of a block that was cut. Whether the stream is whole is for the other half to say. */
  override finish(): AsyncIterable<Uint8Array> {
    this.place.frame = undefined;
    return this.decode(NO_BYTES);
  }

  protected isComplete(): boolean {
    return true;
  }

  protected createInner(tables: Uint8Array): UnpackedWriter {
    return new UnpackedWriter(tables);
  }
}

class UnpackedWriter implements BlockDecoder {
  private readonly kernel = borrowKernel(3 + ZSTD_BLOCK_SIZE);

  constructor(tables: Uint8Array) {
    this.kernel.memory.set(tables, this.kernel.run.zstdState());
  }

  /** Takes a block with its header, and gives it unpacked, under the same header with another size. */
  decode(block: Uint8Array): Uint8Array | undefined {
    const { run, memory, base } = this.kernel;
    memory.set(block, base);
    const [start, end] = [run.zstdUnpacked(), run.zstdUnpack(base + 3, base + block.length)];
    if (!end) return undefined;
    const header = ((end - start) << 3) | (block[0]! & 7);
    memory.set([header, header >> 8, header >> 16], start - 3);
    return memory.subarray(start - 3, end);
  }

  remember(bytes: Uint8Array): Uint8Array {
    return bytes;
  }

  save(): undefined {}

  close(): void {
    returnKernel(this.kernel);
  }
}
