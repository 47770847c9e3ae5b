import { Inflate } from 'fflate';
import { concat, fromUtf8, KiB, NO_BYTES, toUtf8 } from '../../base/bytes.ts';
import type { Input } from '../input.ts';
import { DEFLATE_WINDOW, type Inflater, type InflateStatus } from '../toolkit.ts';

/** fflate gives all the output of a push at once, and deflate can grow a thousandfold. */
const INPUT_STEP = 2 * KiB;
const STORED_HEADER_BITS = 3 + 32;

/** The private fields of fflate's `Inflate`. It has no other way to tell where a stream ends, or to save one. */
interface Internals {
  /** `f`: in the last block. `l`, `d`: the tables, while inside a block. `p`: bits used. `b`: length of output. */
  s: { f?: number; l?: Uint16Array | null; d?: Uint16Array; p?: number; b: number };
  /** Recent output. */
  o: Uint8Array;
  /** Input that is not used up. */
  p: Uint8Array;
}

export class PortableInflater implements Inflater {
  private output = NO_BYTES;
  private readonly stream = new Inflate((bytes) => (this.output = bytes));
  private readonly fields = this.stream as unknown as Internals;
  /** How much of an unfinished stored block has been given out, ahead of fflate. */
  private givenEarly = 0;

  constructor(saved?: Uint8Array) {
    if (!saved) return;
    const end = saved.indexOf(0);
    const { s, l, d, givenEarly } = JSON.parse(fromUtf8(saved, 0, end)) as Saved;
    this.fields.s = { ...s, l: l && Uint16Array.from(l), d: d && Uint16Array.from(d) };
    this.fields.o.set(saved.subarray(end + 1, end + 1 + s.b));
    this.fields.p = saved.subarray(end + 1 + s.b);
    this.givenEarly = givenEarly;
  }

  *inflate(input: Input): Generator<Uint8Array, InflateStatus> {
    let step = INPUT_STEP;
    while (input.length > 0) {
      const bytes = input.peek(step);
      if (!this.push(bytes)) {
        // fflate drops the output of a push that fails, so close in on the fault.
        if (bytes.length === 1) return 'corrupt';
        step = bytes.length >> 1;
        continue;
      }
      const { s, p } = this.fields;
      const hasEnded = !!s.f && !s.l;
      input.take(hasEnded ? bytes.length - p.length + (s.p ? 1 : 0) : bytes.length);

      const fresh = this.output.subarray(this.givenEarly);
      if (this.output.length > 0) this.givenEarly = 0;
      yield fresh;
      if (hasEnded) return 'ended';
      const early = this.unfinishedStoredBlock().subarray(this.givenEarly);
      this.givenEarly += early.length;
      yield early;
    }
    return 'needs-input';
  }

  save(): Uint8Array {
    const { s, o, p } = this.fields;
    const window = o.subarray(Math.max(s.b - DEFLATE_WINDOW, 0), s.b);
    const saved: Saved = {
      s: { ...s, l: undefined, d: undefined, b: window.length },
      l: s.l ? [...s.l] : undefined,
      d: s.d && [...s.d],
      givenEarly: this.givenEarly,
    };
    return concat([toUtf8(`${JSON.stringify(saved)}\0`), window, p]);
  }

  close(): void {}

  /** On failure, all is as it was before. */
  private push(bytes: Uint8Array): boolean {
    const { s, o, p } = this.fields;
    this.fields.s = { ...s };
    try {
      this.stream.push(bytes);
      return true;
    } catch {
      Object.assign(this.fields, { s, o, p });
      return false;
    }
  }

  /** fflate holds a stored block back until it is whole, which it may never be. */
  private unfinishedStoredBlock(): Uint8Array {
    const { s, p } = this.fields;
    const used = s.p ?? 0;
    const type = ((p[0]! | (p[1]! << 8)) >> (used + 1)) & 3;
    return s.l || type !== 0 ? NO_BYTES : p.subarray(Math.ceil((used + STORED_HEADER_BITS) / 8));
  }
}

interface Saved {
  s: Internals['s'];
  l?: number[];
  d?: number[];
  givenEarly: number;
}
