import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import { plural } from '../../base/format.ts';
import { throwIfCancelled, type Job } from '../../base/job.ts';
import { append } from '../../base/lists.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { ForeignKey, Table } from '../../catalog/model.ts';
import { losslessEncoding } from '../../rows/lossless.ts';
import { rootOf, withPartitionParents, withPartitions } from '../../script/family.ts';
import type { SubsetKey } from './added-keys.ts';
import { components } from './components.ts';
import { Budget, LIMITS, linksOf, obstacleTo, type Limits, type Link } from './links.ts';
import type { Chooser } from './start.ts';
import { TakenRows, type RowNumbers } from './taken-rows.ts';
import { Walker, type Direction, type KeyRules } from './walker.ts';

/** A key that some of the rows would not satisfy. */
export interface BrokenKey {
  key: ForeignKey;
  reason: string;
}

export interface TraversalOptions extends KeyRules, Partial<Limits> {
  /** Keys that the dump does not declare. */
  keys?: readonly SubsetKey[];
  /** Leaves out the keys that do not lead down, so that nothing is found going up. */
  onlyDown?: boolean;
}

/** Follows foreign keys from some rows to all that they lead to. A partitioned table counts as one, its root. */
export class KeyTraversal {
  readonly links: Link[];
  readonly unfollowed: BrokenKey[];
  private readonly walkers = new Map<Entry, Walker>();
  /** Those of one cycle together, and what is referred to first. */
  private readonly groups: Walker[][];

  /** `starts` has the choosers that will be spread in each direction. */
  constructor(
    private readonly archive: Archive,
    starts: Record<Direction, readonly Chooser[]>,
    private readonly options: TraversalOptions,
    private readonly job: Job,
  ) {
    const reachable = components(this.rootsFor(starts), (root) =>
      this.keysFrom(root).flatMap(({ target }) => (target ? rootOf(target) : [])),
    );
    const keys = reachable.flatMap(({ members }) => members.flatMap((root) => this.keysFrom(root)));
    this.unfollowed = keys.flatMap((key) => {
      const reason = obstacleTo(key);
      return reason ? { key, reason } : [];
    });
    const limits = { ...LIMITS, ...options };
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
          const links = touching.get(rootOf(table)) ?? [];
          return new Walker(taken, links, options, cyclic ? windowMemory : undefined);
        }),
      ),
    );
    for (const walker of this.groups.flat()) this.walkers.set(walker.taken.entry, walker);
  }

  /** The entries that have rows taken so far, in file order. */
  get parts(): TakenRows[] {
    const reached = this.archive.entries.flatMap((entry) => this.walkers.get(entry)?.taken ?? []);
    return reached.filter(({ count }) => count > 0);
  }

  /** Takes the rows that the choosers pick, and all that they lead to. Gives the former. */
  async spread(direction: Direction, choosers: readonly Chooser[]): Promise<Map<Entry, RowNumbers>> {
    const byEntry = new Map<Entry, Chooser[]>();
    for (const chooser of choosers) for (const entry of chooser.entries) append(byEntry, entry, chooser);
    const picked = new Map<Entry, RowNumbers>();
    for (const entry of this.archive.entries.filter((one) => byEntry.has(one)))
      picked.set(entry, await this.walkers.get(entry)!.pass(direction, this.job, byEntry.get(entry)));
    // In this order a table outside a cycle has all its values before it is read, and so is read once.
    for (const group of direction === 'down' ? this.groups : this.groups.toReversed()) {
      for (let moving = true; moving;) {
        throwIfCancelled(this.job);
        moving = false;
        for (const walker of group) if (await walker.catchUp(direction, this.job)) moving = true;
      }
    }
    return picked;
  }

  brokenKeys(): BrokenKey[] {
    const filled = new Set(this.parts.flatMap(({ table }) => withPartitionParents(table)));
    const dangling = this.links.flatMap(({ key, dangling: count }) =>
      count > 0
        ? { key, reason: `the dump has no row of ${key.targetName} for ${plural(count, 'value')}` }
        : [],
    );
    return [...this.unfollowed.filter(({ key }) => filled.has(key.table)), ...dangling];
  }

  /** The tables of the starts, and all that keys lead down to. */
  private rootsFor({ down, up }: Record<Direction, readonly Chooser[]>): Set<Table> {
    const { keys = [], leadsDown } = this.options;
    const rootsOf = ({ entries }: Chooser): Table[] =>
      entries.map((entry) => rootOf(catalogOf(this.archive).tableOf(entry)!));
    const below = new Set(down.flatMap(rootsOf));
    for (const root of below) {
      const declared = withPartitions(root).flatMap((table) => table.referencedBy);
      const added = keys.filter((key) => rootOf(key.target!) === root);
      for (const key of [...declared, ...added].filter(leadsDown)) below.add(rootOf(key.table));
    }
    return new Set([...below, ...up.flatMap(rootsOf)]);
  }

  private keysFrom(root: Table): SubsetKey[] {
    const { keys = [], onlyDown, leadsDown } = this.options;
    const declared = withPartitions(root).flatMap((table) =>
      table.foreignKeys.filter((key) => !key.inherited),
    );
    const all = [...declared, ...keys.filter((key) => rootOf(key.table) === root)];
    return onlyDown ? all.filter(leadsDown) : all;
  }
}
