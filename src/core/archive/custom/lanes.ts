import { onDamage } from '../../base/errors.ts';
import { ByteScanner } from '../../io/byte-scanner.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import { INT_SIZE, intAt } from '../values.ts';
import { addTally, emptyTally, type ChunkTally } from './chunk-tally.ts';
import { hopChunks } from './hops.ts';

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
