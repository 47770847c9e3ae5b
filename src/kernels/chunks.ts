// The chunks of a custom archive: a sign byte, a length of four bytes, and that many bytes.

import { highestBit } from './bits';
import { copyWide } from './copy';

const HEAD: u32 = 5;
/** Where the last call stopped, then at index 1 + n the number of chunks of 2^n to 2^(n+1) - 1 bytes. */
const REPORT = memory.data(4 + 32 * 4, 4);

export function chunkReport(): usize {
  return REPORT;
}

/** Copies whole chunks to `out` without their lengths, up to anything else. Gives the end of the output. */
export function joinWholeChunks(at: usize, end: usize, out: usize): usize {
  while (at + HEAD < end) {
    const length = load<u32>(at, 1);
    if (load<u8>(at)) break;
    if (length - 1 >= u32(end - at) - HEAD) break;
    inline.always(copyWide(out, at + HEAD, length));
    at += HEAD + length;
    out += length;
    const count = REPORT + 4 + highestBit(length) * 4;
    store<u32>(count, load<u32>(count) + 1);
  }
  store<u32>(REPORT, u32(at));
  return out;
}
