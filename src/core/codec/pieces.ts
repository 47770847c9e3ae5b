import { NO_BYTES } from '../base/bytes.ts';
import { allocatePiece, MAX_PIECE, recycle, WORTH_REUSING } from '../base/spare-memory.ts';

/** Gathers runs of bytes, of any length, into pieces of up to `MAX_PIECE`. */
export class Pieces {
  private piece = NO_BYTES;
  private length = 0;

  /** `expected` is a guess at the total, so that a short stream gets a short piece. */
  constructor(private expected: number) {}

  /** Gives the pieces that `bytes` fill. */
  *add(bytes: Uint8Array): Generator<Uint8Array, void> {
    // A receiver that needs the run whole would have to join it again.
    if (this.length + bytes.length > MAX_PIECE && bytes.length <= MAX_PIECE) yield* this.flush();
    for (let at = 0; at < bytes.length;) {
      if (this.length === 0) {
        this.piece = allocatePiece(Math.min(Math.max(this.expected, bytes.length - at), MAX_PIECE));
        this.expected = 2 * this.piece.length;
      }
      const part = bytes.subarray(at, at + this.piece.length - this.length);
      this.piece.set(part, this.length);
      this.length += part.length;
      at += part.length;
      if (this.length === this.piece.length) yield* this.flush();
    }
  }

  /** Gives what has gathered, if anything. */
  *flush(): Generator<Uint8Array, void, void> {
    const { piece, length } = this;
    this.length = 0;
    if (length > 0) yield trimmed(piece, length);
  }
}

/** A receiver that keeps a short piece should not keep the memory of a long one with it. */
function trimmed(piece: Uint8Array, length: number): Uint8Array {
  if (length >= WORTH_REUSING || piece.length < WORTH_REUSING) return piece.subarray(0, length);
  const short = allocatePiece(length);
  short.set(piece.subarray(0, length));
  recycle(piece);
  return short;
}
