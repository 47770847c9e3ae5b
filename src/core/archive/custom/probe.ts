import { indexOf, KiB, startsWith } from '../../base/bytes.ts';
import type { Compression } from '../../base/results.ts';
import { MAGIC } from '../header.ts';
import { INT_SIZE, intAt } from '../values.ts';
import { BLOCK_HEAD, blockIdAt, holdsLargeObjects, isBlockHeadOf } from './block-head.ts';
import type { Block } from './block.ts';
import { fingerprintOf, type Fingerprint } from './fingerprint.ts';
import { isChunkLength } from './joiner.ts';

/** The longest chunk that pg_dump writes, a codec's overhead included, except for one row of uncompressed text. */
const MAX_CHUNK = 132 * KiB;
/** One chunk in which a true length must lie, a second in which the false ones fail, and some to spare. */
export const PROBE_SIZE = 320 * KiB;

export interface Head {
  block: Block;
  start: number;
}

/** What one read shows of a stretch of the file. */
export interface Probe {
  start: number;
  end: number;
  /** Whether the framing is known to go on with a chunk length at `end`. */
  continues: boolean;
  heads: Head[];
  /** Before the first head, and after the last. */
  first: Fingerprint | undefined;
  last: Fingerprint | undefined;
}

/** What the framing of an archive can hold. */
export interface FramingRules {
  blockOf: (id: number) => Block | undefined;
  hasLargeObjects: boolean;
  compression: Compression;
}

/** In place of the next position: what stands here is not framing, or the window ends inside it. */
const BROKEN = -1;
const CUT = -2;

/** Follows the framing in bytes from anywhere in the file. Methods take and give positions in the file. */
export class FramingWindow {
  /** Whether a block was seen to be followed by the start of another archive. */
  sawSecondArchive = false;
  private readonly end: number;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly offset: number,
    private readonly rules: FramingRules,
  ) {
    this.end = offset + bytes.length;
  }

  /** From the head of a block. */
  fromHead(start: number, limit: number): Probe {
    return this.fromLength(this.afterList(start), limit, start);
  }

  /** From a chunk length that is known to be one, up to the first at or after `limit`. */
  fromLength(from: number, limit: number, start = from): Probe {
    const heads: Head[] = [];
    // The edges of the chunks of each block. Its first chunk and its last two are unlike the others, and left out.
    const runs: number[][] = [[]];
    let isFirstChunk = start !== from;
    let at = from;
    while (at >= 0 && at < limit) {
      const headsBefore = heads.length;
      const next = this.next(at, heads);
      if (next < 0) heads.length = headsBefore;
      if (this.intAt(at) === 0 && (next < 0 || heads.length > headsBefore)) runs.at(-1)!.splice(-4);
      if (next === CUT) break;
      if (heads.length > headsBefore) runs.push([]);
      else if (!isFirstChunk && this.intAt(at) > 0 && next > 0)
        runs.at(-1)!.push(at - this.offset, next - this.offset);
      isFirstChunk = heads.length > headsBefore;
      at = next;
    }
    const continues = at > start;
    const last = this.fingerprintOf(runs.at(-1)!);
    const first = runs.length > 1 ? this.fingerprintOf(runs[0]!) : last;
    return { start, end: continues ? at : this.end, continues, heads, first, last };
  }

  /**
   * Finds the framing with no known position to start from. A large object can hold bytes that look just like it,
   * but some true length lies among the first MAX_CHUNK bytes, and only the true chain cannot break. So every chain
   * that starts there is followed, and what lies after the point where all unbroken ones have met is proved.
   */
  fromAnywhere(limit: number): Probe {
    const none = { start: this.offset, end: this.end, continues: false, heads: [] };
    const chain = this.unbrokenChain();
    if (!chain) return { ...none, first: undefined, last: undefined };
    const probe = this.fromLength(chain.proved, limit);
    // Where damage has broken the true chain, what is left may be an imitation inside one chunk.
    if (probe.heads.length > 0 && chain.lastSeen - chain.start <= MAX_CHUNK)
      return { ...none, first: undefined, last: undefined };
    // What comes before the proof is good enough for a fingerprint, and long chunks are few.
    const whole = this.fromLength(chain.start, limit);
    return whole.heads.length > 0 ? probe : { ...probe, first: whole.first, last: whole.last };
  }

  private unbrokenChain(): { start: number; proved: number; lastSeen: number } | undefined {
    const { bytes, offset } = this;
    const [UNSEEN, FAILED, UNBROKEN] = [0, 1, 2];
    const marks = new Uint8Array(bytes.length);
    let chain: ReturnType<FramingWindow['unbrokenChain']>;
    for (let zero = bytes.indexOf(0); zero >= 0 && zero < MAX_CHUNK + INT_SIZE;) {
      const path: number[] = [];
      let at = offset + zero;
      for (; at >= 0 && marks[at - offset] === UNSEEN; at = this.next(at)) path.push(at);
      const mark = at < 0 ? undefined : marks[at - offset];
      const fails = at === BROKEN || mark === FAILED;
      for (const position of path) marks[position - offset] = fails ? FAILED : UNBROKEN;
      if (mark === UNBROKEN) chain!.proved = Math.max(chain!.proved, at);
      else if (!fails && chain) return undefined;
      else if (!fails) chain = { start: path[0]!, proved: path[0]!, lastSeen: path.at(-1)! };
      zero = bytes.indexOf(0, zero + 1);
    }
    return chain;
  }

  /** From one chunk length to the next, past any OID and heads between them. */
  private next(at: number, heads?: Head[]): number {
    if (at + INT_SIZE > this.end) return CUT;
    const length = this.intAt(at);
    if (Object.is(length, 0)) return this.afterList(at + INT_SIZE, heads);
    const next = at + INT_SIZE + length;
    return isChunkLength(length) && (length <= MAX_CHUNK || this.isLongRow(at + INT_SIZE, next))
      ? next
      : BROKEN;
  }

  /** Text has no zero bytes, so it cannot imitate framing. */
  private isLongRow(start: number, end: number): boolean {
    if (this.rules.compression !== 'none') return false;
    const zero = indexOf(this.bytes, 0, start - this.offset);
    return zero < 0 || this.offset + zero >= end;
  }

  /** The next chunk length after a closing zero. */
  private afterList(at: number, heads?: Head[]): number {
    for (let oidMayFollow = this.rules.hasLargeObjects; ;) {
      if (at + BLOCK_HEAD > this.end) return CUT;
      const block = this.blockAt(at);
      if (block) {
        heads?.push({ block, start: at });
        at += BLOCK_HEAD;
        oidMayFollow = holdsLargeObjects(block.entry);
        if (!oidMayFollow) return at;
        continue;
      }
      const oid = oidMayFollow ? this.intAt(at) : NaN;
      if (Number.isNaN(oid)) break;
      at += INT_SIZE;
      if (oid !== 0) return at;
      oidMayFollow = false;
    }
    if (this.bytes[at - this.offset] === MAGIC.charCodeAt(0))
      this.sawSecondArchive ||= startsWith(this.bytes, MAGIC, at - this.offset);
    return BROKEN;
  }

  private fingerprintOf(edges: readonly number[]): Fingerprint | undefined {
    return fingerprintOf(this.bytes, this.offset, edges, this.rules.compression);
  }

  private blockAt(at: number): Block | undefined {
    const block = this.rules.blockOf(blockIdAt(this.bytes, at - this.offset) ?? 0);
    return block && isBlockHeadOf(block.entry, this.bytes, at - this.offset) ? block : undefined;
  }

  private intAt(at: number): number {
    return intAt(this.bytes, at - this.offset);
  }
}
