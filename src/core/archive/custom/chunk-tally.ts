/** What a walk saw of some chunks. */
export interface ChunkTally {
  chunks: number;
  /** Bytes inside the chunks, without their lengths. */
  payload: number;
  /** At index n, the number of chunks of 2^n to 2^(n+1) - 1 bytes. */
  histogram: number[];
}

const SIZE_CLASSES = 31;

export function sizeClassOf(length: number): number {
  return 31 - Math.clz32(length);
}

export function emptyTally(): ChunkTally {
  return { chunks: 0, payload: 0, histogram: new Array<number>(SIZE_CLASSES).fill(0) };
}

export function addTally(sum: ChunkTally, part: ChunkTally): void {
  sum.chunks += part.chunks;
  sum.payload += part.payload;
  part.histogram.forEach((count, sizeClass) => (sum.histogram[sizeClass]! += count));
}
