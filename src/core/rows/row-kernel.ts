import { indexOf, KiB, lastIndexOf } from '../base/bytes.ts';
import { Kernel, sharedKernel, SLACK } from '../codec/wasm/kernel.ts';
import { LF } from './copy-text.ts';

/** Whole rows that have been copied into the kernel's memory, and room for three times as much after them. */
export interface Loaded {
  run: Kernel['run'];
  memory: Uint8Array;
  at: number;
  end: number;
  out: number;
}

const STEP = 32 * KiB;
/** Not the shared instance: growing that would detach the views that others keep of it. */
let kernel: Kernel | undefined;

/** Cuts bytes into runs of whole rows. A row too long for the kernel, or any row without one, is not `loaded`. */
export function* kernelSteps(bytes: Uint8Array): Generator<{ rows: Uint8Array; loaded?: Loaded }> {
  if (sharedKernel()) kernel ??= new Kernel().reserve(4 * STEP + SLACK);
  if (!kernel) {
    yield { rows: bytes };
    return;
  }
  for (let start = 0; start < bytes.length;) {
    const fitting = lastIndexOf(bytes.subarray(start, start + STEP), LF) + 1;
    const rows = bytes.subarray(
      start,
      fitting > 0 ? start + fitting : indexOf(bytes, LF, start) + 1 || undefined,
    );
    start += rows.length;
    if (fitting === 0) yield { rows };
    else {
      const { run, memory, base } = kernel;
      memory.set(rows, base);
      yield { rows, loaded: { run, memory, at: base, end: base + fitting, out: base + STEP + SLACK } };
    }
  }
}
