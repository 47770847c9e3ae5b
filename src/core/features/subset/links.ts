import type { Archive } from '../../archive/archive.ts';
import { fromRaw, MiB, toRaw, type Raw } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { formatBytes } from '../../base/format.ts';
import type { ForeignKey, Table } from '../../catalog/model.ts';
import { isApproximate, keyForms, type KeyForm } from '../../rows/equality.ts';
import type { SubsetKey } from './added-keys.ts';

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
      hint: 'Start from fewer rows, or extract whole tables with the tables that they refer to: sql --with-referenced.',
    });
  }
}

/** Key values in the order they came, so that a reader can tell which are new to it. */
export class KeyValues {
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

/** One side of a foreign key. */
export interface KeySide {
  table: Table;
  columns: string[];
  forms: KeyForm[];
}

/** A foreign key, with the values that the rows taken so far have on its two sides. */
export class Link {
  /** Whether a row that was taken refers to anything through it. */
  used = false;

  constructor(
    readonly key: SubsetKey,
    readonly referring: KeySide,
    readonly target: KeySide,
    /** Whether a value stands for one row of the target at most. */
    private readonly unique: boolean,
    /** Of the target's rows. Keys onto the same columns share it. */
    readonly held: KeyValues,
    readonly wanted: KeyValues,
  ) {}

  want(value: Raw): void {
    this.used = true;
    if (!this.isFound(value)) this.wanted.add(value);
  }

  isFound(value: Raw): boolean {
    return this.unique && this.held.has(value);
  }

  /** How many values refer to no row that was found. */
  get dangling(): number {
    return this.wanted.list.reduce((count, value) => count + (this.held.has(value) ? 0 : 1), 0);
  }
}

/** Why the rows on the other side of a key cannot be found, if they cannot. */
export function obstacleTo({
  table,
  columns,
  target,
  targetName,
  targetColumns,
}: ForeignKey): string | undefined {
  if (!target) return `the dump does not hold ${targetName}`;
  if (columns.length !== targetColumns.length) return `the dump does not say which columns it refers to`;
  const generated = [
    ...table.columns.filter(({ name }) => columns.includes(name)),
    ...target.columns.filter(({ name }) => targetColumns.includes(name)),
  ].find((column) => column.generated !== undefined);
  return generated && `the dump holds no values of the generated column ${generated.name}`;
}

/** Whether its last column is a period, as in `FOREIGN KEY (id, PERIOD during)`. */
export function isTemporal({ columns, entry }: ForeignKey): boolean {
  return columns.length > 1 && /, PERIOD [^,)]/.test(entry.raw('sql') ?? '');
}

export function linksOf(archive: Archive, keys: readonly SubsetKey[], budget: Budget): Link[] {
  const held = new Map<string, KeyValues>();
  return keys.map((key) => {
    // The last column of a temporal key is a range that rows cover between them. All periods are taken.
    const temporal = isTemporal(key);
    const columns = temporal ? key.columns.slice(0, -1) : key.columns;
    const pairs = columns.map((_, at) => keyForms(archive, key, at));
    const referring = { table: key.table, columns, forms: pairs.map(([form]) => form) };
    const target = {
      table: key.target!,
      columns: key.targetColumns.slice(0, columns.length),
      forms: pairs.map(([, form]) => form),
    };
    const name = JSON.stringify([target.table.id, target.columns, target.forms]);
    if (!held.has(name)) held.set(name, new KeyValues(budget));
    const unique = !temporal && !target.forms.some(isApproximate);
    return new Link(key, referring, target, unique, held.get(name)!, new KeyValues(budget));
  });
}
