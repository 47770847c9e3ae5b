import { allocate, concat, KiB, NO_BYTES } from '../base/bytes.ts';
import type { ByteSource } from './source.ts';

/** Room in front of each read for what straddles two of them: a chunk's length, or an entry of a TOC. */
const HEADROOM = 1 * KiB;
/** Smaller reads are probes or first looks, where reading ahead would be waste. */
const STREAMING_READ = 256 * KiB;
const READ_AHEAD = 3;

interface Read {
  offset: number;
  buffer: Uint8Array;
  count: Promise<number>;
}

/**
 * A window that moves over a source. Parsers work on `bytes` from `at` without awaiting, and call `refill`
 * when they run out. The window's memory is reused: copy what must outlive the next refill.
 */
export class ByteScanner {
  bytes: Uint8Array = NO_BYTES;
  /** The next byte to parse. Moving it past the window skips bytes without reading them. */
  at = 0;
  /** Stops the reads that are started from now on. */
  signal: AbortSignal | undefined;
  private windowOffset: number;
  private windowBuffer: Uint8Array | undefined;
  private ahead: Read[] = [];
  private spare: Uint8Array[] = [];

  constructor(
    readonly source: ByteSource,
    offset = 0,
    private readonly readAhead = source.access === 'random' ? READ_AHEAD : 0,
  ) {
    this.windowOffset = offset;
  }

  get position(): number {
    return this.windowOffset + this.at;
  }

  get available(): number {
    return Math.max(0, this.bytes.length - this.at);
  }

  seek(offset: number): void {
    if (offset < this.windowOffset) this.show(NO_BYTES, offset);
    else this.at = offset - this.windowOffset;
  }

  /** Adds about `size` bytes to what is still unread. False at the end of the source. */
  async refill(size: number): Promise<boolean> {
    const { position } = this;
    const unread = this.bytes.subarray(Math.min(this.at, this.bytes.length));
    const wanted = position + unread.length;
    const read = this.takeRead(wanted, size);
    const from = HEADROOM + wanted - read.offset;
    const end = HEADROOM + (await read.count);
    if (end <= from) {
      // A read issued earlier may have stopped at damage, which only a read from here reports.
      this.ahead = [];
      return read.offset < wanted && this.refill(size);
    }

    if (unread.length <= from) {
      read.buffer.set(unread, from - unread.length);
      this.show(read.buffer.subarray(from - unread.length, end), position, read.buffer);
    } else {
      this.show(concat([unread, read.buffer.subarray(from, end)]), position);
      this.recycle(read.buffer);
    }
    return true;
  }

  /** Makes `length` bytes available, unless the source ends first. Memory grows only as bytes arrive. */
  async ensure(length: number, readSize = 4 * KiB): Promise<boolean> {
    while (this.available < length) {
      if (!(await this.refill(Math.max(readSize, this.available)))) return false;
    }
    return true;
  }

  private show(bytes: Uint8Array, offset: number, buffer?: Uint8Array): void {
    if (this.windowBuffer) this.recycle(this.windowBuffer);
    this.windowBuffer = buffer;
    this.bytes = bytes;
    this.windowOffset = offset;
    this.at = 0;
  }

  private recycle(buffer: Uint8Array): void {
    if (this.spare.length > this.readAhead) this.spare.shift();
    this.spare.push(buffer);
  }

  private abandon({ buffer, count }: Read): void {
    void Promise.allSettled([count]).then(() => this.recycle(buffer));
  }

  /** The read that covers `offset`, with the next ones already under way when the caller is streaming. */
  private takeRead(offset: number, size: number): Read {
    while (this.ahead[0] && !(this.ahead[0].offset <= offset && offset < endOf(this.ahead[0])))
      this.abandon(this.ahead.shift()!);
    const read = this.ahead.shift() ?? this.startRead(offset, size);
    while (size >= STREAMING_READ && this.ahead.length < this.readAhead) {
      const next = endOf(this.ahead.at(-1) ?? read);
      if (next >= (this.source.size ?? Infinity)) break;
      const early = this.startRead(next, size);
      early.count.catch(() => undefined); // Raised when the read is needed, if it ever is.
      this.ahead.push(early);
    }
    return read;
  }

  private startRead(offset: number, size: number): Read {
    const length = HEADROOM + Math.max(1, Math.min(size, (this.source.size ?? Infinity) - offset));
    const reusable = this.spare.findIndex((buffer) => buffer.length === length);
    const buffer = reusable < 0 ? allocate(length) : this.spare.splice(reusable, 1)[0]!;
    return { offset, buffer, count: this.source.read(buffer.subarray(HEADROOM), offset, this.signal) };
  }
}

function endOf(read: Read): number {
  return read.offset + read.buffer.length - HEADROOM;
}
