import { KiB } from '../../base/bytes.ts';
import { allocatePiece } from '../../base/spare-memory.ts';
import { SHARED_STEP, sharedKernel, type Kernel } from '../../codec/wasm/kernel.ts';
import { INT_SIZE, intAt, MAX_VALUE } from '../values.ts';
import { sizeClassOf, type ChunkTally } from './chunk-tally.ts';

/** Below this length, asking for a copy takes longer than making it. */
const SHORT_CHUNK = 2 * KiB;
/** Less than this is joined before a kernel could be started. */
const WORTH_A_KERNEL = 64 * KiB;
/** In chunks. */
const TINY_LIST = 4;

export function isChunkLength(length: number): boolean {
  return length > 0 && length <= MAX_VALUE;
}

/** Takes the lengths out of a list of chunks that arrives in stretches. */
export class ChunkJoiner {
  /** Set on meeting something that is no chunk. */
  stop: 'end' | 'damage' | undefined;
  private framed!: Uint8Array;
  private joined!: Uint8Array;
  private at = 0;
  private length = 0;

  constructor(
    /** How many chunks have been entered, and what is left of the last one. */
    public chunk: number,
    public chunkLeft: number,
    private readonly tally: ChunkTally,
  ) {}

  /** Gives a piece of the data in `framed`, and how much of `framed` that took. */
  join(framed: Uint8Array): { bytes: Uint8Array; used: number } {
    const firstChunk = this.chunk;
    this.framed = framed;
    this.joined = allocatePiece(this.lengthOfTinyList() ?? framed.length);
    this.at = this.length = 0;
    this.copyRestOfChunk();
    while (this.chunkLeft === 0 && this.at + INT_SIZE <= framed.length && !this.stop) this.joinNext();
    this.tally.chunks += this.chunk - firstChunk;
    this.tally.payload += this.length;
    return { bytes: this.joined.subarray(0, this.length), used: this.at };
  }

  /** Most of what follows an empty table or a small object is not its own. */
  private lengthOfTinyList(): number | undefined {
    let at = this.chunkLeft;
    for (let chunks = 0; chunks < TINY_LIST && at + INT_SIZE <= this.framed.length; chunks++) {
      const length = intAt(this.framed, at);
      if (!isChunkLength(length)) return at;
      at += INT_SIZE + length;
    }
    return undefined;
  }

  private joinNext(): void {
    const length = intAt(this.framed, this.at);
    if (!isChunkLength(length)) {
      this.stop = Object.is(length, 0) ? 'end' : 'damage';
      return;
    }
    const isWholeAndShort = length < SHORT_CHUNK && this.at + INT_SIZE + length <= this.framed.length;
    const kernel = isWholeAndShort && this.framed.length >= WORTH_A_KERNEL && sharedKernel();
    if (kernel) return this.joinWholeChunks(kernel);
    this.at += INT_SIZE;
    this.chunk++;
    this.chunkLeft = length;
    this.tally.histogram[sizeClassOf(length)]!++;
    this.copyRestOfChunk();
  }

  private copyRestOfChunk(): void {
    const part = this.framed.subarray(this.at, this.at + this.chunkLeft);
    this.append(part);
    this.at += part.length;
    this.chunkLeft -= part.length;
  }

  /** Without compression pg_dump writes a chunk for each row. */
  private joinWholeChunks({ run, memory, base }: Kernel): void {
    const step = this.framed.subarray(this.at, this.at + SHARED_STEP);
    const out = base + SHARED_STEP;
    const report = new Int32Array(memory.buffer, run.chunkReport());
    memory.set(step, base);
    this.append(memory.subarray(out, run.joinWholeChunks(base, base + step.length, out)));
    this.at += report[0]! - base;
    for (let sizeClass = 0; 1 << sizeClass < SHARED_STEP; sizeClass++) {
      this.chunk += report[1 + sizeClass]!;
      this.tally.histogram[sizeClass]! += report[1 + sizeClass]!;
      report[1 + sizeClass] = 0;
    }
  }

  private append(bytes: Uint8Array): void {
    this.joined.set(bytes, this.length);
    this.length += bytes.length;
  }
}
