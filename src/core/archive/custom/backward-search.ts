import { concat, KiB, lastIndexOf, MiB } from '../../base/bytes.ts';
import { isDamage } from '../../base/errors.ts';
import { Scanner } from '../../io/scanner.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import { INT_SIZE, intAt, intBytes } from '../values.ts';
import { BLOCK_HEAD, blockHeadOf, holdsLargeObjects } from './block-head.ts';
import { BlockWalk } from './block-walk.ts';
import type { Block } from './block.ts';
import type { GaitGauge } from './gait-gauge.ts';

/** The longest chunk that pg_dump writes for a large object, with room for a codec's overhead. */
const MAX_OBJECT_CHUNK = 132 * KiB;

export interface Found {
  block: Block;
  start: number;
  walk: BlockWalk;
}

/**
 * Finds blocks from the end of the file. Each starts with its id right after a closing zero, and is believed
 * only when a walk from there ends exactly where the block after it starts, or where the data ends.
 */
export class BackwardSearch {
  /** The block being looked for. */
  index: number;
  bytesSearched = 0;
  failed = false;
  /** Candidates start before this. */
  private before: number;
  private nextStart: number | undefined;
  private candidate: Found | undefined;
  private unconfirmed: Found[] = [];
  private window: { offset: number; bytes: Uint8Array } | undefined;
  private readonly scanner: Scanner;

  constructor(
    private readonly source: ByteSource,
    private readonly size: number,
    private readonly blocks: readonly Block[],
    private readonly gauge: GaitGauge,
    private readonly isDataEnd: (offset: number) => Promise<boolean>,
  ) {
    this.index = blocks.length - 1;
    this.before = size;
    this.scanner = new Scanner(source, 0, 0);
  }

  /** Takes one short step, looking no further back than `floor`, and gives the blocks that are now certain. */
  async step(floor: number): Promise<Found[]> {
    const block = this.blocks[this.index];
    if (!block || this.before <= floor) this.failed = true;
    else if (!this.candidate) await this.search(block, floor);
    else if (await this.followCandidate(this.candidate)) return this.confirmed();
    return [];
  }

  private async search(block: Block, floor: number): Promise<void> {
    const pattern = concat([intBytes(0), blockHeadOf(block.entry)]);
    if (!this.window || this.before - INT_SIZE <= this.window.offset) {
      const length = Math.min(Math.max(64 * KiB, this.bytesSearched), 1 * MiB);
      const offset = Math.max(0, floor - INT_SIZE, this.before - length);
      this.window = { offset, bytes: await readAt(this.source, offset, this.before + BLOCK_HEAD - offset) };
      this.bytesSearched += this.window.bytes.length;
    }
    const { offset, bytes } = this.window;
    const at = lastIndexOf(bytes, pattern, this.before - INT_SIZE - 1 - offset);
    this.before = offset + INT_SIZE + Math.max(at, 0);
    if (at >= 0) {
      this.candidate = {
        block,
        start: this.before,
        walk: new BlockWalk(this.before, holdsLargeObjects(block.entry)),
      };
    }
  }

  /** True when the candidate has proved to be the next link of the chain. */
  private async followCandidate(candidate: Found): Promise<boolean> {
    const { walk } = candidate;
    try {
      await walk.advance(this.scanner, this.gauge);
    } catch (error) {
      if (!isDamage(error)) throw error;
      this.candidate = undefined;
      return false;
    }
    if (!walk.done && walk.position < (this.nextStart ?? this.size)) return false;
    this.candidate = undefined;
    const fits =
      this.nextStart === undefined ? await this.isDataEnd(walk.position) : walk.position === this.nextStart;
    if (!walk.done || !fits) return false;
    this.unconfirmed.push(candidate);
    this.nextStart = candidate.start;
    this.index--;
    return true;
  }

  private async confirmed(): Promise<Found[]> {
    return (await this.mayLieInsideChunk(this.nextStart!)) ? [] : this.unconfirmed.splice(0);
  }

  /**
   * A large object can hold a dump with the same ids. If the file is cut just where that dump ends, its blocks
   * make a perfect chain, but only within one chunk, whose length then stands before them.
   */
  private async mayLieInsideChunk(start: number): Promise<boolean> {
    const from = Math.max(0, this.size - MAX_OBJECT_CHUNK - INT_SIZE);
    if (start <= from || !holdsLargeObjects(this.blocks.at(-1)!.entry)) return false;
    const bytes = await readAt(this.source, from, start - INT_SIZE - from);
    for (let at = bytes.indexOf(0); at >= 0; at = bytes.indexOf(0, at + 1)) {
      const length = intAt(bytes, at);
      if (length <= MAX_OBJECT_CHUNK && from + at + INT_SIZE + length >= this.size) return true;
    }
    return false;
  }
}
