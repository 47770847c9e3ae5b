import { equalBytes, indexOf, KiB, lastIndexOf, NO_BYTES, toRaw, type Raw } from '../../base/bytes.ts';
import { yieldToForeground, type Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import { LF, NULL_FIELD } from '../../rows/copy-text.ts';
import type { Normalizer } from '../../rows/equality.ts';
import { AGES, both, opposite, type Age, type UnmatchedRow, type Pair } from './model.ts';

export interface RowShape {
  /** For each column. */
  normalizers: readonly (Normalizer | undefined)[];
  key: readonly number[];
}

/** Roughly what a row costs in memory besides its text. */
const OVERHEAD = 160;
const FIRST_STEP = 128;
const MAX_STEP = 64 * KiB;

export function memoryOf({ line, canonical }: UnmatchedRow): number {
  return OVERHEAD + line.length + (canonical === line ? 0 : canonical.length);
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
  private rows = new Map<Raw, UnmatchedRow>();
  private readonly normalizes: boolean;

  constructor(private readonly shape: RowShape) {
    this.normalizes = shape.normalizers.some(Boolean);
  }

  /** Gives whether the row met its equal. */
  add(age: Age, line: Raw): boolean {
    const { normalizers } = this.shape;
    const normalized = this.normalizes
      ? line
          .split('\t')
          .map((field, at) => normalizers[at]?.(field) ?? field)
          .join('\t')
      : line;
    // One string serves as both where it can.
    const canonical = normalized === line ? line : normalized;
    const found = this.rows.get(canonical);
    if (!found) {
      const row: UnmatchedRow = { age, line, canonical, key: undefined, copies: 1 };
      this.rows.set(canonical, row);
      this.memoryUsed += memoryOf(row);
    } else if (found.age === age) found.copies++;
    else if (--found.copies === 0) {
      this.rows.delete(canonical);
      this.memoryUsed -= memoryOf(found);
    }
    return !!found && found.age !== age;
  }

  drain(): UnmatchedRow[] {
    const rows = [...this.rows.values()];
    this.rows = new Map();
    this.memoryUsed = 0;
    const { key } = this.shape;
    if (key.length === 0) return rows;
    const needed = Math.max(...key) + 1;
    for (const row of rows) {
      const fields = row.canonical.split('\t', needed);
      const parts = key.map((at) => fields[at]!);
      if (!parts.includes(NULL_FIELD)) row.key = parts.join('\t');
    }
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
  shape: RowShape,
  memory: number,
  job: Job,
): AsyncGenerator<UnmatchedRow[], UnmatchedRow[]> {
  const readers = both((age) => new LineReader(streams[age]));
  const { old: before, new: after } = readers;
  const pending = new PendingRows(shape);
  let turn: Age = 'old';
  try {
    while (!before.ended || !after.ended) {
      if (before.needsMore || after.needsMore) {
        await yieldToForeground(job);
        await before.refill();
        await after.refill();
        continue;
      }
      if (before.bytes[before.at] === after.bytes[after.at]) skipEqual(before, after);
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
