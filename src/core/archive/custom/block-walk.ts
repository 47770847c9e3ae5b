import { KiB, MiB } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import type { ByteScanner } from '../../io/byte-scanner.ts';
import { INT_SIZE, intAt } from '../values.ts';
import { BLOCK_HEAD } from './block-head.ts';
import { emptyTally } from './chunk-tally.ts';
import { endsInData } from './chunks.ts';
import type { ReadOrSeekChooser } from './read-or-seek.ts';
import { hopChunks, hopInLanes, LANES, SHORTEST_LANE } from './hops.ts';

/** Enough chunks to learn their size before a mode is chosen. */
const FIRST_LOOK = 32 * KiB;

/** The OID that comes before each large object, or 0 at the end of the block. */
export async function readOid(scanner: ByteScanner): Promise<number> {
  if (!(await scanner.ensure(INT_SIZE, 16 * KiB)))
    throw endsInData(scanner.source, scanner.position + scanner.available);
  return takeOid(scanner);
}

/** The same, where the window is known to hold it. */
export function takeOid(scanner: ByteScanner): number {
  const oid = intAt(scanner.bytes, scanner.at);
  if (Number.isNaN(oid))
    throw new DumpError('corrupt', 'The OID of a large object is damaged.', { offset: scanner.position });
  scanner.at += INT_SIZE;
  // OIDs of 2^31 and up are stored as negative ints.
  return oid >>> 0;
}

/** A walk over the chunks of one block, taken in short rounds so that it can be shared, paused and resumed. */
export class BlockWalk {
  readonly tally = emptyTally();
  /** False once some chunks were passed without being counted. */
  countedAll = true;
  position: number;
  done = false;
  private insideList: boolean;
  private chunkSize = 0;
  /** The OIDs and closing zeros that were passed. */
  private markers = 0;

  constructor(
    readonly start: number,
    private readonly largeObjects: boolean,
  ) {
    this.position = start + BLOCK_HEAD;
    this.insideList = !largeObjects;
  }

  /** The bytes of framing that were passed. */
  get framing(): number {
    return BLOCK_HEAD + INT_SIZE * (this.tally.chunks + this.markers);
  }

  /** Jumps to a chunk length of this block that was reached some other way. */
  skipTo(position: number): void {
    if (position <= this.position) return;
    this.position = position;
    this.insideList = true;
    this.countedAll = false;
  }

  async advance(scanner: ByteScanner, chooser: ReadOrSeekChooser): Promise<void> {
    scanner.seek(this.position);
    const pause = this.position + (this.chunkSize > 0 || this.largeObjects ? 1 * MiB : FIRST_LOOK);
    do {
      if (this.insideList) {
        this.insideList = !(await this.hopRound(scanner, chooser));
        this.done = !this.insideList && !this.largeObjects;
        if (!this.insideList) this.markers++;
      } else {
        this.insideList = (await readOid(scanner)) !== 0;
        this.done = !this.insideList;
        this.markers++;
      }
      this.position = scanner.position;
    } while (!this.done && this.position < pause);
  }

  private async hopRound(scanner: ByteScanner, chooser: ReadOrSeekChooser): Promise<boolean> {
    const { tally, chunkSize, position: from } = this;
    const chunksBefore = tally.chunks;
    const measured = chunkSize > 0 && scanner.source.access === 'random';
    const { mode, span } = measured
      ? chooser.plan(chunkSize)
      : { mode: 'read' as const, span: chunkSize > 0 ? 4 * MiB : FIRST_LOOK };
    // Lanes that start past the end of the block are wasted, so they reach no further than the block has so far.
    const laneSpan = Math.min(span, Math.max(from - this.start, LANES * SHORTEST_LANE * chunkSize));
    const inLanes =
      mode === 'seek' &&
      chooser.wantsLanes &&
      !this.largeObjects &&
      laneSpan >= LANES * SHORTEST_LANE * chunkSize;

    const started = performance.now();
    const closed = await (inLanes
      ? hopInLanes(scanner, from + laneSpan, chunkSize, tally)
      : hopChunks(scanner, from + span, mode, tally));
    const covered = scanner.position - from;
    if (measured) chooser.record(mode, chunkSize, covered, performance.now() - started);
    if (tally.chunks > chunksBefore && !closed) this.chunkSize = covered / (tally.chunks - chunksBefore);
    return closed;
  }
}
