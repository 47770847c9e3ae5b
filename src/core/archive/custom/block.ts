import type { DumpError } from '../../base/errors.ts';
import type { TocEntry } from '../toc-entry.ts';
import { holdsLargeObjects } from './block-head.ts';
import type { BlockWalk } from './block-walk.ts';
import type { ChunkList } from './chunks.ts';

export type LocatingMethod = 'toc' | 'cache' | 'second-toc' | 'bisection' | 'search' | 'scan' | 'recovery';

/** What is known so far about the block of one entry. */
export interface Block {
  readonly entry: TocEntry;
  /** Its place among the blocks, which are in TOC order. */
  readonly index: number;
  start?: number;
  method?: LocatingMethod;
  /** Whether the block's head has been seen at `start`. Until then, `start` is only a claim. */
  checked: boolean;
  /**
   * Found by the search, and not yet reached from the front. Until then it could belong to a second archive with
   * the same ids that was appended to this one.
   */
  provisional: boolean;
  end?: number;
  /** Whether what comes after this block has been looked for. */
  followed: boolean;
  triedBisection: boolean;
  walk?: BlockWalk;
  /** The chunk list that was read last. */
  list?: ChunkList;
  /** Why the block has no start, or no end. */
  failure?: DumpError;
}

/** The end, if a walk or a reading of the data has come to it. */
export function endAsRead(block: Block): number | undefined {
  return block.end ?? (holdsLargeObjects(block.entry) ? undefined : block.list?.end);
}

/** Whether the block's start is certain: its head has been seen where an offset or the block before it leads. */
export function isProved(block: Block | undefined): boolean {
  return !!block?.checked && !block.provisional;
}
