import { KiB, MiB, NO_BYTES } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { Scanner } from '../../io/scanner.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import type { Cursor, StoredReader } from '../data-stream.ts';
import { INT_SIZE } from '../values.ts';
import type { ChunkTally } from './chunk-tally.ts';
import { ChunkJoiner } from './joiner.ts';

/** The end of a list, the end of a large-object block, and all but the last byte of a second TOC's count. */
const MAX_CLOSING_ZEROS = 3 * INT_SIZE - 1;
/** An lz4 frame ends in four. */
const ZEROS_ENDING_A_STREAM = 4;
const SHORT_LIST = 8 * KiB;

/** The read that took in a short list holds the next ones too, and there can be a million. */
const idleScanners = new WeakMap<ByteSource, Scanner>();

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
    const scanner = idleScanners.get(source) ?? new Scanner(source);
    idleScanners.delete(source);
    scanner.seek(from.offset);
    const joiner = new ChunkJoiner(from.chunk ?? 0, from.chunkLeft ?? 0, tally);
    const cursor = (): Cursor => ({
      offset: scanner.position,
      chunk: joiner.chunk,
      chunkLeft: joiner.chunkLeft,
    });

    while (!joiner.stop) {
      const size = nextSize();
      const needed = joiner.chunkLeft > 0 ? 1 : INT_SIZE;
      if (!(await scanner.ensure(needed, Math.max(size, 4 * KiB)))) {
        throw endsInData(source, scanner.position + scanner.available);
      }
      const start = cursor();
      const framed = scanner.bytes.subarray(scanner.at, scanner.at + Math.max(size, 2 * INT_SIZE));
      const { bytes, used } = joiner.join(framed);
      scanner.at += used;
      const zeros =
        bytes.at(-1) === 0 ? await unwrittenZeros(source, bytes, scanner.position, joiner.chunkLeft) : 0;
      if (zeros > 0) {
        yield { bytes: bytes.subarray(0, -zeros), start, end: cursor() };
        const message = 'The data turns into zeros, as in an unfinished download.';
        throw new DumpError('truncated', message, { offset: scanner.position - zeros });
      }
      if (joiner.stop === 'end') this.end = scanner.position + INT_SIZE;
      this.reached = Math.max(this.reached, scanner.position + joiner.chunkLeft);
      if (bytes.length > 0) yield { bytes, start, end: cursor() };
    }
    if (joiner.stop === 'damage') throw badChunkLength(scanner.position);
    if (scanner.position - from.offset < SHORT_LIST) idleScanners.set(source, scanner);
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
  const length = chunkLeft + MAX_CLOSING_ZEROS + 1;
  const following = await readAt(source, position, length).catch(() => NO_BYTES);
  return following.length === length && following.every((byte) => byte === 0) ? zeros : 0;
}
