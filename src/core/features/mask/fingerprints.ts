/** Each grows by itself, so that growing never needs twice the memory. */
const SHARDS = 256;
const MAX_LOAD = 0.8;
const TAG_MASK = 0xff;
export const MAX_TAG = TAG_MASK;

/** A 64-bit hash of UTF-16 units. It is not cryptographic, and never leaves memory. */
export class Fingerprint {
  private high = 0;
  private low = 0;

  reset(seed = 0): this {
    this.high = 0x811c9dc5 ^ seed;
    this.low = 0x2545f491 + seed;
    return this;
  }

  add(unit: number): void {
    const high = Math.imul(this.high ^ unit, 0x9e3779b1);
    const low = Math.imul(this.low + unit, 0x85ebca77);
    this.high = high ^ (high >>> 15);
    this.low = (low << 13) | (low >>> 19);
  }

  addAll(text: string): this {
    for (let at = 0; at < text.length; at++) this.add(text.charCodeAt(at));
    return this;
  }

  get first(): number {
    return mixed(this.high);
  }

  get second(): number {
    return mixed(this.low);
  }
}

function mixed(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x7feb352d);
  const twice = Math.imul(once ^ (once >>> 15), 0x846ca68b);
  return twice ^ (twice >>> 16);
}

/** Tens of millions of values in 10 to 15 bytes each, with a tag from 1 to `MAX_TAG` for each. */
export class FingerprintTable {
  /** Pairs of words. The low byte of the first picks the shard, so it is free to hold the tag. */
  private readonly shards = Array.from({ length: SHARDS }, () => new Int32Array(16));
  private readonly counts = new Int32Array(SHARDS);

  /** The tag, or 0. */
  get({ first, second }: Fingerprint): number {
    const shard = this.shards[first & TAG_MASK]!;
    return shard[slotOf(shard, first, second)]! & TAG_MASK;
  }

  /** False if it was there already, and then keeps its tag. */
  add({ first, second }: Fingerprint, tag = 1): boolean {
    const index = first & TAG_MASK;
    const shard = this.shards[index]!;
    const slot = slotOf(shard, first, second);
    if (shard[slot] !== 0) return false;
    shard[slot] = (first & ~TAG_MASK) | tag;
    shard[slot + 1] = second;
    if (++this.counts[index]! > (shard.length / 2) * MAX_LOAD) this.shards[index] = grown(shard);
    return true;
  }
}

/** Where the fingerprint is, or the free slot where it belongs. */
function slotOf(shard: Int32Array, first: number, second: number): number {
  for (
    let slot = 2 * ((second >>> 1) % (shard.length >>> 1));
    ;
    slot = slot + 2 === shard.length ? 0 : slot + 2
  ) {
    const held = shard[slot]!;
    if (held === 0 || (shard[slot + 1] === second && (held ^ first) >>> 8 === 0)) return slot;
  }
}

function grown(old: Int32Array): Int32Array<ArrayBuffer> {
  const shard = new Int32Array(2 * Math.ceil(old.length * 0.75));
  for (let from = 0; from < old.length; from += 2) {
    if (old[from] === 0) continue;
    const slot = slotOf(shard, old[from]!, old[from + 1]!);
    shard[slot] = old[from]!;
    shard[slot + 1] = old[from + 1]!;
  }
  return shard;
}
