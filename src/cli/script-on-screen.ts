import { concat, lastIndexOf, MiB, NO_BYTES, toUtf8 } from '../core/base/bytes.ts';
import { printable } from '../core/base/printable.ts';
import { escapeInvalidBytes, UTF8 } from '../core/base/encoding.ts';
import type { ByteStream } from '../core/base/streams.ts';
import { maskSecrets, MAY_HOLD_SECRET } from '../core/sql/secrets.ts';

const LF = 0x0a;
const MAX_HELD = 1 * MiB;
const GUARDED = new RegExp(`^[ \\t]*${MAY_HOLD_SECRET.source}[^]*?(?:;\\r?$|(?![^]))`, 'gim');

function shown(text: string): Uint8Array {
  const masked = text.replace(GUARDED, (statement) => maskSecrets(statement));
  return toUtf8(
    escapeInvalidBytes(masked)
      .replaceAll('\r\n', '\n')
      .replace(/[^\t\n]+/g, printable),
  );
}

/** A script or list for a terminal: control characters are escaped, and passwords masked. */
export async function* onScreen(pieces: ByteStream): ByteStream {
  let rest = NO_BYTES;
  let unfinished = '';
  for await (const piece of pieces) {
    const bytes = concat([rest, piece]);
    const end = lastIndexOf(bytes, LF) + 1 || (bytes.length > MAX_HELD ? bytes.length : 0);
    rest = bytes.subarray(end);
    const text = unfinished + UTF8.decodeExactly(bytes.subarray(0, end));
    // A statement of several lines may have its password in the next piece.
    const last = [...text.matchAll(GUARDED)].at(-1)?.[0] ?? ';';
    unfinished = /;\r?$/.test(last) || last.length > MAX_HELD ? '' : last;
    yield shown(text.slice(0, text.length - unfinished.length));
  }
  yield shown(unfinished + UTF8.decodeExactly(rest));
}
