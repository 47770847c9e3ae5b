import { KiB } from '../base/bytes.ts';
import type { BlockDecoder, BlockLimits } from './toolkit.ts';

/** Room for this much more than one block, so that the window is not moved for each. */
const SPARE = 256 * KiB;

export function lz4WindowSize({ window, blockSize }: BlockLimits): number {
  return window + blockSize + SPARE;
}

/** Keeps the output of lz4 blocks in one run, so that each can refer to those before it. */
export abstract class Lz4Window implements BlockDecoder {
  private end = 0;

  constructor(
    private readonly limits: BlockLimits,
    protected readonly output: Uint8Array,
    saved?: Uint8Array,
  ) {
    if (saved) this.remember(saved);
  }

  /** Decodes into `output` from `start`, with matches back to `history`. Gives the end, or -1 if corrupt. */
  protected abstract decodeInto(
    block: Uint8Array,
    history: number,
    start: number,
    limit: number,
    isCut: boolean,
  ): number;
  abstract close(): void;

  decode(block: Uint8Array, isCut = false): Uint8Array | undefined {
    const start = this.makeRoom();
    const end = this.decodeInto(block, this.history, start, start + this.limits.blockSize, isCut);
    return end < 0 ? undefined : this.output.subarray(start, (this.end = end));
  }

  remember(bytes: Uint8Array): Uint8Array {
    const reachable = bytes.subarray(Math.max(bytes.length - this.limits.window, 0));
    this.output.set(reachable, this.makeRoom());
    this.end += reachable.length;
    return bytes;
  }

  save(): Uint8Array {
    return this.output.slice(this.history, this.end);
  }

  private get history(): number {
    return Math.max(this.end - this.limits.window, 0);
  }

  private makeRoom(): number {
    if (this.end + this.limits.blockSize > this.output.length) {
      this.output.copyWithin(0, this.history, this.end);
      this.end -= this.history;
    }
    return this.end;
  }
}
