import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import type { Notice } from '../../base/errors.ts';
import { formatCount, plural } from '../../base/format.ts';
import { throwIfCancelled, type Job } from '../../base/job.ts';
import { append } from '../../base/lists.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { ForeignKey, Table } from '../../catalog/model.ts';
import { losslessEncoding } from '../../rows/lossless.ts';
import { columnName } from '../../rows/named-columns.ts';
import { describeKey } from '../../script/closure.ts';
import { rootOf, withPartitionParents, withPartitions } from '../../script/family.ts';
import { addOids, oidColumns } from '../../script/oid-columns.ts';
import type { FilterOptions } from '../filter/filter.ts';
import { likelyKeys, type SubsetKey } from './added-keys.ts';
import type { Component } from './components.ts';
import { KeyGraph } from './key-graph.ts';
import { Budget, LIMITS, linksOf, obstacleTo, type Limits, type Link } from './links.ts';
import { checkConditions, Chooser, type Start } from './start.ts';
import { TakenRows } from './taken-rows.ts';
import { Walker, type Direction, type LinkRules } from './walker.ts';

const MAX_NAMED = 12;

export interface TableCount {
  table: Table;
  rows: number;
  /** How many of them were chosen, how many refer to those at any remove, and how many are only needed. */
  chosen: number;
  referring: number;
  needed: number;
}

export interface SubsetOptions extends Partial<Limits> {
  /** For all conditions: those of the starts, and of the keys. */
  filter?: Omit<FilterOptions, 'where'>;
  /** Tables to take with all their rows, and with what those need. Nothing is taken for referring to them. */
  whole?: readonly Table[];
  /** Keys that the dump does not declare. */
  keys?: readonly SubsetKey[];
  /** Keys through which a row is not taken for referring to another. */
  noFollow?: readonly SubsetKey[];
  /** Takes those that the rows name. */
  largeObjects?: boolean;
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
  whole: readonly Table[];
  /** The large objects that go with it, if any were asked for. */
  oids?: Set<number>;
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
  options: SubsetOptions = {},
): Promise<Subset> {
  await loadWhole(archive, job);
  const { whole = [], keys = [], filter } = options;
  const withOptions = (start: Start): Start => ({ ...filter, ...start });
  const starts = [from].flat().map(withOptions);
  const guards = keys.flatMap((key) =>
    key.when?.length && hasRows(key.table)
      ? { key, start: withOptions({ table: key.table, where: key.when }) }
      : [],
  );
  const chosen = starts.map((start) => new Chooser(archive, start));
  const all = whole.filter(hasRows).map((table) => new Chooser(archive, { table }));
  for (const start of [...starts, ...guards.map(({ start }) => start)])
    await checkConditions(archive, start, job);

  const tablesOf = (choosers: Chooser[]): Table[] =>
    choosers.flatMap(({ entries }) => entries.map((entry) => catalogOf(archive).tableOf(entry)!));
  const graph = new KeyGraph(keys, options.noFollow);
  const guardOf = new Map(guards.map(({ key, start }) => [key, new Chooser(archive, start)]));
  const rules: LinkRules = {
    leadsDown: ({ key }) => graph.leadsDown(key),
    guardOf: ({ key }) => guardOf.get(key),
  };
  const reachable = graph.reachableFrom(tablesOf(chosen), tablesOf(all));
  const traversal = new KeyTraversal(archive, reachable, graph, rules, { ...LIMITS, ...options }, job);
  await traversal.spread('down', chosen);
  const below = new Map([...traversal.walkers].map(([entry, { taken }]) => [entry, taken.count]));
  await traversal.spread('up', all);

  const reached = archive.entries.flatMap((entry) => traversal.walkers.get(entry)?.taken ?? []);
  const parts = reached.filter(({ count }) => count > 0);
  const brokenKeys = traversal.brokenKeys(parts);
  const counts = countsOf(parts, traversal.walkers, below);
  const usedKeys = traversal.links.filter((link) => link.used).map((link) => link.key);
  const notices = [
    ...counts.flatMap((count) => moreRowsNotice(count, usedKeys) ?? []),
    ...noticesOf(starts, brokenKeys, traversal.unfollowed, parts),
    ...undeclaredKeysNotice(archive, counts, keys),
  ];
  const oids = options.largeObjects ? await oidsOf(archive, parts, job) : undefined;
  return { archive, counts, parts, whole, oids, usedKeys, brokenKeys, notices };
}

