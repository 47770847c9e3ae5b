import xz from 'xz-decompress';
import { DumpError } from '../base/errors.ts';
import { toReadable, type ByteStream } from '../base/streams.ts';

const { XzReadableStream } = xz;
const [Y, Z] = [0x59, 0x5a];
/** As XZ Embedded numbers them. */
const UNSUPPORTED = /code [2346]$/;

// The package lets one stream wait for another's end, and ours are open side by side.
Object.assign(XzReadableStream, { _contextMutex: { acquire: () => undefined, release: () => undefined } });

/** A stream ends in "YZ". The package drops the input after that, so no piece goes on past those letters. */
async function* cutAtEndings(input: ByteStream): AsyncGenerator<Uint8Array, undefined> {
  let last: number | undefined;
  for await (const bytes of input) {
    let start = 0;
    for (let at = bytes.indexOf(Z); at >= 0; at = bytes.indexOf(Z, at + 1))
      if ((bytes[at - 1] ?? last) === Y) yield bytes.subarray(start, (start = at + 1));
    if (start < bytes.length) yield bytes.subarray(start);
    last = bytes.at(-1);
  }
}

export function hasNoCheck(head: Uint8Array): boolean {
  return head[7] === 0;
}

/** Decodes one or more streams, which zeros may stand between. */
export async function* decodeXz(input: () => ByteStream): ByteStream {
  const pieces = cutAtEndings(input());
  let isAtEnd = false;
  async function* streamFrom(first: Uint8Array): ByteStream {
    yield first;
    for (let next; !(next = await pieces.next()).done;) yield next.value;
    isAtEnd = true;
  }
  for await (const piece of pieces) {
    const start = piece.findIndex((byte) => byte !== 0);
    if (start < 0) continue;
    try {
      for await (const bytes of new XzReadableStream(toReadable(streamFrom(piece.subarray(start)))))
        if (bytes.length > 0) yield bytes;
    } catch (error) {
      if (error instanceof DumpError) throw error;
      if (UNSUPPORTED.test((error as Error).message)) {
        const message = 'The xz file uses SHA-256, a filter, or a dictionary of more than 64 MiB.';
        throw new DumpError('unsupported', message, { hint: "Open it with --via 'xz -dc'." });
      }
      throw isAtEnd
        ? new DumpError('truncated', 'It ends inside a stream.')
        : new DumpError('checksum', 'A block cannot be decoded, or fails its check.');
    }
  }
}
