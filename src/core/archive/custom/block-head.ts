import { readAt, type ByteSource } from '../../io/source.ts';
import type { Entry } from '../entry.ts';
import { INT_SIZE, intAt, intBytes } from '../values.ts';

const TABLE_BLOCK = 1;
const LARGE_OBJECT_BLOCK = 3;
export const BLOCK_TYPES = [TABLE_BLOCK, LARGE_OBJECT_BLOCK];
/** A type byte and the entry's id. */
export const BLOCK_HEAD = 1 + INT_SIZE;

export function holdsLargeObjects(entry: Entry): boolean {
  return entry.type === 'BLOBS';
}

export function blockHeadOf(entry: Entry): Uint8Array {
  return Uint8Array.of(holdsLargeObjects(entry) ? LARGE_OBJECT_BLOCK : TABLE_BLOCK, ...intBytes(entry.id));
}

/** The id in what looks like the head of a block. */
export function blockIdAt(bytes: Uint8Array, at: number): number | undefined {
  const id = bytes[at] === TABLE_BLOCK || bytes[at] === LARGE_OBJECT_BLOCK ? intAt(bytes, at + 1) : NaN;
  return id > 0 ? id : undefined;
}

export function isBlockHeadOf(entry: Entry, bytes: Uint8Array, at = 0): boolean {
  return blockIdAt(bytes, at) === entry.id && (bytes[at] === LARGE_OBJECT_BLOCK) === holdsLargeObjects(entry);
}

export async function blockStartsAt(source: ByteSource, entry: Entry, offset: number): Promise<boolean> {
  return (
    Number.isSafeInteger(offset) &&
    offset >= 0 &&
    isBlockHeadOf(entry, await readAt(source, offset, BLOCK_HEAD))
  );
}
