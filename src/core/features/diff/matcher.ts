import type { Raw } from '../../base/bytes.ts';
import { order } from '../../base/text.ts';
import { NULL_FIELD } from '../../rows/copy-text.ts';
import type { Normalizer } from '../../rows/equality.ts';
import type { Age } from './model.ts';

export interface RowShape {
  /** For each column. */
  normalizers: readonly (Normalizer | undefined)[];
  key: readonly number[];
}

/** A row for which no equal has been seen in the other dump. */
export interface UnmatchedRow {
  age: Age;
  line: Raw;
  copies: number;
  /** False if the table has no key, or part of it is NULL. */
  hasKey: boolean;
  /** Its key, or else the whole row, in normal form. */
  id: Raw;
  /** Rows are listed by this first, so that ids come in their natural order. */
  leadingNumber: number;
  /** With an `editBetween` the two, an old row also stands for a different new one that has its key. */
  edit: Raw | undefined;
}

const LEADING_NUMBER = /^-?\d{1,30}(?:\.\d+)?(?=\t|$)/;

export function inKeyOrder(a: UnmatchedRow, b: UnmatchedRow): number {
  return order(a.leadingNumber, b.leadingNumber) || (a.id === b.id ? 0 : order(a.id, b.id));
}

/** Tells which rows of a table have the same key, and which the same values. */
export class RowMatcher {
  private readonly normalizes: boolean;

  constructor(readonly shape: RowShape) {
    this.normalizes = shape.normalizers.some(Boolean);
  }

  row(age: Age, line: Raw, copies = 1, edit?: Raw): UnmatchedRow {
    const key = this.keyOf(line);
    const id = key ?? this.normalized(line);
    const leadingNumber = Number(LEADING_NUMBER.exec(id)?.[0] ?? Infinity);
    return { age, line, copies, hasKey: key !== undefined, id, leadingNumber, edit };
  }

  /** The one or two rows that it stands for. */
  expand(row: UnmatchedRow): UnmatchedRow[] {
    if (row.edit === undefined) return [row];
    const [, after] = versionsOf(`${row.edit}\t${row.line}`);
    return [
      { ...row, edit: undefined },
      { ...row, edit: undefined, age: 'new', line: after.join('\t') },
    ];
  }

  /** The same for equal rows. */
  normalized(line: Raw): Raw {
    if (!this.normalizes) return line;
    const normal = line
      .split('\t')
      .map((field, at) => this.shape.normalizers[at]?.(field) ?? field)
      .join('\t');
    // One string serves as both where it can.
    return normal === line ? line : normal;
  }

  /** For two rows with one id. It looks no further than the first difference. */
  areEqual({ line: a, hasKey }: UnmatchedRow, { line: b }: UnmatchedRow): boolean {
    if (!hasKey || a === b) return true;
    if (!this.normalizes) return false;
    for (let at = 0, startA = 0, startB = 0; startA <= a.length; at++) {
      const endA = endOfField(a, startA);
      const endB = endOfField(b, startB);
      if (this.differ(at, a.slice(startA, endA), b.slice(startB, endB))) return false;
      startA = endA + 1;
      startB = endB + 1;
    }
    return true;
  }

  /** The positions at which two rows have different values. */
  differing(a: readonly string[], b: readonly string[]): number[] {
    const positions: number[] = [];
    for (let at = 0; at < a.length; at++) if (this.differ(at, a[at]!, b[at]!)) positions.push(at);
    return positions;
  }

  private differ(at: number, a: string, b: string): boolean {
    const normalize = this.shape.normalizers[at];
    return a !== b && (!normalize || normalize(a) !== normalize(b));
  }

  private keyOf(line: Raw): Raw | undefined {
    let key: Raw | undefined;
    for (const at of this.shape.key) {
      let start = 0;
      for (let skipped = 0; skipped < at; skipped++) start = line.indexOf('\t', start) + 1;
      const field = line.slice(start, endOfField(line, start));
      if (field === NULL_FIELD) return undefined;
      const normal = this.shape.normalizers[at]?.(field) ?? field;
      key = key === undefined ? normal : `${key}\t${normal}`;
    }
    return key;
  }
}

// Most changes are to a few fields, so the new version of a row is kept as an edit of the old: the position of the
// first field that differs, the number of fields up to the last that does, and those fields. Tabs part them all.

function endOfField(line: Raw, start: number): number {
  const end = line.indexOf('\t', start);
  return end < 0 ? line.length : end;
}

export function editBetween(before: Raw, after: Raw): Raw {
  let first = 0;
  let start = 0;
  let endBefore = endOfField(before, 0);
  let endAfter = endOfField(after, 0);
  const nextField = (): void => {
    endBefore = endOfField(before, endBefore + 1);
    endAfter = endOfField(after, endAfter + 1);
  };
  for (
    ;
    endAfter < after.length && before.slice(start, endBefore) === after.slice(start, endAfter);
    first++
  ) {
    start = endAfter + 1;
    nextField();
  }
  let count = 1;
  for (; before.slice(endBefore) !== after.slice(endAfter); count++) nextField();
  // Joining copies the fields, where a slice would keep the whole line in memory.
  return [first, count, after.slice(start, endAfter)].join('\t');
}

/** The fields of both versions, from an edit that is followed by a tab and the old row. */
export function versionsOf(edited: string): [before: string[], after: string[]] {
  const parts = edited.split('\t');
  const [first, count] = [Number(parts[0]), Number(parts[1])];
  const before = parts.slice(2 + count);
  const after = before.slice();
  for (let at = 0; at < count; at++) after[first + at] = parts[2 + at]!;
  return [before, after];
}
