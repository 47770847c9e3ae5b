import type { PGlite } from '@electric-sql/pglite';
import { pgDump } from '@electric-sql/pglite-tools/pg_dump';
import { concat, copyOf, NO_BYTES } from '../../core/base/bytes.ts';
import { DumpError } from '../../core/base/errors.ts';
import { formatBytes } from '../../core/base/format.ts';

const TERMINATE = 'X'.charCodeAt(0);

/** The first message of a connection has no type before its length. */
function isWhole(messages: Uint8Array): boolean {
  const view = new DataView(messages.buffer, messages.byteOffset);
  let at = 0;
  while (at + 5 <= messages.length)
    at += messages[at] === 0 ? view.getUint32(at) : 1 + view.getUint32(at + 1);
  return at === messages.length;
}

/** Runs pg_dump in the server's one session, which goes on afterwards. */
export async function dumpOf(
  pglite: PGlite,
  options: readonly string[],
  maxBytes: number,
): Promise<Uint8Array> {
  const send = pglite.execProtocolRawStream.bind(pglite);
  let unsent: Uint8Array = NO_BYTES;
  let received = 0;
  pglite.execProtocolRawStream = async (bytes, { onRawData }) => {
    // libpq writes a long query in parts, and the server would take the end of one for a closed connection.
    const messages = (unsent = concat([unsent, copyOf(bytes)]));
    if (!isWhole(messages)) return;
    unsent = NO_BYTES;
    if (messages[0] === TERMINATE) return;
    await send(messages, {
      syncToFs: false,
      // pg_dump keeps its output in memory. Past the limit it gets no more answers, and gives up.
      onRawData: (reply) => void ((received += reply.length) <= maxBytes && onRawData(reply)),
    });
  };
  try {
    return new Uint8Array(await (await pgDump({ pg: pglite, args: [...options] })).arrayBuffer());
  } catch (error) {
    if (received <= maxBytes) throw error;
    throw new DumpError('limit', `Its tables take more than ${formatBytes(maxBytes)}.`);
  } finally {
    pglite.execProtocolRawStream = send;
  }
}
