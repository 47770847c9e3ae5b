import type { Compression } from '../../base/results.ts';
import { INT_SIZE } from '../values.ts';

/** The least difference, as a share, that is worth a probe. */
const MIN_DIFFERENCE = 0.005;
/** What it counts as when equal chunks are out of step, and when only one side has a fingerprint. */
const PHASE_DIFFERENCE = 0.1;
const UNKNOWN_DIFFERENCE = 0.2;
const MAX_SAMPLED_CHUNKS = 512;
const SAMPLED_BYTES = 4096;
const ZSTD_BLOCK_HEADER = 3;

interface Average {
  mean: number;
  /** The standard error of the mean. */
  error: number;
}

/** What some chunks of one block look like. It changes little within a table, and at a stroke where another starts. */
export interface Fingerprint {
  /** Follows from the length of the rows, or from how well they compress. */
  size: Average;
  /** Tells digits from letters, where two tables have chunks of one size. */
  content: Average;
  /** Where chunks are equal, as gzip's are: the position of their lengths modulo their stride. */
  phase: number | undefined;
}

/** `edges` are the positions in `bytes` of each chunk's length and of its end. `bytes` start at `offset` in the file. */
export function fingerprintOf(
  bytes: Uint8Array,
  offset: number,
  edges: readonly number[],
  compression: Compression,
): Fingerprint | undefined {
  const sizes = [];
  const contents = [];
  const step = 2 * Math.ceil(edges.length / 2 / MAX_SAMPLED_CHUNKS);
  for (let at = 0; at < edges.length; at += step) {
    const [start, end] = [edges[at]!, edges[at + 1]!];
    sizes.push(end - start);
    if (end > bytes.length) continue;
    const data = start + INT_SIZE;
    contents.push(compression === 'zstd' ? literalCount(bytes, data) : meanByte(bytes, data, end));
  }
  if (contents.length < 2) return undefined;
  const size = averageOf(sizes);
  const phase = size.error === 0 ? (offset + edges[0]!) % size.mean : undefined;
  return { size, content: averageOf(contents), phase };
}

/** How much two fingerprints differ, as a share, leaving their phase aside. Zero if that may be chance. */
export function contentDifference(a: Fingerprint | undefined, b: Fingerprint | undefined): number {
  if (!a || !b) return a === b ? 0 : UNKNOWN_DIFFERENCE;
  const difference = Math.max(beyondChance(a.size, b.size), beyondChance(a.content, b.content));
  return difference < MIN_DIFFERENCE ? 0 : Math.min(difference, 1);
}

export function differenceOf(a: Fingerprint | undefined, b: Fingerprint | undefined): number {
  const isOutOfStep = a?.phase !== undefined && b?.phase !== undefined && a.phase !== b.phase;
  return Math.max(contentDifference(a, b), isOutOfStep ? PHASE_DIFFERENCE : 0);
}

function beyondChance(a: Average, b: Average): number {
  return (Math.abs(a.mean - b.mean) - 2 * (a.error + b.error)) / Math.max(1, Math.min(a.mean, b.mean));
}

function averageOf(values: readonly number[]): Average {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const squares = values.reduce((sum, value) => sum + (value - mean) ** 2, 0);
  return { mean, error: Math.sqrt(squares / (values.length - 1) / values.length) };
}

function meanByte(bytes: Uint8Array, start: number, end: number): number {
  const from = Math.max(start, end - SAMPLED_BYTES);
  let sum = 0;
  for (let at = from; at < end; at++) sum += bytes[at]!;
  return sum / (end - from);
}

/** zstd's bytes look random, but a chunk starts with a block, whose header says how many literals it has. */
function literalCount(bytes: Uint8Array, start: number): number {
  const at = start + ZSTD_BLOCK_HEADER;
  const header = bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16);
  const bits = [10, 10, 14, 18][(header >> 2) & 3]!;
  return (header >> 4) & (2 ** bits - 1);
}
