import { fromRaw, fromUtf8 } from '../../base/bytes.ts';
import { throwIfCancelled, type Job } from '../../base/job.ts';
import { order } from '../../base/text.ts';
import type { ChangeLine, Counts, UnmatchedRow, RowChanges } from './model.ts';

const FIRST_STEP = 16;
const MAX_LINES = 8192;
const MAX_TEXT = 4_000_000;

export function lineCount({ added, removed, changed }: Counts): number {
  return added + removed + 2 * changed;
}

/** Rows are listed by this number first, so that ids come in their natural order. */
export function leadingNumber({ key, canonical }: UnmatchedRow): number {
  return Number(/^-?\d{1,30}(?:\.\d+)?(?=\t|$)/.exec(key ?? canonical)?.[0] ?? Infinity);
}

/**
 * Pairs the rows that have no equal. Two rows are one changed row only if they alone have their key: a dump can
 * hold duplicates of a key that only the other declares.
 */
export function pairRows(unmatched: readonly UnmatchedRow[], width: number): RowChanges {
  const sorted = unmatched
    .map((row) => ({ row, number: leadingNumber(row), text: row.key ?? row.canonical }))
    .sort((a, b) => order(a.number, b.number) || order(a.text, b.text) || order(b.row.age, a.row.age))
    .map(({ row }) => row);
  const counts = { added: 0, removed: 0, changed: 0 };
  /** `end` counts lines with their copies, which are not spelled out: there may be millions of one row. */
  const runs: { kind: ChangeLine['kind']; line: string; end: number }[] = [];
  const add = (kind: ChangeLine['kind'], { line, copies }: UnmatchedRow): void =>
    void runs.push({ kind, line, end: (runs.at(-1)?.end ?? 0) + copies });

  for (let at = 0; at < sorted.length; at++) {
    const [row, next] = [sorted[at]!, sorted[at + 1]];
    const alone = sorted[at - 1]?.key !== row.key && sorted[at + 2]?.key !== row.key;
    if (
      row.key !== undefined &&
      next?.key === row.key &&
      next.age !== row.age &&
      alone &&
      row.copies + next.copies === 2
    ) {
      add('old', row);
      add('new', next);
      counts.changed++;
      at++;
    } else {
      const kind = row.age === 'old' ? 'removed' : 'added';
      add(kind, row);
      counts[kind] += row.copies;
    }
  }

  function runAt(position: number): number {
    let low = 0;
    for (let high = runs.length; low < high;) {
      const middle = (low + high) >> 1;
      if (runs[middle]!.end > position) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  return {
    ...counts,
    lines(start, count) {
      const length = Math.max(0, Math.min(count, lineCount(counts) - start));
      const lines = Array.from({ length }, (_, at) => {
        const { kind, line } = runs[runAt(start + at)]!;
        return { kind, fields: fromUtf8(fromRaw(line)).split('\t', width) };
      });
      return Promise.resolve(lines);
    },
  };
}

export interface RowChange {
  before?: string[];
  after?: string[];
}

/** Every change in order, a few at a time where rows are large. */
export async function* eachChange(changes: RowChanges, job: Job): AsyncGenerator<RowChange[]> {
  let before: string[] | undefined;
  for (let start = 0, step = FIRST_STEP; start < lineCount(changes);) {
    throwIfCancelled(job);
    const lines = await changes.lines(start, step, job);
    const batch: RowChange[] = [];
    let text = 1;
    for (const { kind, fields } of lines) {
      for (const field of fields) text += field.length;
      if (kind === 'old') before = fields;
      else if (kind === 'removed') batch.push({ before: fields });
      else batch.push({ before: kind === 'new' ? before : undefined, after: fields });
    }
    yield batch;
    start += step;
    step = Math.min(Math.ceil((step * MAX_TEXT) / text), step * 32, MAX_LINES);
  }
}
