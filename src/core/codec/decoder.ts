/** `zlib` is what pg_dump calls gzip inside a custom archive; `deflate` is a zip member. */
export type StreamCodec = 'none' | 'zlib' | 'gzip' | 'deflate' | 'lz4' | 'zstd';

/**
 * Decodes one stream, which for gzip, lz4 and zstd may be several frames, or for the last two, no bytes.
 * Failures are a `DumpError` (`corrupt`, `checksum`, `truncated`, `limit`), raised after the output that
 * came before the fault. Output comes in pieces of bounded size, which belong to the receiver.
 */
export interface Decoder {
  /** Gives all the output that the input so far allows. `input` becomes the decoder's, to keep or recycle. */
  decode(input: Uint8Array): AsyncIterable<Uint8Array>;
  /** Gives what is left, and throws unless the stream ended where it should. */
  finish(): AsyncIterable<Uint8Array>;
  /**
   * For a decoder that is given nothing else: decodes a whole stream at once, and is then ready for another. Gives
   * nothing if the stream is damaged or its output is long, which `decode` is for.
   */
  decodeShort?(input: Uint8Array): Uint8Array | undefined;
  /** The state between two calls of `decode`, if the decoder was made `resumable`. It holds row data. */
  save(): Uint8Array | undefined;
  /**
   * Leaves the first half of the work to an unpacker, whose state it gives, and from then on takes that one's
   * output as its input. Gives nothing if the work cannot be shared at this point.
   */
  split?(): Uint8Array | undefined;
  close(): void;
  /** For a decoder in another thread: how many later inputs it may be given before the output of one is taken. */
  readonly lead?: number;
}

export interface DecoderOptions {
  /** Asks for a decoder that can `save`, which may be a slower one. */
  resumable?: boolean;
  /** Goes on from a saved state, with the input that followed it. Implies `resumable`. */
  state?: Uint8Array;
  /** Allows a decoder with a `lead`. */
  ahead?: boolean;
  /** Says that the reader has time to spare, so that a part of the work is best left in its thread. */
  sharesWork?: boolean;
  /** Says that the reader is busy with another stream, so that all of the work is best done elsewhere. */
  inBackground?: boolean;
}

export type DecoderFactory = (codec: StreamCodec, options?: DecoderOptions) => Promise<Decoder>;
