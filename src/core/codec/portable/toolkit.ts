import { deflateSync, inflateSync } from 'fflate';
import type { Toolkit } from '../toolkit.ts';
import { PortableInflater } from './inflater.ts';
import { PortableLz4Blocks } from './lz4-blocks.ts';
import { mix } from './mix.ts';
import { PortableZstdBlocks } from './zstd-blocks.ts';

/** For where WebAssembly cannot run, and as a second opinion in tests. */
export const portableToolkit: Toolkit = {
  name: 'portable',
  inflater: (saved) => new PortableInflater(saved),
  lz4: (limits, saved) => new PortableLz4Blocks(limits, saved),
  zstd: (limits) => new PortableZstdBlocks(limits),
  mix,
  pack: (state) => deflateSync(state, { level: 1 }),
  unpack: (packed) => inflateSync(packed),
};
