import { Decompress } from 'fzstd';
import { concat, KiB } from '../../base/bytes.ts';
import { ZSTD_BLOCK_SIZE, type BlockDecoder, type BlockLimits } from '../toolkit.ts';

const RAW = 0;
const COMPRESSED = 2;
/** fzstd waits for 18 bytes before it reads a header. These are four empty blocks. */
const FILLER = new Uint8Array(12);

/** Hands fzstd the blocks in a frame of our own that never ends, so that each gives its output at once. */
export class PortableZstdBlocks implements BlockDecoder {
  private output: Uint8Array | undefined;
  private readonly stream = new Decompress((bytes) => (this.output = bytes));

  constructor(private readonly limits: BlockLimits) {
    const exponent = Math.ceil(Math.log2(Math.max(limits.window, ZSTD_BLOCK_SIZE) / KiB));
    this.stream.push(concat([Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd, 0, exponent << 3), FILLER]));
  }

  decode(block: Uint8Array): Uint8Array | undefined {
    try {
      const output = this.push(COMPRESSED, block);
      return output && output.length <= this.limits.blockSize ? output : undefined;
    } catch {
      return undefined;
    }
  }

  remember(bytes: Uint8Array): Uint8Array {
    this.push(RAW, bytes);
    return bytes;
  }

  /** fzstd's tables are its own secret. */
  save(): undefined {}

  close(): void {}

  private push(type: number, block: Uint8Array): Uint8Array | undefined {
    const header = (block.length << 3) | (type << 1);
    // Not a Buffer: fzstd counts on `slice` to copy.
    const framed = new Uint8Array(3 + block.length);
    framed.set([header, header >> 8, header >> 16]);
    framed.set(block, 3);
    this.output = undefined;
    this.stream.push(framed);
    return this.output;
  }
}
