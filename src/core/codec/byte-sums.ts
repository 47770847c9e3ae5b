import { indexOf } from '../base/bytes.ts';
import { mix as portableMix } from './portable/mix.ts';
import { SHARED_STEP, sharedKernel } from './wasm/kernel.ts';
import { wasmMixer } from './wasm/mix.ts';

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

/** The CRC-32 of zip and gzip, unsigned. Give the last result as `previous` to go on. */
export function crc32(bytes: Uint8Array, previous = 0): number {
  const words = [previous];
  (wasmMixer() ?? portableMix)('crc32', words, bytes);
  return words[0]!;
}
