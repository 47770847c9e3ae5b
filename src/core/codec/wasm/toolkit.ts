import { DumpError } from '../../base/errors.ts';
import { lz4Bound, type Toolkit } from '../toolkit.ts';
import { WasmInflater } from './inflater.ts';
import { borrowKernel, returnKernel, SLACK, type Kernel } from './kernel.ts';
import { WasmLz4Blocks } from './lz4-blocks.ts';
import { wasmMixer } from './mix.ts';
import { WasmZstdBlocks } from './zstd-blocks.ts';

/** Gives nothing where WebAssembly with SIMD cannot run. */
export function wasmToolkit(): Toolkit | undefined {
  const mix = wasmMixer();
  if (!mix) return undefined;
  return {
    name: 'wasm',
    inflater: (saved) => new WasmInflater(saved),
    lz4: (limits, saved) => new WasmLz4Blocks(limits, saved),
    zstd: (limits, saved) => new WasmZstdBlocks(limits, saved),
    mix,
    pack: (state) =>
      convert(state, lz4Bound(state.length), (run, at, end, out) => run.lz4Encode(at, end, out)),
    unpack: (packed, length) =>
      convert(packed, length, (run, at, end, out) => run.lz4Decode(at, end, out, out, out + length, false)),
  };
}

function convert(
  bytes: Uint8Array,
  room: number,
  work: (run: Kernel['run'], at: number, end: number, out: number) => number,
): Uint8Array {
  const kernel = borrowKernel(bytes.length + SLACK + room);
  try {
    const out = kernel.base + bytes.length + SLACK;
    kernel.memory.set(bytes, kernel.base);
    const end = work(kernel.run, kernel.base, kernel.base + bytes.length, out);
    if (!end) throw new DumpError('corrupt', 'The checkpoint is damaged.');
    return kernel.memory.slice(out, end);
  } finally {
    returnKernel(kernel);
  }
}
