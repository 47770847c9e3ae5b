import type { Job } from '../../base/job.ts';
import type { IndexStore } from '../../io/index-store.ts';
import type { ByteSource } from '../../io/source.ts';
import type { Toc } from '../toc.ts';
import { holdsLargeObjects } from './block-head.ts';
import type { Block, LocatingMethod } from './block.ts';
import { readSecondToc } from './second-toc.ts';

const SECTION = 'blocks.v1';

/** For each block placed: its id, its start, and how far a walk that was stopped had come. */
type Saved = [id: number, start: number, reached: number][];

function claim(block: Block, start: number | undefined, method: LocatingMethod): void {
  if (block.start !== undefined || start === undefined) return;
  block.start = start;
  block.method = method;
}

/** After text in front of the magic, offsets may count from the start of the file. The first block tells. */
function shiftOf(toc: Toc, firstOffset: number | undefined, prefixLength: number): number {
  return firstOffset === toc.end + prefixLength ? prefixLength : 0;
}

export function claimFromToc(blocks: readonly Block[], toc: Toc, prefixLength: number): void {
  const shift = shiftOf(toc, blocks[0]?.entry.dataOffset, prefixLength);
  for (const block of blocks) {
    const offset = block.entry.dataOffset;
    claim(block, offset && offset - shift, 'toc');
  }
}

/** Gives where the second TOC starts, if there is one, or 'foreign' if it is that of an appended archive. */
export async function claimFromSecondToc(
  blocks: readonly Block[],
  source: ByteSource,
  toc: Toc,
  prefixLength: number,
  job: Job,
): Promise<number | 'foreign' | undefined> {
  const second = await readSecondToc(source, toc, job);
  if (!second || !blocks[0]) return undefined;
  const first = second.offsets.get(blocks[0].entry.id);
  const shift = shiftOf(toc, first, prefixLength);
  // After `pg_dump >> file` has run twice, the last TOC belongs to the later archive, which has the same ids.
  if (first !== toc.end + shift) return 'foreign';
  for (const block of blocks) {
    const offset = second.offsets.get(block.entry.id);
    claim(block, offset && offset - shift, 'second-toc');
  }
  return second.start;
}

/** Gives, by id, the chunk lengths from which stopped walks can go on. */
export async function claimFromCache(
  blockOf: (id: number) => Block | undefined,
  store: IndexStore,
): Promise<Map<number, number>> {
  const reached = new Map<number, number>();
  const saved = await store.load(SECTION);
  if (!isSaved(saved)) return reached;
  for (const [id, start, position] of saved) {
    const block = blockOf(id);
    if (!block || block.start !== undefined) continue;
    claim(block, start, 'cache');
    reached.set(id, position);
  }
  return reached;
}

export function saveToCache(blocks: readonly Block[], store: IndexStore): Promise<void> {
  const saved: Saved = [];
  for (const { entry, start, walk, method, checked, provisional } of blocks) {
    if (start === undefined || provisional || !(checked || method === 'cache')) continue;
    const resumable = walk && !walk.done && !holdsLargeObjects(entry);
    saved.push([entry.id, start, resumable ? walk.position : 0]);
  }
  return store.save(SECTION, saved);
}

function isSaved(value: unknown): value is Saved {
  return (
    Array.isArray(value) &&
    value.every((row) => Array.isArray(row) && row.length === 3 && row.every(Number.isSafeInteger))
  );
}
