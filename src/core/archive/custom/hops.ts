import { KiB, MiB } from '../../base/bytes.ts';
import { onDamage } from '../../base/errors.ts';
import { ByteScanner } from '../../io/byte-scanner.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import { INT_SIZE, intAt } from '../values.ts';
import { addTally, emptyTally, sizeClassOf, type ChunkTally } from './chunk-tally.ts';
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

/** As many as Node has threads for file reads. */
export const LANES = 4;
/** Chunks in a lane below which finding its first chunk costs more than the lane saves. */
export const SHORTEST_LANE = 16;
const MAX_GUESSES = 4;

interface Lane {
  start: number;
  end: number;
  closed: boolean;
  tally: ChunkTally;
}

/**
 * Seeks over chunks like `hopChunks`, but in several stretches at once, so that their waits overlap. Each later
 * lane guesses where a chunk starts, and counts only if the lane before lands exactly there.
 */
export async function hopInLanes(
  scanner: ByteScanner,
  limit: number,
  chunkSize: number,
  tally: ChunkTally,
): Promise<boolean> {
  const from = scanner.position;
  const edge = (lane: number): number => from + Math.ceil(((limit - from) * lane) / LANES);
  const guessed = Array.from({ length: LANES - 1 }, (_, index) =>
    // A lane's failure means nothing: if it is real, the walk that replaces the lane meets it too.
    runLane(scanner.source, edge(index + 1), edge(index + 2), chunkSize).catch(() => undefined),
  );
  try {
    if (await hopChunks(scanner, edge(1), 'seek', tally)) return true;
    for (const [index, pending] of guessed.entries()) {
      const lane = await pending;
      if (lane?.start === scanner.position) {
        addTally(tally, lane.tally);
        scanner.seek(lane.end);
        if (lane.closed) return true;
      } else if (await hopChunks(scanner, edge(index + 2), 'seek', tally)) return true;
    }
    return false;
  } finally {
    await Promise.all(guessed);
  }
}

async function runLane(
  source: ByteSource,
  from: number,
  limit: number,
  chunkSize: number,
): Promise<Lane | undefined> {
  const longest = Math.ceil(chunkSize * 1.5);
  const window = await readAt(source, from, longest + 2 * INT_SIZE);
  let guesses = 0;
  for (let at = window.indexOf(0); at >= 0 && guesses < MAX_GUESSES; at = window.indexOf(0, at + 1)) {
    const length = intAt(window, at);
    if (!(length >= chunkSize / 4 && length <= longest)) continue;
    guesses++;
    const scanner = new ByteScanner(source, from + at);
    const tally = emptyTally();
    const closed = await hopChunks(scanner, limit, 'seek', tally).catch(onDamage(() => undefined));
    if (closed !== undefined) return { start: from + at, end: scanner.position, closed, tally };
  }
  return undefined;
}
