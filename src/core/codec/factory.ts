import { MAX_PIECE } from '../base/spare-memory.ts';
import type { Decoder, StreamCodec } from './decoder.ts';
import { DeflateFrames } from './deflate-frames.ts';
import { FrameReader, type Step } from './frame-reader.ts';
import { Lz4Frames } from './lz4-frames.ts';
import type { Toolkit } from './toolkit.ts';
import { ZstdFrames } from './zstd-frames.ts';

class Verbatim extends FrameReader<object, never> {
  protected *step(): Step {
    yield this.input.take(MAX_PIECE);
    return this.input.length > 0;
  }

  protected isComplete(): boolean {
    return true;
  }

  protected createInner(): never {
    throw new Error('Uncompressed data has no inner decoder.');
  }
}

/** Saving costs nothing until it is asked for, so every decoder is resumable if its toolkit is. */
export function decoderFor(toolkit: Toolkit, codec: StreamCodec, state?: Uint8Array): Decoder {
  let reader;
  if (codec === 'none') reader = new Verbatim(codec, toolkit, {});
  else if (codec === 'lz4') reader = new Lz4Frames(toolkit);
  else if (codec === 'zstd') reader = new ZstdFrames(toolkit);
  else reader = new DeflateFrames(codec, toolkit);
  if (state) reader.resume(state);
  return reader;
}
