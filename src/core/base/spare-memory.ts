import { allocate, allocateShared, copyOf, KiB, MiB, viewOf } from './bytes.ts';

// Fresh memory costs a page fault for every 4 KiB, and then a collection: more than it costs to decode lz4 into it.
// So the large pieces of a stream have one size, and a receiver that has done with one can give it back.

/** The most that one piece of stored or decoded data holds. */
export const MAX_PIECE = 1 * MiB;
/** A piece keeps all its memory alive, so a short one gets memory of its own size. */
export const WORTH_REUSING = MAX_PIECE / 4;
const TINY = 2 * KiB;
const MAX_SPARE = 12;

/** Memory of `MAX_PIECE` bytes has a `lease` while one piece has it to itself, and only then can it be used again. */
type Memory = ArrayBufferLike & { lease?: { passedOn?: Uint8Array } };

function leased(memory: Memory): Memory {
  memory.lease = {};
  return memory;
}

/** False if there was none. */
function endLease(memory: Memory): boolean {
  if (!memory.lease) return false;
  memory.lease = undefined;
  return true;
}

/** Held weakly, so that no idle process keeps it. */
let spare: WeakRef<ArrayBufferLike[]> | undefined;

/** Memory for one piece, not cleared. No other piece may be cut from it. */
export function allocatePiece(length: number): Uint8Array {
  // This spares each of a million tiny streams an allocation.
  if (length < TINY) return allocateShared(length);
  if (length < WORTH_REUSING || length > MAX_PIECE) return allocate(length);
  const memory = spare?.deref()?.pop() ?? allocate(MAX_PIECE).buffer;
  return viewOf(leased(memory), 0, length);
}

/** For the receiver of a whole piece, once nothing refers to any part of it. */
export function recycle({ buffer }: Uint8Array): void {
  if (!endLease(buffer)) return;
  const list = spare?.deref();
  if (!list) spare = new WeakRef([buffer]);
  else if (list.length < MAX_SPARE) list.push(buffer);
}

/** Says that a piece is passed on whole, and that no part of it is kept. Only then may a writer recycle it. */
export function passOn(piece: Uint8Array): Uint8Array {
  const { lease }: Memory = piece.buffer;
  if (lease) lease.passedOn = piece;
  return piece;
}

/** For a writer, which cannot know where its pieces have been. */
export function recycleIfPassedOn(piece: Uint8Array): void {
  const { lease }: Memory = piece.buffer;
  if (lease?.passedOn === piece) recycle(piece);
}

/** A whole piece in a form that can be moved to another thread: itself if it has its memory to itself, else a copy. */
export function detachable(piece: Uint8Array): Uint8Array<ArrayBuffer> {
  return (endLease(piece.buffer) ? piece : copyOf(piece)) as Uint8Array<ArrayBuffer>;
}

/** Takes in a piece from another thread. */
export function adopt({ buffer, byteOffset, length }: Uint8Array): Uint8Array {
  return viewOf(buffer.byteLength === MAX_PIECE ? leased(buffer) : buffer, byteOffset, length);
}

/** Recycled memory, if there is any, for a thread that makes pieces for this one. */
export function takeSpare(): Uint8Array<ArrayBuffer> | undefined {
  const memory = spare?.deref()?.pop();
  return memory && new Uint8Array(memory as ArrayBuffer);
}
