import { concat, copyOf, NO_BYTES } from '../base/bytes.ts';
import { recycle } from '../base/spare-memory.ts';

export function uint32At(bytes: Uint8Array, at = 0): number {
  return (bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24)) >>> 0;
}

export function littleEndian(bytes: Uint8Array): number {
  return bytes.reduceRight((value, byte) => value * 256 + byte, 0);
}

/** Bytes that have arrived and are not yet used. It copies only where a read crosses two pieces. */
export class Input {
  length = 0;
  private readonly pieces: Uint8Array[] = [];

  push(bytes: Uint8Array): void {
    if (bytes.length > 0) this.pieces.push(bytes);
    this.length += bytes.length;
  }

  /** Up to `count` bytes, which stay in the queue. */
  peek(count: number): Uint8Array {
    const wanted = Math.min(count, this.length);
    if (wanted === 0) return NO_BYTES;
    if (this.pieces[0]!.length < wanted) this.join(wanted);
    return this.pieces[0]!.subarray(0, wanted);
  }

  /** Up to `count` bytes. */
  take(count: number): Uint8Array {
    const bytes = this.peek(count);
    if (bytes.length === 0) return bytes;
    this.length -= bytes.length;
    if (bytes.length === this.pieces[0]!.length) this.pieces.shift();
    else this.pieces[0] = this.pieces[0]!.subarray(bytes.length);
    return bytes;
  }

  /** Recycles the piece that was pushed last, if what is left of it is quick to copy. */
  letGoOf(piece: Uint8Array): void {
    if (this.length > piece.length / 2) return;
    this.pieces.forEach((left, at) => (this.pieces[at] = copyOf(left)));
    recycle(piece);
  }

  private join(count: number): void {
    let used = 0;
    let total = 0;
    while (total < count) total += this.pieces[used++]!.length;
    const last = this.pieces[used - 1]!;
    const split = last.length - (total - count);
    const joined = concat([...this.pieces.slice(0, used - 1), last.subarray(0, split)]);
    this.pieces.splice(0, used, ...(total > count ? [joined, last.subarray(split)] : [joined]));
  }
}
