import { Lz4Window, lz4WindowSize } from '../lz4-window.ts';
import { lz4Bound, type BlockLimits } from '../toolkit.ts';
import { borrowKernel, returnKernel, SLACK, type Kernel } from './kernel.ts';

/** Memory holds the output, then the block. */
export class WasmLz4Blocks extends Lz4Window {
  private readonly kernel: Kernel;

  constructor(limits: BlockLimits, saved?: Uint8Array) {
    const size = lz4WindowSize(limits);
    const kernel = borrowKernel(size + SLACK + lz4Bound(limits.blockSize));
    super(limits, kernel.memory.subarray(kernel.base, kernel.base + size), saved);
    this.kernel = kernel;
  }

  protected decodeInto(
    block: Uint8Array,
    history: number,
    start: number,
    limit: number,
    isCut: boolean,
  ): number {
    const { run, memory, base } = this.kernel;
    const at = base + this.output.length + SLACK;
    memory.set(block, at);
    const end = run.lz4Decode(at, at + block.length, base + history, base + start, base + limit, isCut);
    return end ? end - base : -1;
  }

  close(): void {
    returnKernel(this.kernel);
  }
}
