// AssemblyScript, not TypeScript: scripts/kernels.js compiles this folder to one WebAssembly module.
// The kernels allocate nothing. Their tables lie below `heapBase`, and the caller lays out the rest.

export { adler32, crc32, xxh32, xxh64 } from './checksums';
export { chunkReport, joinWholeChunks } from './chunks';
export { countByte } from './count';
export { inflate, inflateInputEnd, inflateOutputEnd, inflateStart, inflateState } from './inflate';
export { inflateStateSize } from './inflate';
export { lz4Decode, lz4Encode } from './lz4';
export { checkRows, csvSuspect, rowsChecked, writeCsv } from './rows';
export { zstdExpand } from './zstd-expand';
export { zstdUnpacked } from './zstd-unpacked';
export { zstdStart, zstdState, zstdStateSize, zstdUnpack } from './zstd-unpack';

export function heapBase(): usize {
  return (__heap_base + 63) & ~63;
}
