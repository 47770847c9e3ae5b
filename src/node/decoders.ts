import { constants, gunzipSync, inflateRawSync, inflateSync } from 'node:zlib';
import { concat, KiB } from '../core/base/bytes.ts';
import { DumpError } from '../core/base/errors.ts';
import type { DecoderFactory, StreamCodec } from '../core/codec/decoder.ts';

async function decodeWhole(codec: StreamCodec, input: Uint8Array, finishFlush?: number): Promise<Uint8Array> {
  if (codec === 'zlib') return inflateSync(input, { finishFlush });
  if (codec === 'gzip') return gunzipSync(input, { finishFlush });
  if (codec === 'deflate') return inflateRawSync(input, { finishFlush });
  if (codec === 'none' || input.length === 0) return input;
  return (codec === 'lz4' ? await import('lz4js') : await import('fzstd')).decompress(input);
}

/** Gathers the stream and decodes it at its end. */
export const createDecoder: DecoderFactory = (codec) => {
  const parts: Uint8Array[] = [];
  return Promise.resolve({
    async *decode(input) {
      parts.push(input);
      yield* [];
    },
    async *finish() {
      let output: Uint8Array;
      try {
        output = await decodeWhole(codec, concat(parts));
      } catch (error) {
        if ((error as { code?: string }).code !== 'Z_BUF_ERROR')
          throw new DumpError('corrupt', String(error));
        yield await decodeWhole(codec, concat(parts), constants.Z_SYNC_FLUSH);
        throw new DumpError('truncated', 'The compressed data ends too soon.');
      }
      for (let at = 0; at < output.length; at += 256 * KiB) yield output.subarray(at, at + 256 * KiB);
    },
    save: () => undefined,
    close: () => undefined,
  });
};
