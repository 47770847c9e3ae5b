import { KiB, MiB } from '../../base/bytes.ts';
import type { ByteScanner } from '../../io/byte-scanner.ts';
import { INT_SIZE, intAt } from '../values.ts';
import { sizeClassOf, type ChunkTally } from './chunk-tally.ts';
import { badChunkLength, endsInData } from './chunks.ts';
import { isChunkLength } from './joiner.ts';

/** Whether to read the bytes between two chunk lengths, or to ask for the lengths alone. */
export type WalkMode = 'read' | 'seek';

/** A closing zero and the head of the next block come with the same read. */
const SEEK_READ = 32;

/** Hops over the chunks whose lengths are in the window. True when it stops on something that is no chunk. */
function hopBuffered(scanner: ByteScanner, limit: number, tally: ChunkTally): boolean {
  const { bytes, at: from } = scanner;
  const { histogram } = tally;
  const stop = Math.min(bytes.length - INT_SIZE + 1, from + (limit - scanner.position));
  let at = from;
  let chunks = 0;
  while (at < stop) {
    const length = intAt(bytes, at);
    if (!isChunkLength(length)) break;
    // Equal chunks come in runs. Stepping by a known stride lets the processor run ahead of its loads.
    const stride = INT_SIZE + length;
    let run = 0;
    do {
      at += stride;
      run++;
    } while (at < stop && intAt(bytes, at) === length);
    chunks += run;
    histogram[sizeClassOf(length)]! += run;
  }
  tally.chunks += chunks;
  tally.payload += at - from - chunks * INT_SIZE;
  scanner.at = at;
  return at < stop;
}

/**
 * Moves past chunks without decoding them: to the first chunk length at or after `limit`, or, giving true,
 * past the closing zero.
 */
export async function hopChunks(
  scanner: ByteScanner,
  limit: number,
  mode: WalkMode,
  tally: ChunkTally,
): Promise<boolean> {
  // Chunks can be 35 bytes long, so await once for each buffer, not once for each chunk.
  while (!hopBuffered(scanner, limit, tally)) {
    if (scanner.position >= limit) return false;
    // A short list takes short reads.
    const readSize = mode === 'seek' ? SEEK_READ : tally.payload < 256 * KiB ? 32 * KiB : 1 * MiB;
    if (!(await scanner.refill(readSize)))
      throw endsInData(scanner.source, scanner.position + scanner.available);
  }
  if (!Object.is(intAt(scanner.bytes, scanner.at), 0)) throw badChunkLength(scanner.position);
  scanner.at += INT_SIZE;
  return true;
}
