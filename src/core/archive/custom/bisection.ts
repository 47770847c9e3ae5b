import { KiB } from '../../base/bytes.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import { INT_SIZE, intAt } from '../values.ts';
import { isChunkLength } from './joiner.ts';

/** Shorter chunks are rows, which have one length only by chance. */
const SHORTEST_STRIDE = 1 * KiB;
/** A stream's last bytes and its trailer can each be a short chunk. */
const MAX_SHORT_CHUNKS = 3;
const MAX_RETRIES = 4;
const GAP_PROBES = 1023;
/** Probes that are read at once where each waits for a network. */
const REMOTE_PROBES = 3;

/**
 * Finds the end of a chunk list whose chunks, all but the last, have one size: their lengths then recur at a
 * fixed stride. A probe that lands in a later block can match by chance, so `isEnd` has the last word.
 */
export async function bisectChunks(
  source: ByteSource,
  start: number,
  isEnd: (offset: number) => Promise<boolean>,
): Promise<number | undefined> {
  const lengthAt = async (offset: number): Promise<number> =>
    intAt(await readAt(source, offset, INT_SIZE), 0);
  const length = await lengthAt(start);
  if (!isChunkLength(length) || length < SHORTEST_STRIDE) return undefined;
  const offsetOf = (chunk: number): number => start + chunk * (INT_SIZE + length);
  const isFull = async (chunk: number): Promise<boolean> => (await lengthAt(offsetOf(chunk))) === length;
  if (!(await isFull(1))) return undefined;

  async function endAfter(chunk: number): Promise<number | undefined> {
    for (let offset = offsetOf(chunk + 1), hops = 0; hops <= MAX_SHORT_CHUNKS; hops++) {
      const short = await lengthAt(offset);
      offset += INT_SIZE + short;
      if (short === 0) return offset;
      if (!isChunkLength(short)) break;
    }
    return undefined;
  }

  const probes = source.isRemote ? REMOTE_PROBES : 1;
  let notFull: number | undefined = Infinity;
  for (let retries = 0; notFull !== undefined && retries <= MAX_RETRIES; retries++) {
    const full = await lastFull(notFull, probes, isFull);
    const end = await endAfter(full);
    if (end !== undefined && (await isEnd(end))) return end;
    notFull = await findGap(full, isFull);
  }
  return undefined;
}

/** A full chunk that is followed by one that is not. Steps grow fourfold until there is a miss to search below. */
async function lastFull(
  notFull: number,
  probes: number,
  isFull: (chunk: number) => Promise<boolean>,
): Promise<number> {
  let full = 1;
  while (notFull - full > 1) {
    const count = Math.min(probes, notFull - full - 1);
    const chunks = Array.from({ length: count }, (_, at) =>
      notFull === Infinity
        ? full * 4 ** (at + 1)
        : full + Math.floor(((notFull - full) * (at + 1)) / (count + 1)),
    );
    const firstMiss = (await Promise.all(chunks.map(isFull))).indexOf(false);
    full = chunks[(firstMiss < 0 ? count : firstMiss) - 1] ?? full;
    notFull = chunks[firstMiss] ?? notFull;
  }
  return full;
}

/** Looks for a miss below a chance match: at a half, the quarters, the eighths and so on. */
async function findGap(
  below: number,
  isFull: (chunk: number) => Promise<boolean>,
): Promise<number | undefined> {
  for (let probe = 1; probe <= Math.min(GAP_PROBES, below); probe++) {
    const parts = 2 ** (32 - Math.clz32(probe));
    const chunk = Math.floor((below * (2 * probe + 1 - parts)) / parts);
    if (chunk > 1 && !(await isFull(chunk))) return chunk;
  }
  return undefined;
}