/** The large objects that the rows name, whether the dump has them or not. */
async function oidsOf(archive: Archive, parts: readonly TakenRows[], job: Job): Promise<Set<number>> {
  const oids = new Set<number>();
  for (const part of parts) {
    const positions = oidColumns(archive, part);
    for await (const bytes of positions.length > 0 ? part.read(job) : []) addOids(oids, bytes, positions);
  }
  return oids;
}

/** Whether its rows may name large objects that it leaves out. */
export function lacksLargeObjects({ archive, parts, oids }: Subset): boolean {
  const mayName = !oids && parts.some((part) => oidColumns(archive, part).length > 0);
  return mayName && archive.entries.some(({ type }) => type === 'BLOBS');
}

function hasRows(table: Table): boolean {
  return withPartitions(table).some(({ data }) => data.length > 0);
}

/** Foreign keys come last in a dump, so one that has lost entries would give too few rows. */
export async function loadWhole(archive: Archive, job: Job): Promise<void> {
  await archive.load(job);

  if (archive.problems[0]) throw archive.problems[0];
}

export class KeyTraversal {
  readonly links: Link[];
  readonly unfollowed: BrokenKey[];
  readonly walkers = new Map<Entry, Walker>();
  /** Those of one cycle together, and what is referred to first. */
  private readonly groups: Walker[][];

  constructor(
    private readonly archive: Archive,
    reachable: readonly Component<Table>[],
    graph: KeyGraph,
    rules: LinkRules,
    limits: Limits,
    private readonly job: Job,
  ) {
    const keys = reachable.flatMap(({ members }) => members.flatMap((root) => graph.keysFrom(root)));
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
            rules,
            cyclic ? windowMemory : undefined,
          );
        }),
      ),
    );
    for (const walker of this.groups.flat()) this.walkers.set(walker.taken.entry, walker);
  }

  /** Takes the rows that the choosers pick, and all that they lead to. */
  async spread(direction: Direction, choosers: readonly Chooser[]): Promise<void> {
    const byEntry = new Map<Entry, Chooser[]>();
    for (const chooser of choosers) for (const entry of chooser.entries) append(byEntry, entry, chooser);
    for (const entry of this.archive.entries.filter((one) => byEntry.has(one)))
      await this.walkers.get(entry)!.pass(direction, this.job, byEntry.get(entry));
    // In this order a table outside a cycle has all its values before it is read, and so is read once.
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

function undeclaredKeysNotice(
  archive: Archive,
  counts: readonly TableCount[],
  added: readonly SubsetKey[],
): Notice[] {
  const filled = new Set<Table | undefined>(counts.map(({ table }) => table));
  const names = likelyKeys(archive, added)
    .filter(
      ({ table, target }) => filled.size > 0 && (!target || filled.has(table) || filled.has(target.table)),
    )
    .map((key) => columnName(archive, key) + (key.target ? ` (to ${columnName(archive, key.target)})` : ''));
  const more = names.length > MAX_NAMED ? `, and ${formatCount(names.length - MAX_NAMED)} more` : '';
  const message = `These look like keys, but none is declared, so they were not followed: ${names.slice(0, MAX_NAMED).join(', ')}${more}.`;
  return names.length > 0 ? [{ code: 'undeclared-keys', message }] : [];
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
      const message = `No rows were chosen from the ${plural(table.children.length, 'child table')} of ${table.qualifiedName}. To choose from them too, add --with-children.`;
      notices.push({ code: 'children', message });
    }
  }
  return notices;
}
