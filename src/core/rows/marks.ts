import { MiB } from '../base/bytes.ts';
import { partitionPoint } from '../base/lists.ts';
import type { RowMark } from './scan.ts';

/** A place in the rows of an index. */
export interface Mark {
  /** Which of the index's entries it lies in, and where; at its start if `from` is absent. */
  part: number;
  from?: RowMark;
  /** Rows before it that pass the filter, and all rows before it. */
  ordinal: number;
  number: number;
}

const START: Mark = { part: 0, ordinal: 0, number: 0 };
const MARK_OVERHEAD = 400;

function costOf(mark: Mark): number {
  return MARK_OVERHEAD + (mark.from?.checkpoint.state?.length ?? 0);
}

/** Memory for decoder checkpoints, shared by all tables. Whichever uses most gives up half. */
export class MarkBudget {
  readonly users = new Set<Marks>();

  constructor(
    readonly limit = 96 * MiB,
    /** Decoded bytes between marks while memory lasts. */
    readonly spacing = 1 * MiB,
  ) {}

  get used(): number {
    return [...this.users].reduce((sum, marks) => sum + marks.cost, 0);
  }

  enforce(): void {
    while (this.used > this.limit) {
      if (![...this.users].reduce((a, b) => (b.cost > a.cost ? b : a)).thin()) return;
    }
  }
}

/** The marks of one index, in order. */
export class Marks {
  all: Mark[] = [START];
  cost = 0;
  spacing: number;

  constructor(private readonly budget: MarkBudget) {
    this.spacing = budget.spacing;
    budget.users.add(this);
  }

  get last(): Mark {
    return this.all.at(-1)!;
  }

  add(mark: Mark): void {
    this.all.push(mark);
    this.cost += costOf(mark);
    // Saving a large state often would cost more than the decoding that it spares.
    this.spacing = Math.max(this.spacing, 2 * (costOf(mark) - MARK_OVERHEAD));
    this.budget.enforce();
  }

  /** The last mark from which reading gives the row with this ordinal. */
  before(ordinal: number): Mark {
    return this.all[partitionPoint(this.all, (mark) => mark.ordinal <= ordinal) - 1] ?? START;
  }

  /** Drops every other checkpoint; false if there was none. */
  thin(): boolean {
    const before = this.cost;
    let seen = 0;
    this.all = this.all.filter((mark) => !mark.from || seen++ % 2 === 1);
    this.cost = this.all.slice(1).reduce((sum, mark) => sum + costOf(mark), 0);
    this.spacing *= 2;
    return this.cost < before;
  }

  close(): void {
    this.budget.users.delete(this);
    this.all = [START];
  }
}

/** Whether a mark from the store is whole, and so safe to read from. */
export function isStoredMark(value: unknown): value is Mark {
  const { part, ordinal, number, from } = (value ?? {}) as Partial<Mark>;
  const checkpoint = from?.checkpoint;
  const numbers = [
    ordinal,
    number,
    from?.row,
    from?.position,
    checkpoint?.position,
    checkpoint?.cursor?.offset,
  ];
  return (
    part === 0 &&
    numbers.every(Number.isSafeInteger) &&
    !checkpoint?.state &&
    Array.isArray(from?.parser?.names)
  );
}
