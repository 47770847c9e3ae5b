import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import type { Notice } from '../../base/errors.ts';
import { formatCount, plural } from '../../base/format.ts';
import { throwIfCancelled, type Job } from '../../base/job.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { ForeignKey, Table } from '../../catalog/model.ts';
import { append } from '../../catalog/relations.ts';
import { losslessEncoding } from '../../rows/lossless.ts';
import { describeKey } from '../../script/dependencies.ts';
import { rootOf, withPartitionParents, withPartitions } from '../../script/family.ts';
import {
  Budget,
  keysFrom,
  LIMITS,
  linksOf,
  obstacleTo,
  reachableFrom,
  type Limits,
  type Link,
} from './links.ts';
import { checkConditions, Chooser, type Start } from './start.ts';
import { TakenRows } from './taken-rows.ts';
import { Walker, type Direction } from './walker.ts';

export interface TableCount {
  table: Table;
  rows: number;
  /** How many of them were chosen, how many refer to those at any remove, and how many are only needed. */
  chosen: number;
  referring: number;
  needed: number;
}

/** A key that some of the rows would not satisfy. */
export interface BrokenKey {
  key: ForeignKey;
  reason: string;
}

/** Which rows belong together. It holds their numbers, and reads them again to write them. */
export interface Subset {
  archive: Archive;
  /** The tables that have rows in it: first the chosen, then the referring, then the needed. */
  counts: TableCount[];
  /** Entries that have rows in it, in file order. */
  parts: TakenRows[];
  /** The keys through which its rows refer to anything. */
  usedKeys: ForeignKey[];
  brokenKeys: BrokenKey[];
  notices: Notice[];
}

/**
 * From the chosen rows, takes the rows that refer to them, recursively, and then the rows that all those
 * refer to, recursively. It does not go down again from the latter.
 */
export async function findSubset(
  archive: Archive,
  from: Start | readonly Start[],
  job: Job = {},
  limits: Limits = LIMITS,
): Promise<Subset> {
  await loadWhole(archive, job);
  const starts = [from].flat();
  const choosers = new Map<Entry, Chooser[]>();
  for (const start of starts) {
    const chooser = new Chooser(archive, start);
    await checkConditions(archive, start, job);
    for (const entry of chooser.entries) append(choosers, entry, chooser);
  }
  const entries = archive.entries.filter((entry) => choosers.has(entry));
  const traversal = new KeyTraversal(archive, entries, limits, job);
  for (const entry of entries) await traversal.walkers.get(entry)!.pass('down', job, choosers.get(entry));
  await traversal.spread('down');
  const below = new Map([...traversal.walkers].map(([entry, { taken }]) => [entry, taken.count]));
  await traversal.spread('up');

  const reached = archive.entries.flatMap((entry) => traversal.walkers.get(entry)?.taken ?? []);
  const parts = reached.filter(({ count }) => count > 0);
  const brokenKeys = traversal.brokenKeys(parts);
  const counts = countsOf(parts, traversal.walkers, below);
  const usedKeys = traversal.links.filter((link) => link.used).map((link) => link.key);
  const notices = [
    ...counts.flatMap((count) => moreRowsNotice(count, usedKeys) ?? []),
    ...noticesOf(starts, brokenKeys, traversal.unfollowed, parts),
  ];
  return { archive, counts, parts, usedKeys, brokenKeys, notices };
}

/** Foreign keys come last in a dump, so one that has lost entries would give too few rows. */
export async function loadWhole(archive: Archive, job: Job): Promise<void> {
  await archive.load(job);

  if (archive.problems[0]) throw archive.problems[0];
}

class KeyTraversal {
  readonly links: Link[];
  readonly unfollowed: BrokenKey[];
  readonly walkers = new Map<Entry, Walker>();
  /** Those of one cycle together, and what is referred to first. */
  private readonly groups: Walker[][];

  constructor(
    archive: Archive,
    entries: readonly Entry[],
    limits: Limits,
    private readonly job: Job,
  ) {
    const reachable = reachableFrom(entries.map((entry) => catalogOf(archive).tableOf(entry)!));
    const keys = reachable.flatMap(({ members }) => members.flatMap(keysFrom));
    this.unfollowed = keys.flatMap((key) => {
      const reason = obstacleTo(key);
      return reason ? { key, reason } : [];
    });
    const followed = keys.filter((key) => !obstacleTo(key));
    this.links = linksOf(archive, followed, new Budget(limits.values));
    const touching = new Map<Table, Link[]>();
    for (const link of this.links) {
      const roots = new Set([rootOf(link.referring.table), rootOf(link.target.table)]);
      for (const root of roots) append(touching, root, link);
    }

    const lossless = losslessEncoding(archive);
    const rowMemory = { left: limits.rows };
    const windowMemory = { left: limits.cycles * 0.75, least: limits.cycles * 0.25 };
    this.groups = reachable.map(({ members, cyclic }) =>
      members.flatMap(withPartitions).flatMap((table) =>
        table.data.map((entry) => {
          const taken = new TakenRows(archive, table, entry, lossless, rowMemory);
          return new Walker(
            archive,
            taken,
            touching.get(rootOf(table)) ?? [],
            cyclic ? windowMemory : undefined,
          );
        }),
      ),
    );
    for (const walker of this.groups.flat()) this.walkers.set(walker.taken.entry, walker);
  }

