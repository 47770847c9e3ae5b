import { compiled } from '../../../kernels/compiled.js';
import { fromBase64, KiB, MiB } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { formatBytes } from '../../base/format.ts';
import type { Algorithm } from '../checksum.ts';

/** See src/kernels for each function. Numbers are addresses, but for counts and results. */
interface Exports extends Record<Algorithm, (state: number, at: number, end: number) => void> {
  memory: { buffer: ArrayBuffer; grow(pages: number): number };
  heapBase(): number;
  chunkReport(): number;
  joinWholeChunks(at: number, end: number, out: number): number;
  countByte(at: number, end: number, byte: number): number;
  inflate(at: number, end: number, history: number, out: number, outEnd: number): number;
  inflateInputEnd(): number;
  inflateOutputEnd(): number;
  inflateStart(): void;
  inflateState(): number;
  inflateStateSize(): number;
  lz4Decode(at: number, end: number, history: number, out: number, outEnd: number, isCut: boolean): number;
  lz4Encode(at: number, end: number, out: number): number;
  checkRows(at: number, end: number, width: number, utf8: boolean, invalidBytes: boolean): number;
  rowsChecked(): number;
  writeCsv(at: number, end: number, out: number): number;
  csvSuspect(): boolean;
  zstdUnpack(at: number, end: number): number;
  zstdUnpacked(): number;
  zstdExpand(ring: number, lap: number, window: number, out: number, outEnd: number): number;
  zstdStart(): void;
  zstdState(): number;
  zstdStateSize(): number;
}

// TypeScript declares WebAssembly only along with the DOM.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Exports };
};

const PAGE = 64 * KiB;
/** Kernels read and write a little past the ends that they are given. */
export const SLACK = KiB;

let module: object | undefined;

/** One instance of the kernels, with memory of its own. */
export class Kernel {
  readonly run = new WebAssembly.Instance((module ??= new WebAssembly.Module(fromBase64(compiled)))).exports;
  /** Where the memory that is free for the caller starts. */
  readonly base = this.run.heapBase();
  memory = new Uint8Array(this.run.memory.buffer);

  /** Makes sure of `size` bytes after `base`. Pages cost nothing until they are written. */
  reserve(size: number): this {
    const missing = this.base + size + SLACK - this.memory.length;
    if (missing > 0) {
      this.run.memory.grow(Math.ceil(missing / PAGE));
      this.memory = new Uint8Array(this.run.memory.buffer);
    }
    return this;
  }
}

const MAX_IDLE = 4;
const LARGE = 16 * MiB;
const idle: Kernel[] = [];
/** Held weakly, so that the next long window reuses the last one's memory, but no idle process keeps it. */
let idleLarge: WeakRef<Kernel> | undefined;

/** Lends an instance, since making one takes longer than decoding a small stream. Its memory is not cleared. */
export function borrowKernel(size: number): Kernel {
  const spare = size > LARGE ? idleLarge?.deref() : idle.pop();
  if (size > LARGE) idleLarge = undefined;
  try {
    return (spare ?? new Kernel()).reserve(size);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new DumpError('limit', `There is not enough memory for a decoder of ${formatBytes(size)}.`);
  }
}

export function returnKernel(kernel: Kernel): void {
  if (kernel.memory.length - kernel.base > LARGE) idleLarge = new WeakRef(kernel);
  else if (idle.length < MAX_IDLE) idle.push(kernel);
}

/** Work that keeps no state copies its bytes in this many at a time, so that they stay in the nearest cache. */
export const SHARED_STEP = 16 * KiB;
let shared: Kernel | null | undefined;

/** The instance for such work, or null where WebAssembly with SIMD cannot run. */
export function sharedKernel(): Kernel | null {
  try {
    return shared === undefined ? (shared = new Kernel().reserve(2 * SHARED_STEP)) : shared;
  } catch {
    return (shared = null);
  }
}
