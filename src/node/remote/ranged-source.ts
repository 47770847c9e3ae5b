import { setMaxListeners } from 'node:events';
import { allocate, KiB, MiB } from '../../core/base/bytes.ts';
import { throwIfCancelled, unlessCancelled } from '../../core/base/job.ts';
import type { ByteStream } from '../../core/base/streams.ts';
import type { ByteSource } from '../../core/io/source.ts';

/** Reads are rounded out to this, so that small neighbours share a request. */
export const BLOCK = 64 * KiB;
const CACHE_SIZE = 64 * MiB;
/** A reader that skips no more than this is streaming: passing a chunk costs less than a request. */
const MAX_SKIP = 160 * KiB;
const MIN_REQUEST = 256 * KiB;
const MAX_REQUEST = 4 * MiB;
/** Four requests at once, and three such readers fit in the cache. */
const MAX_READ_AHEAD = 4 * MAX_REQUEST;
const MAX_STREAMS = 16;

export type Download = (start: number, end: number) => ByteStream;

/** The answer to one request. Its start can be read while the rest arrives. */
class Segment {
  readonly bytes: Uint8Array;
  filled = 0;
  failure: Error | undefined;
  private waiting: (() => void)[] = [];

  constructor(
    readonly start: number,
    length: number,
  ) {
    this.bytes = allocate(length);
  }

  async fill(pieces: ByteStream | Uint8Array[]): Promise<void> {
    try {
      for await (const piece of pieces) {
        this.bytes.set(piece, this.filled);
        this.filled += piece.length;
        this.wake();
      }
    } catch (error) {
      this.failure = error as Error;
      this.wake();
    }
  }

  async filledTo(length: number): Promise<void> {
    while (this.filled < length) {
      if (this.failure) throw this.failure;
      await new Promise<void>((resolve) => this.waiting.push(resolve));
    }
  }

  private wake(): void {
    for (const resolve of this.waiting.splice(0)) resolve();
  }
}

/** The memory that all files of one dump share. The oldest request goes first, so what was read ahead goes last. */
export class SegmentCache {
  private readonly entries: { size: number; forget: () => void }[] = [];
  private size = 0;

  constructor(private readonly limit = CACHE_SIZE) {}

  add(size: number, forget: () => void): void {
    // Counting a page for each bounds their number too.
    this.entries.push({ size: size + 4 * KiB, forget });
    for (this.size += size + 4 * KiB; this.size > this.limit;) {
      const oldest = this.entries.shift()!;
      this.size -= oldest.size;
      oldest.forget();
    }
  }
}

/** A reader that has been going forward. */
interface Stream {
  start: number;
  end: number;
  requestedTo: number;
}

/** An object that is read by ranges. A lone read fetches only its blocks, and a stream is fetched ahead, in parallel. */
export class RangedSource implements ByteSource {
  readonly access = 'random';
  readonly isRemote = true;
  /** By the number of each block that they hold. */
  private readonly segments = new Map<number, Segment>();
  /** The last one used comes last. */
  private streams: Stream[] = [];

  /** `head` is the first block, where that has been fetched already. */
  constructor(
    readonly size: number,
    private readonly download: Download,
    private readonly cache: SegmentCache,
    head?: Uint8Array,
    readonly close = (): Promise<void> => Promise.resolve(),
  ) {
    if (head) this.keep(0, head.length, [head]);
  }

  async read(into: Uint8Array, offset: number, signal?: AbortSignal): Promise<number> {
    throwIfCancelled({ signal });
    const end = Math.min(this.size, offset + into.length);
    if (end <= offset) return 0;
    // A job may have any number of reads under way.
    if (signal) setMaxListeners(0, signal);
    this.readAhead(offset, end);
    for (let at = offset; at < end;) {
      const segment = this.request(at, Math.min(end, at + MAX_READ_AHEAD), MAX_REQUEST);
      const length = Math.min(end - segment.start, segment.bytes.length);
      if (segment.filled < length) await unlessCancelled(segment.filledTo(length), { signal });
      into.set(segment.bytes.subarray(at - segment.start, length), at - offset);
      at = segment.start + length;
    }
    return end - offset;
  }

  /** Goes ahead by half of what the stream has covered, so that a reader who stops has wasted little. */
  private readAhead(offset: number, end: number): void {
    const known = this.streams.findLast((stream) => Math.abs(offset - stream.end) <= MAX_SKIP);
    const stream = known ?? { start: offset, end, requestedTo: end };
    if (stream !== this.streams.at(-1))
      this.streams = [...this.streams.filter((other) => other !== stream), stream].slice(-MAX_STREAMS);
    stream.end = Math.max(stream.end, end);
    const covered = offset - stream.start;
    if (covered < BLOCK) return;

    const lead = Math.min(covered / 2, MAX_READ_AHEAD);
    const size = Math.min(Math.max(MIN_REQUEST, 2 ** Math.floor(Math.log2(lead / 2))), MAX_REQUEST);
    const to = Math.ceil((Math.min(end, offset + MAX_READ_AHEAD) + lead) / size) * size;
    const from = Math.max(offset, stream.requestedTo);
    if (from < Math.min(to, this.size)) this.request(from, to, size);
    stream.requestedTo = Math.max(to, from);
  }

  /** Starts requests of up to `size` bytes for the blocks that are missing, and gives the segment of the first. */
  private request(start: number, end: number, size: number): Segment {
    const has = (block: number): boolean => this.segments.has(block) && !this.segments.get(block)!.failure;
    const last = Math.ceil(Math.min(end, this.size) / BLOCK);
    let first: Segment | undefined;
    for (let block = Math.floor(start / BLOCK), next; block < last; block = next) {
      next = block + 1;
      let segment = this.segments.get(block);
      if (!has(block)) {
        while (next < last && !has(next) && (next - block) * BLOCK < size) next++;
        const [from, to] = [block * BLOCK, Math.min(next * BLOCK, this.size)];
        segment = this.keep(from, to, this.download(from, to));
      }
      first ??= segment;
    }
    return first!;
  }

  private keep(start: number, end: number, pieces: ByteStream | Uint8Array[]): Segment {
    const segment = new Segment(start, end - start);
    const blocks = Array.from({ length: Math.ceil((end - start) / BLOCK) }, (_, at) => start / BLOCK + at);
    for (const block of blocks) this.segments.set(block, segment);
    this.cache.add(end - start, () => {
      for (const block of blocks) if (this.segments.get(block) === segment) this.segments.delete(block);
    });
    void segment.fill(pieces);
    return segment;
  }
}
