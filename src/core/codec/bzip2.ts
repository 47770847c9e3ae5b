import unbzip2 from '@openpgp/unbzip2-stream';
import { DumpError } from '../base/errors.ts';
import { toReadable, type ByteStream } from '../base/streams.ts';

/** Decodes one or more streams. No byte of a block comes out before its checksum has been checked. */
export async function* decodeBzip2(input: () => ByteStream): ByteStream {
  const pieces = input()[Symbol.asyncIterator]();
  try {
    // Cancelling it fails, so only its input is ended.
    yield* unbzip2(toReadable({ [Symbol.asyncIterator]: () => pieces })).values({ preventCancel: true });
  } catch (error) {
    if (error instanceof DumpError) throw error;
    // It reads past the end of its input without looking.
    throw error instanceof TypeError || /prematurely/.test((error as Error).message)
      ? new DumpError('truncated', 'It ends inside a stream.')
      : new DumpError('corrupt', 'A block cannot be decoded, or fails its checksum.');
  } finally {
    await pieces.return?.();
  }
}
