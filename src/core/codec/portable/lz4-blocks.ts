import lz4js from 'lz4js';
import { Lz4Window, lz4WindowSize } from '../lz4-window.ts';
import type { BlockLimits } from '../toolkit.ts';

const LONG = 15;
const MIN_MATCH = 4;

export class PortableLz4Blocks extends Lz4Window {
  constructor(limits: BlockLimits, saved?: Uint8Array) {
    super(limits, new Uint8Array(lz4WindowSize(limits)), saved);
  }

  protected decodeInto(
    block: Uint8Array,
    history: number,
    start: number,
    limit: number,
    isCut: boolean,
  ): number {
    const measured = measure(block, start - history, limit - start);
    if (!measured || (!measured.isWhole && !isCut)) return -1;
    lz4js.decompressBlock(block, this.output.subarray(0, start + measured.size), 0, block.length, start);
    return start + measured.size;
  }

  close(): void {}
}

/** lz4js checks nothing, so this walks the block first. Gives nothing if a match or the size is out of range. */
function measure(
  block: Uint8Array,
  history: number,
  room: number,
): { size: number; isWhole: boolean } | undefined {
  let at = 0;
  let size = 0;
  let isWhole = false;

  function readLength(length: number): number {
    for (let more = length === LONG ? 255 : 0; more === 255; length += more) more = block[at++] ?? 0;
    return length;
  }

  while (at < block.length && size <= room) {
    const token = block[at++]!;
    const literals = readLength(token >> 4);
    size += Math.max(Math.min(literals, block.length - at), 0);
    at += literals;
    isWhole = at === block.length;
    if (at + 2 > block.length) break;
    const distance = block[at++]! | (block[at++]! << 8);
    const length = readLength(token & LONG) + MIN_MATCH;
    if (at > block.length) break;
    if (distance === 0 || distance > history + size) return undefined;
    size += length;
  }
  return size <= room ? { size, isWhole } : undefined;
}
