import { allocate, KiB, MiB, NO_BYTES, toRaw, type Raw } from '../../base/bytes.ts';
import type { Encoding } from '../../base/encoding.ts';
import { isDamage, type DumpError } from '../../base/errors.ts';
import { readAt, type ByteSource } from '../../io/source.ts';

export const FIRST_READ = 64 * KiB;
const MAX_READ = 1 * MiB;
/** Enough to tell the `E` of an E-string from the end of a name. */
const HISTORY = 2;

const SHIFT_JIS_PAIR = /[\x81-\x9f\xe0-\xfc][\x40-\xfc]/g;
const DOUBLE_BYTE_PAIR = /[\x81-\xfe][\x30-\xfe]/g;

/** The stretch of the file that the pass is looking at. Its bytes are never overwritten. */
export class TextWindow {
  bytes = NO_BYTES;
  /** The position of the pass in `bytes`. */
  at = 0;
  /** Whether the file has nothing after `bytes`. */
  ended = false;
  /** What ended the file early, such as a cut in its compressed wrapper. */
  damage: DumpError | undefined;
  private base = 0;
  private readSize = FIRST_READ;
  private cachedText: Raw | undefined;
  private pairs: RegExp | undefined;

  constructor(
    private readonly source: ByteSource,
    /** Awaited before each read, so that the pass goes no further than it is asked to. */
    private readonly pause: () => Promise<void>,
  ) {}

  get offset(): number {
    return this.base + this.at;
  }

  /** How far the file has been read or jumped over. */
  get reached(): number {
    return this.base + this.bytes.length;
  }

  get left(): number {
    return this.bytes.length - this.at;
  }

  /** The bytes as a string to search, with no second byte of a character left to pass for ASCII. */
  get text(): Raw {
    return (this.cachedText ??= this.pairs
      ? toRaw(this.bytes).replace(this.pairs, '\x80\x80')
      : toRaw(this.bytes));
  }

  useEncoding({ asciiSafe, name }: Encoding): void {
    const pairs = asciiSafe ? undefined : /JIS/.test(name) ? SHIFT_JIS_PAIR : DOUBLE_BYTE_PAIR;
    if (pairs !== this.pairs) this.cachedText = undefined;
    this.pairs = pairs;
  }

  /** A copy: a slice of `text` would keep the whole window alive. */
  copy(start: number, end: number): Raw {
    return toRaw(this.bytes, start, end);
  }

  /** What a sticky pattern matches here. */
  match(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.at;
    return pattern.exec(this.text);
  }

  /** Drops what has been passed and reads on. False once the end has been reported. */
  async more(): Promise<boolean> {
    if (this.ended) return false;
    await this.pause();
    let dropped = Math.min(Math.max(0, this.at - HISTORY), this.bytes.length);
    // A byte below 0x80 always ends a character, so the pairs stay in step.
    if (this.pairs) while (dropped > 0 && this.bytes[dropped - 1]! >= 0x80) dropped--;
    const kept = this.bytes.subarray(dropped);
    const bytes = allocate(kept.length + Math.max(this.readSize, kept.length));
    bytes.set(kept);
    const count = await this.fill(bytes.subarray(kept.length), this.reached);
    this.bytes = bytes.subarray(0, kept.length + count);
    this.base += dropped;
    this.at = Math.min(this.at - dropped, this.bytes.length);
    this.ended = count === 0;
    this.cachedText = undefined;
    this.readSize = Math.min(this.readSize * 2, MAX_READ);
    return true;
  }

  async need(length: number): Promise<void> {
    while (this.left < length && (await this.more()));
  }

  /** Moves forward without reading what lies between. */
  async jump(offset: number): Promise<void> {
    if (offset > this.reached) {
      this.base = offset - HISTORY;
      this.bytes = NO_BYTES;
      this.readSize = FIRST_READ;
    }
    this.at = offset - this.base;
    await this.need(0);
  }

  /** Any bytes of the file. Those in the window cost nothing, which makes one pass of scanning and reading. */
  async read(offset: number, length: number): Promise<Uint8Array> {
    const start = offset - this.base;
    if (start >= 0 && start + length <= this.bytes.length) return this.bytes.subarray(start, start + length);
    return readAt(this.source, offset, length);
  }

  private async fill(into: Uint8Array, offset: number): Promise<number> {
    try {
      return await this.source.read(into, offset);
    } catch (error) {
      if (!isDamage(error)) throw error;
      this.damage = error;
      return 0;
    }
  }
}
