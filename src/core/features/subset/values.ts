import { fromRaw, MiB, toRaw, type Raw } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { formatBytes } from '../../base/format.ts';

/** Bytes of memory. */
export interface Limits {
  /** For the key values of the rows that are taken. Past it, the job is refused. */
  values: number;
  /** For the key columns of tables whose keys form a cycle. Past it, such a table is read again. */
  cycles: number;
  /** For the rows that are taken. Past it, their tables are read again when they are written. */
  rows: number;
}

export const LIMITS: Limits = { values: 256 * MiB, cycles: 256 * MiB, rows: 16 * MiB };

/** What a string, its place in a set and its place in a list cost beyond its text. */
const VALUE_COST = 56;

export class Budget {
  private used = 0;

  constructor(private readonly limit: number) {}

  spend(bytes: number): void {
    if ((this.used += bytes) <= this.limit) return;
    throw new DumpError('limit', `The keys of the related rows take more than ${formatBytes(this.limit)}.`, {
      hint: 'Start from fewer rows, or extract whole tables with the tables that they refer to.',
    });
  }
}

/** Key values in the order they came, so that a reader can tell which are new to it. */
export class Values {
  readonly list: Raw[] = [];
  private readonly set = new Set<Raw>();

  constructor(private readonly budget: Budget) {}

  has(value: Raw): boolean {
    return this.set.has(value);
  }

  add(value: Raw): void {
    if (this.set.has(value)) return;
    this.budget.spend(value.length + VALUE_COST);
    // A long slice would keep alive all the text that it was cut from.
    const own = value.length > 12 ? toRaw(fromRaw(value)) : value;
    this.set.add(own);
    this.list.push(own);
  }
}
