import { concat, MiB } from '../../base/bytes.ts';
import { ZSTD_BLOCK_SIZE, type BlockDecoder, type BlockLimits } from '../toolkit.ts';
import { borrowKernel, returnKernel, SLACK, type Kernel } from './kernel.ts';

/** Levels up to 19 stay within this. A few checkpoints of a longer window would use up any budget. */
const MAX_SAVED_WINDOW = 8 * MiB;

/** Memory holds the block, then a ring of output a little longer than the window, which is never moved. */
export class WasmZstdBlocks implements BlockDecoder {
  private readonly kernel: Kernel;
  private readonly ring: number;
  private out: number;
  /** How far output got the last time round, or 0. */
  private lap = 0;
  isSplit = false;

  constructor(
    private readonly limits: BlockLimits,
    saved?: Uint8Array,
  ) {
    this.kernel = borrowKernel(ZSTD_BLOCK_SIZE + SLACK + limits.window + SLACK + limits.blockSize);
    this.out = this.ring = this.kernel.base + ZSTD_BLOCK_SIZE + SLACK;
    this.kernel.run.zstdStart();
    if (saved) {
      this.tables.set(saved.subarray(0, this.tables.length));
      this.remember(saved.subarray(this.tables.length));
    }
  }

  decode(block: Uint8Array): Uint8Array | undefined {
    const { run, memory, base } = this.kernel;
    if (this.isSplit) {
      memory.set(block, run.zstdUnpacked());
    } else {
      memory.set(block, base);
      if (!run.zstdUnpack(base, base + block.length)) return undefined;
    }
    const { window, blockSize } = this.limits;
    const start = this.makeRoom();
    const end = run.zstdExpand(this.ring, this.lap, window, start, start + blockSize);
    return end ? memory.subarray(start, (this.out = end)) : undefined;
  }

  split(): Uint8Array {
    this.isSplit = true;
    return this.tables.slice();
  }

  remember(bytes: Uint8Array): Uint8Array {
    this.kernel.memory.set(bytes, this.makeRoom());
    this.out += bytes.length;
    return bytes;
  }

  save(): Uint8Array | undefined {
    const { memory } = this.kernel;
    const recent = Math.min(this.out - this.ring, this.limits.window);
    const older = Math.min(this.lap, this.limits.window - recent);
    if (older + recent > MAX_SAVED_WINDOW) return undefined;
    const lapEnd = this.ring + this.lap;
    return concat([
      this.tables,
      memory.subarray(lapEnd - older, lapEnd),
      memory.subarray(this.out - recent, this.out),
    ]);
  }

  close(): void {
    returnKernel(this.kernel);
  }

  private get tables(): Uint8Array {
    const { run, memory } = this.kernel;
    return memory.subarray(run.zstdState(), run.zstdState() + run.zstdStateSize());
  }

  private makeRoom(): number {
    // The slack keeps what a copy writes past its end clear of the oldest byte in the window.
    if (this.out - this.ring >= this.limits.window + SLACK) {
      this.lap = this.out - this.ring;
      this.out = this.ring;
    }
    return this.out;
  }
}
