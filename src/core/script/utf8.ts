import { concat, toUtf8 } from '../base/bytes.ts';
import { escapeInvalidBytes, undecodedNotice, type Encoding } from '../base/encoding.ts';
import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { ByteStream } from '../base/streams.ts';

/** No encoding has a byte below this inside a character. */
const LOWEST_TRAILING_BYTE = 0x30;

/** Converts a script to UTF-8, and says so if that changes what it means. */
export async function* asUtf8(script: ByteStream, encoding: Encoding, job: Job): ByteStream {
  let exact = true;
  const convert = (bytes: Uint8Array): Uint8Array => {
    if (!encoding.decodable && bytes.some((byte) => byte >= 0x80)) {
      throw new DumpError('unsupported', `Text in ${encoding.name} cannot be converted to UTF-8.`, {
        hint: 'Extract to a file, which keeps the bytes as they are.',
      });
    }
    const text = encoding.decodeExactly(bytes);
    const shown = escapeInvalidBytes(text);
    exact &&= shown.length === text.length;
    return toUtf8(shown);
  };

  const unfinished: Uint8Array[] = [];
  for await (const piece of script) {
    const end = piece.findLastIndex((byte) => byte < LOWEST_TRAILING_BYTE) + 1;
    if (end > 0) yield convert(concat([...unfinished.splice(0), piece.subarray(0, end)]));
    unfinished.push(piece.subarray(end));
  }
  yield convert(concat(unfinished));
  if (!exact) job.onNotice?.({ ...undecodedNotice('The SQL', encoding), code: 'inexact-text' });
}
