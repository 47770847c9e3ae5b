import { KiB } from '../base/bytes.ts';
import { addToChecksum, digest, startChecksum, type Checksum } from './checksum.ts';
import { FrameReader, type Step } from './frame-reader.ts';
import { littleEndian, uint32At } from './input.ts';
import type { Inflater, Toolkit } from './toolkit.ts';

const DEFLATE_METHOD = 8;
const ZLIB_NEEDS_DICTIONARY = 0x20;
const GZIP = { headerCrc: 0x02, extra: 0x04, name: 0x08, comment: 0x10, reserved: 0xe0 };

interface Place {
  phase: 'header' | 'fields' | 'body' | 'trailer' | 'end' | 'padding';
  /** The flags of the gzip header fields that are still to come. */
  fields: number;
  /** Of the gzip header while that is read, and then of the output. */
  sum?: Checksum;
}

/** Deflate data: bare, in a zlib wrapper (RFC 1950), or in gzip members (RFC 1952). */
export class DeflateFrames extends FrameReader<Place, Inflater> {
  constructor(codec: 'zlib' | 'gzip' | 'deflate', toolkit: Toolkit) {
    super(codec, toolkit, { phase: codec === 'deflate' ? 'body' : 'header', fields: 0 });
  }

  protected step(): Step | boolean {
    if (this.input.length === 0) return false;
    switch (this.place.phase) {
      case 'header':
        return this.codec === 'gzip' ? this.readGzipHeader() : this.readZlibHeader();
      case 'fields':
        return this.readGzipField();
      case 'body':
        return this.readBody();
      case 'trailer':
        return this.codec === 'gzip' ? this.readGzipTrailer() : this.readZlibTrailer();
      case 'end':
      case 'padding':
        return this.readPastEnd();
    }
  }

  protected isComplete(): boolean {
    return this.place.phase === 'end' || this.place.phase === 'padding';
  }

  protected createInner(saved?: Uint8Array): Inflater {
    return this.toolkit.inflater(saved);
  }

  private readZlibHeader(): boolean {
    if (this.input.length < 2) return false;
    const [method = 0, flags = 0] = this.input.take(2);
    const isSound = (method & 0x8f) === DEFLATE_METHOD && (method * 256 + flags) % 31 === 0;
    if (!isSound || flags & ZLIB_NEEDS_DICTIONARY) throw this.corrupt('its header is wrong');
    return this.enter('body', startChecksum('adler32'));
  }

  private readGzipHeader(): boolean {
    const [first, second = 0x8b, method = DEFLATE_METHOD, flags = 0] = this.input.peek(4);
    if (first !== 0x1f || second !== 0x8b || method !== DEFLATE_METHOD || flags & GZIP.reserved) {
      throw this.corrupt('its header is wrong');
    }
    if (this.input.length < 10) return false;
    this.place = { phase: 'fields', fields: flags, sum: startChecksum('crc32') };
    return this.passHeaderBytes(10);
  }

  private readGzipField(): boolean {
    const { fields } = this.place;
    if (fields & GZIP.extra) {
      const length = 2 + littleEndian(this.input.peek(2));
      return this.input.length >= length && this.passHeaderBytes(length, GZIP.extra);
    }
    if (fields & (GZIP.name | GZIP.comment)) {
      const text = this.input.peek(KiB);
      const end = text.indexOf(0);
      if (end < 0) return this.passHeaderBytes(text.length);
      return this.passHeaderBytes(end + 1, fields & GZIP.name || GZIP.comment);
    }
    if (fields & GZIP.headerCrc) {
      if (this.input.length < 2) return false;
      this.expectChecksum(littleEndian(this.input.take(2)), digest(this.place.sum!) & 0xffff);
    }
    return this.enter('body', startChecksum('crc32'));
  }

  private passHeaderBytes(count: number, finishedField = 0): true {
    addToChecksum(this.place.sum!, this.input.take(count), this.toolkit.mix);
    this.place.fields &= ~finishedField;
    return true;
  }

  private *readBody(): Step {
    const status = yield* (this.inner ??= this.createInner()).inflate(this.input);
    if (status === 'corrupt') throw this.corrupt('a block cannot be decoded');
    if (status === 'needs-input') return false;
    this.closeInner();
    return this.enter(this.codec === 'deflate' ? 'end' : 'trailer', this.place.sum);
  }

  private readZlibTrailer(): boolean {
    if (this.input.length < 4) return false;
    const stored = this.input.take(4).reduce((value, byte) => value * 256 + byte);
    this.expectChecksum(stored, digest(this.place.sum!));
    return this.enter('end');
  }

  private readGzipTrailer(): boolean {
    if (this.input.length < 8) return false;
    const trailer = this.input.take(8);
    this.expectChecksum(uint32At(trailer), digest(this.place.sum!));
    this.expectChecksum(uint32At(trailer, 4), this.place.sum!.length >>> 0);
    return this.enter('end');
  }

  /** Another gzip member may follow, or the zeros that tapes and block devices add. */
  private readPastEnd(): boolean {
    if (this.codec === 'gzip') {
      if (this.place.phase === 'end' && this.input.peek(1)[0] === 0x1f) return this.enter('header');
      if (this.input.take(64 * KiB).every((byte) => byte === 0)) return this.enter('padding');
    }
    throw this.corrupt('other bytes follow its end', { afterEnd: true });
  }

  private enter(phase: Place['phase'], sum?: Checksum): true {
    this.place = { phase, fields: 0, sum };
    return true;
  }
}
