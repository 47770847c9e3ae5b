import { allocate, KiB, MiB, NO_BYTES } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { Scanner } from '../../io/scanner.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import type { Cursor, StoredReader } from '../data-stream.ts';
import { INT_SIZE, intAt, LARGEST_VALUE } from '../values.ts';
import { sizeClassOf, type ChunkTally } from './chunk-tally.ts';

/** The end of a list, the end of a large-object block, and the sign of a second TOC's count. */
const MOST_CLOSING_ZEROS = 2 * INT_SIZE + 1;
/** An lz4 frame ends in four. */
const ZEROS_ENDING_A_STREAM = 4;

export function isChunkLength(length: number): boolean {
  return length > 0 && length <= LARGEST_VALUE;
}

export function badChunkLength(offset: number): DumpError {
  return new DumpError('corrupt', 'The length of a chunk is damaged.', { offset });
}

export function endsInData(source: ByteSource, offset: number): DumpError {
  return new DumpError('truncated', 'The file ends inside the data.', {
    offset: Math.min(offset, source.size ?? Infinity),
  });
}

/** The chunks of one table or large object. Readers and walks share how far it is known to reach. */
export class ChunkList {
  /** The furthest chunk length that anyone has come to. A pipe cannot start again from further back. */
  reached: number;
  /** The position after the closing zero. */
  end: number | undefined;

  constructor(readonly start: number) {
    this.reached = start;
  }

  reader(source: ByteSource, tally: ChunkTally): StoredReader {
    return (from, nextSize, job) => this.read(source, from ?? { offset: this.start }, nextSize, tally, job);
  }

  private async *read(
    source: ByteSource,
    from: Cursor,
    nextSize: () => number,
    tally: ChunkTally,
    job: Job,
  ): ReturnType<StoredReader> {
    await source.reach?.(from.offset, job);
    const scanner = new Scanner(source, from.offset);
    const state: JoinState = { chunk: from.chunk ?? 0, chunkLeft: from.chunkLeft ?? 0, stop: undefined };
    const cursor = (): Cursor => ({
      offset: scanner.position,
      chunk: state.chunk,
      chunkLeft: state.chunkLeft,
    });

    while (!state.stop) {
      const size = nextSize();
      const needed = state.chunkLeft > 0 ? 1 : INT_SIZE;
      if (!(await scanner.ensure(needed, Math.max(size, 4 * KiB)))) {
        throw endsInData(source, scanner.position + scanner.available);
      }
      const start = cursor();
      const bytes = joinChunks(scanner, state, size, tally);
      const zeros =
        bytes.at(-1) === 0 ? await unwrittenZeros(source, bytes, scanner.position, state.chunkLeft) : 0;
      if (zeros > 0) {
        yield { bytes: bytes.subarray(0, -zeros), start, end: cursor() };
        const message = 'The data turns into zeros, as in an unfinished download.';
        throw new DumpError('truncated', message, { offset: scanner.position - zeros });
      }
      if (state.stop === 'end') this.end = scanner.position + INT_SIZE;
      this.reached = Math.max(this.reached, scanner.position + state.chunkLeft);
      if (bytes.length > 0) yield { bytes, start, end: cursor() };
    }
    if (state.stop === 'damage') throw badChunkLength(scanner.position);
  }
}

/**
 * Zeros in place of data decode to garbage that can pass for rows, and then read as the end of the list. They
 * are told by running on past that end, further than any sound archive has them.
 */
async function unwrittenZeros(
  source: ByteSource,
  bytes: Uint8Array,
  position: number,
  chunkLeft: number,
): Promise<number> {
  const zeros = bytes.length - 1 - bytes.findLastIndex((byte) => byte !== 0);
  if (zeros + chunkLeft <= ZEROS_ENDING_A_STREAM || chunkLeft > 1 * MiB) return 0;
  const length = chunkLeft + MOST_CLOSING_ZEROS + 1;
  const following = await readAt(source, position, length).catch(() => NO_BYTES);
  return following.length === length && following.every((byte) => byte === 0) ? zeros : 0;
}

interface JoinState {
  chunk: number;
  chunkLeft: number;
  stop: 'end' | 'damage' | undefined;
}

/** Takes up to `size` bytes of the window and closes the gaps that the chunk lengths leave in them. */
function joinChunks(scanner: Scanner, state: JoinState, size: number, tally: ChunkTally): Uint8Array {
  const taken = Math.min(scanner.available, Math.max(size, 2 * INT_SIZE));
  const bytes = allocate(taken);
  // One large copy and a move for each chunk: `set` would need a view for each, and chunks can be 35 bytes.
  bytes.set(scanner.bytes.subarray(scanner.at, scanner.at + taken));
  let { chunk, chunkLeft } = state;
  let at = Math.min(chunkLeft, taken);
  let joined = at;
  chunkLeft -= at;
  while (chunkLeft === 0 && at + INT_SIZE <= taken) {
    const length = intAt(bytes, at);
    if (!isChunkLength(length)) {
      state.stop = Object.is(length, 0) ? 'end' : 'damage';
      break;
    }
    at += INT_SIZE;
    const present = Math.min(length, taken - at);
    bytes.copyWithin(joined, at, at + present);
    joined += present;
    at += present;
    chunkLeft = length - present;
    chunk++;
    tally.histogram[sizeClassOf(length)]!++;
  }
  tally.chunks += chunk - state.chunk;
  tally.payload += joined;
  state.chunk = chunk;
  state.chunkLeft = chunkLeft;
  scanner.at += at;
  return bytes.subarray(0, joined);
}