  /** In this order a table outside a cycle has all its values before it is read, and so is read once. */
  async spread(direction: Direction): Promise<void> {
    for (const group of direction === 'down' ? this.groups : this.groups.toReversed()) {
      for (let moving = true; moving;) {
        throwIfCancelled(this.job);
        moving = false;
        for (const walker of group) if (await walker.catchUp(direction, this.job)) moving = true;
      }
    }
  }

  brokenKeys(parts: readonly TakenRows[]): BrokenKey[] {
    const filled = new Set(parts.flatMap(({ table }) => withPartitionParents(table)));
    const dangling = this.links.flatMap(({ key, dangling: count }) =>
      count > 0
        ? { key, reason: `the dump has no row of ${key.targetName} for ${plural(count, 'value')}` }
        : [],
    );
    return [...this.unfollowed.filter(({ key }) => filled.has(key.table)), ...dangling];
  }
}

function countsOf(
  parts: readonly TakenRows[],
  walkers: ReadonlyMap<Entry, Walker>,
  belowOf: ReadonlyMap<Entry, number>,
): TableCount[] {
  const counts = new Map<Table, TableCount>();
  for (const taken of parts) {
    const table = rootOf(taken.table);
    const count = counts.get(table) ?? { table, rows: 0, chosen: 0, referring: 0, needed: 0 };
    const [chosen, below] = [walkers.get(taken.entry)!.chosen, belowOf.get(taken.entry)!];
    count.rows += taken.count;
    count.chosen += chosen;
    count.referring += below - chosen;
    count.needed += taken.count - below;
    counts.set(table, count);
  }
  const rank = ({ chosen, referring }: TableCount): number => (chosen ? 0 : referring ? 1 : 2);
  return [...counts.values()].sort((a, b) => rank(a) - rank(b));
}

/** Whoever asks for one customer does not expect a second, least of all with everything that belongs to it. */
function moreRowsNotice(count: TableCount, usedKeys: readonly ForeignKey[]): Notice | undefined {
  const { table, rows, chosen, referring, needed } = count;
  if (chosen === 0 || rows === chosen) return undefined;
  const own = usedKeys.filter((key) => rootOf(key.table) === table && rootOf(key.target!) === table);
  const reasons = [
    referring > 0 &&
      `${plural(referring, 'refers', 'refer')} to the rows taken, so all that refers to ${referring === 1 ? 'it' : 'them'} is taken too`,
    needed > 0 && `${plural(needed, 'is', 'are')} needed by the rows taken`,
  ];
  const keys =
    own.length > 0
      ? ` The table refers to itself through ${own.map((key) => key.columns.join(', ')).join(' and ')}.`
      : '';
  const message = `This holds ${plural(rows - chosen, 'more row')} of ${table.qualifiedName} than the ${formatCount(chosen)} chosen: ${reasons.filter(Boolean).join('; ')}.${keys}`;
  return { code: 'more-rows', message };
}

function noticesOf(
  starts: readonly Start[],
  brokenKeys: readonly BrokenKey[],
  unfollowed: readonly BrokenKey[],
  parts: readonly TakenRows[],
): Notice[] {
  const filled = new Set(parts.flatMap((part) => withPartitionParents(part.table)));
  const incoming = unfollowed.filter(({ key }) => key.target && filled.has(key.target));
  const notices = [...new Set([...brokenKeys, ...incoming])].map(({ key, reason }) => ({
    code: 'foreign-key-not-followed',
    message: `Could not follow foreign key ${describeKey(key)}: ${reason}.`,
  }));
  for (const part of parts.filter(({ undecoded }) => undecoded)) {
    const message = `${part.table.qualifiedName} has bytes that cannot be read as text. They are written as escapes such as \\xE9, for a database in the dump's encoding.`;
    notices.push({ code: 'undecoded', message });
  }
  for (const { table, withChildren } of starts) {
    if (!table.definition) {
      const message = `The dump has no definition of ${table.qualifiedName}, and so names none of its foreign keys.`;
      notices.push({ code: 'no-definition', message });
    }
    if (!withChildren && !table.partitioned && table.children.length > 0) {
      const message = `No rows were chosen from the ${plural(table.children.length, 'child table')} of ${table.qualifiedName}.`;
      notices.push({ code: 'children', message });
    }
  }
  return notices;
}
