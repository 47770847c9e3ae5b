import { indexOf } from '../base/bytes.ts';
import { SHARED_STEP, sharedKernel } from './wasm/kernel.ts';

/** How often a byte occurs. For lines of ordinary length it is several times faster than a search for each. */
export function countByte(bytes: Uint8Array, byte: number): number {
  const kernel = sharedKernel();
  let count = 0;
  if (!kernel) {
    for (let at = indexOf(bytes, byte); at >= 0; at = indexOf(bytes, byte, at + 1)) count++;
    return count;
  }
  for (let at = 0; at < bytes.length; at += SHARED_STEP) {
    const step = bytes.subarray(at, at + SHARED_STEP);
    kernel.memory.set(step, kernel.base);
    count += kernel.run.countByte(kernel.base, kernel.base + step.length, byte);
  }
  return count;
}
