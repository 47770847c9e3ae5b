import { mix as portableMix } from './portable/mix.ts';
import { wasmMixer } from './wasm/mix.ts';

/** The CRC-32 of zip and gzip, unsigned. Give the last result as `previous` to go on. */
export function crc32(bytes: Uint8Array, previous = 0): number {
  const words = [previous];
  (wasmMixer() ?? portableMix)('crc32', words, bytes);
  return words[0]!;
}
