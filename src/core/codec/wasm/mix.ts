import type { Mixer } from '../checksum.ts';
import { SHARED_STEP, sharedKernel, type Kernel } from './kernel.ts';

/** Gives nothing where WebAssembly with SIMD cannot run. */
export function wasmMixer(): Mixer | undefined {
  const kernel = sharedKernel();
  return kernel ? mixerIn(kernel) : undefined;
}

function mixerIn({ run, memory, base }: Kernel): Mixer {
  const state = base + SHARED_STEP;
  const view = new DataView(memory.buffer, state);
  return (algorithm, words, stripes) => {
    words.forEach((word, index) => view.setUint32(index * 4, word, true));
    for (let at = 0; at < stripes.length; at += SHARED_STEP) {
      const step = stripes.subarray(at, at + SHARED_STEP);
      memory.set(step, base);
      run[algorithm](state, base, base + step.length);
    }
    words.forEach((_, index) => (words[index] = view.getUint32(index * 4, true)));
  };
}
