import { equalBytes, indexOf, KiB, lastIndexOf, NO_BYTES, toRaw, type Raw } from '../../base/bytes.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { LF } from '../../rows/copy-text.ts';
import { editBetween, type RowMatcher, type UnmatchedRow } from './matcher.ts';
import { AGES, both, opposite, type Age, type Pair } from './model.ts';

/** Roughly what a row costs in memory besides its text. */
const OVERHEAD = 160;
const FIRST_STEP = 128;
const MAX_STEP = 64 * KiB;

export function memoryOf({ line, id, edit = '' }: UnmatchedRow): number {
  return OVERHEAD + line.length + edit.length + (id === line ? 0 : id.length);
}

class LineReader {
  bytes = NO_BYTES;
  at = 0;
  ended = false;
  private readonly batches: AsyncIterator<Uint8Array>;

  constructor(stream: ByteStream) {
    this.batches = stream[Symbol.asyncIterator]();
  }

  get needsMore(): boolean {
    return this.at === this.bytes.length && !this.ended;
  }

  async refill(): Promise<void> {
    while (this.needsMore) {
      const next = await this.batches.next();
      this.ended = !!next.done;
      this.bytes = next.done ? NO_BYTES : next.value;
      this.at = 0;
    }
  }

  take(): Raw {
    const end = indexOf(this.bytes, LF, this.at);
    const line = toRaw(this.bytes, this.at, end);
    this.at = end + 1;
    return line;
  }

  async close(): Promise<void> {
    await this.batches.return?.();
  }
}

/** Moves both readers past the lines in which they agree, comparing ever longer stretches at once. */
function skipEqual(a: LineReader, b: LineReader): void {
  const most = Math.min(a.bytes.length - a.at, b.bytes.length - b.at);
  let same = 0;
  // Where most rows differ, a call for a stretch costs more than this loop.
  for (let byte; same < most && byte !== LF; same++) {
    if ((byte = a.bytes[a.at + same]) !== b.bytes[b.at + same]) return;
  }
  for (let step = FIRST_STEP, growing = true; same < most && step >= FIRST_STEP;) {
    const end = Math.min(same + step, most);
    const equal = equalBytes(
      a.bytes.subarray(a.at + same, a.at + end),
      b.bytes.subarray(b.at + same, b.at + end),
    );
    if (equal) same = end;
    else growing = false;
    step = growing ? Math.min(2 * step, MAX_STEP) : step / 2;
  }
  while (same < most && a.bytes[a.at + same] === b.bytes[b.at + same]) same++;
  const whole = Math.max(0, lastIndexOf(a.bytes, LF, a.at + same - 1) + 1 - a.at);
  a.at += whole;
  b.at += whole;
}

/** Rows that wait for their equal. */
class PendingRows {
  memoryUsed = 0;
  private waiting = new Map<Raw, UnmatchedRow>();
  /** Those that have met a different row with their key. */
  private differing: UnmatchedRow[] = [];

  constructor(private readonly matcher: RowMatcher) {}

  /** Gives whether the row met one of the other dump. */
  add(age: Age, line: Raw): boolean {
    const row = this.matcher.row(age, line);
    const found = this.waiting.get(row.id);
    const met = !!found && found.age !== age;
    if (!found) this.waiting.set(row.id, row);
    else if (!this.matcher.areEqual(found, row)) {
      this.waiting.delete(row.id);
      if (met && found.copies === 1) {
        const [before, after] = age === 'new' ? [found, row] : [row, found];
        this.memoryUsed -= memoryOf(found);
        before.edit = editBetween(before.line, after.line);
        this.memoryUsed += memoryOf(before);
        this.differing.push(before);
        return met;
      }
      this.differing.push(found, row);
    } else {
      found.copies += met ? -1 : 1;
      if (found.copies === 0 && this.waiting.delete(row.id)) this.memoryUsed -= memoryOf(found);
      return met;
    }
    this.memoryUsed += memoryOf(row);
    return met;
  }

  drain(): UnmatchedRow[] {
    const rows = this.differing;
    for (const row of this.waiting.values()) rows.push(row);
    this.waiting = new Map();
    this.differing = [];
    this.memoryUsed = 0;
    return rows;
  }
}

/**
 * Reads two tables side by side and drops the rows that both have. Dumps of one database keep most rows in the
 * same order, so few wait at a time. When more than `memory` bytes do, they are yielded, and equal rows may then
 * be in different batches. The last batch is returned.
 */
export async function* unmatchedRows(
  streams: Pair<ByteStream>,
  matcher: RowMatcher,
  memory: number,
  job: Job,
): AsyncGenerator<UnmatchedRow[], UnmatchedRow[]> {
  const readers = both((age) => new LineReader(streams[age]));
  const { old: before, new: after } = readers;
  const pending = new PendingRows(matcher);
  let turn: Age = 'old';
  try {
    while (!before.ended || !after.ended) {
      if (before.needsMore || after.needsMore) {
        await yieldToForeground(job);
        await before.refill();
        await after.refill();
        continue;
      }
      skipEqual(before, after);
      if (before.needsMore || after.needsMore) continue;
      const age: Age = before.ended ? 'new' : after.ended ? 'old' : turn;
      // A side that meets waiting rows is behind, and reads on until the two are in step again.
      turn = pending.add(age, readers[age].take()) ? age : opposite(age);
      if (pending.memoryUsed > memory) yield pending.drain();
    }
    return pending.drain();
  } finally {
    await Promise.allSettled(AGES.map((age) => readers[age].close()));
  }
}
