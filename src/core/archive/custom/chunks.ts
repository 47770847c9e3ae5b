import { allocateShared, KiB, MiB, NO_BYTES } from '../../base/bytes.ts';
import { DumpError, onDamage } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { ByteScanner } from '../../io/byte-scanner.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import type { Cursor, StoredPiece, StoredReader } from '../data-stream.ts';
import { INT_SIZE, intAt } from '../values.ts';
import { emptyTally, type ChunkTally } from './chunk-tally.ts';
import { ChunkJoiner, isChunkLength } from './joiner.ts';

/** The end of a list, the end of a large-object block, and all but the last byte of a second TOC's count. */
const MAX_CLOSING_ZEROS = 3 * INT_SIZE - 1;
/** An lz4 frame ends in four. */
const ZEROS_ENDING_A_STREAM = 4;
/** The most that a list takes up which is read and decoded in one go. */
export const SHORT_LIST = 16 * KiB;
const RUN_READ = 128 * KiB;

export function badChunkLength(offset: number): DumpError {
  return new DumpError('corrupt', 'The length of a chunk is damaged.', { offset });
}

export function endsInData(source: ByteSource, offset: number): DumpError {
  return new DumpError('truncated', 'The file ends inside the data.', {
    offset: Math.min(offset, source.size ?? Infinity),
  });
}

/** Lends scanners. The read that took in a short list holds the next ones too, and there can be a million. */
export class ScannerPool {
  private idle: ByteScanner | undefined;

  constructor(readonly source: ByteSource) {}

  get hasIdle(): boolean {
    return !!this.idle;
  }

  take(position: number, job: Job): ByteScanner {
    const scanner = this.idle ?? new ByteScanner(this.source);
    this.idle = undefined;
    scanner.signal = job.signal;
    scanner.seek(position);
    return scanner;
  }

  giveBack(scanner: ByteScanner): void {
    this.idle = scanner;
  }
}

/** Brings a short list into the window, if it is not there yet. Damage is left for the list's reader to report. */
export function fillForShortList(scanner: ByteScanner, job: Job): Promise<unknown> | undefined {
  if (scanner.available >= SHORT_LIST) return undefined;
  const fill = async (): Promise<boolean> => {
    await scanner.source.reach?.(scanner.position, job);
    return scanner.refill(scanner.available > 0 ? RUN_READ : 2 * SHORT_LIST);
  };
  return fill().catch(onDamage(() => undefined));
}

/** The position after the closing zero of the list at `at`, if all of it is before `limit` in `bytes`. */
export function endOfList(bytes: Uint8Array, at: number, limit = bytes.length): number | undefined {
  while (at + INT_SIZE <= limit) {
    const length = intAt(bytes, at);
    at += INT_SIZE;
    if (!isChunkLength(length)) return Object.is(length, 0) ? at : undefined;
    at += length;
  }
  return undefined;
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

  /** Joins the chunks, if the scanner is at a short list and has all of it in its window. */
  readShort({ bytes, at: from }: ByteScanner): StoredPiece | undefined {
    const end = endOfList(bytes, from, Math.min(from + SHORT_LIST, bytes.length - MAX_CLOSING_ZEROS));
    if (end === undefined || isAllZeros(bytes, end - INT_SIZE, end + MAX_CLOSING_ZEROS - INT_SIZE + 1))
      return undefined;
    const joined = allocateShared(end - from);
    let [length, chunk] = [0, 0];
    for (let at = from; at < end - INT_SIZE; chunk++) {
      const stop = at + INT_SIZE + intAt(bytes, at);
      for (at += INT_SIZE; at < stop; at++) joined[length++] = bytes[at]!;
    }
    this.end = this.start + end - from;
    this.reached = this.end - INT_SIZE;
    const start = { offset: this.start, chunk: 0, chunkLeft: 0 };
    return { bytes: joined.subarray(0, length), start, end: { offset: this.reached, chunk, chunkLeft: 0 } };
  }

  reader(scanners: ScannerPool, tally?: ChunkTally): StoredReader {
    return (from, nextSize, job) =>
      this.read(scanners, from ?? { offset: this.start }, nextSize, tally ?? emptyTally(), job);
  }

  private async *read(
    scanners: ScannerPool,
    from: Cursor,
    nextSize: () => number,
    tally: ChunkTally,
    job: Job,
  ): ReturnType<StoredReader> {
    const { source } = scanners;
    await source.reach?.(from.offset, job);
    const scanner = scanners.take(from.offset, job);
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
    if (scanner.position - from.offset < SHORT_LIST) scanners.giveBack(scanner);
  }
}

function isAllZeros(bytes: Uint8Array, start: number, end: number): boolean {
  for (let at = start; at < end; at++) if (bytes[at] !== 0) return false;
  return true;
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
  return following.length === length && isAllZeros(following, 0, length) ? zeros : 0;
}
