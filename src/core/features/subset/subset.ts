import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import type { Notice } from '../../base/errors.ts';
import { formatCount, plural } from '../../base/format.ts';
import type { Job } from '../../base/job.ts';
import type { ForeignKey, Table } from '../../catalog/model.ts';
import { columnName } from '../../rows/named-columns.ts';
import { describeKey } from '../../script/closure.ts';
import { rootOf, withPartitionParents, withPartitions } from '../../script/family.ts';
import { addOids, oidColumns } from '../../script/oid-columns.ts';
import type { FilterOptions } from '../filter/filter.ts';
import { likelyKeys, type SubsetKey } from './added-keys.ts';
import type { Limits } from './links.ts';
import { checkConditions, Chooser, type Start } from './start.ts';
import type { RowNumbers, TakenRows } from './taken-rows.ts';
import { KeyTraversal, type BrokenKey, type TraversalOptions } from './traversal.ts';
import type { KeyRules } from './walker.ts';

const MAX_NAMED = 12;

export interface TableCount {
  table: Table;
  rows: number;
  /** How many of them were chosen, how many refer to those at any remove, and how many are only needed. */
  chosen: number;
  referring: number;
  needed: number;
}

export interface SubsetOptions extends Pick<TraversalOptions, 'keys' | keyof Limits> {
  /** For all conditions: those of the starts, and of the keys. */
  filter?: Omit<FilterOptions, 'where'>;
  /** Tables to take with all their rows, and with what those need. Nothing is taken for referring to them. */
  whole?: readonly Table[];
  /** Keys through which a row is not taken for referring to another. */
  noFollow?: readonly SubsetKey[];
  /** Takes those that the rows name. */
  largeObjects?: boolean;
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
  const { whole = [], keys = [], noFollow = [], filter } = options;
  const withOptions = (start: Start): Start => ({ ...filter, ...start });
  const starts = [from].flat().map(withOptions);
  const guards = keys.flatMap((key) =>
    key.when?.length && hasRows(key.table)
      ? { key, start: withOptions({ table: key.table, where: key.when }) }
      : [],
  );
  const down = starts.map((start) => new Chooser(archive, start));
  const up = whole.filter(hasRows).map((table) => new Chooser(archive, { table }));
  for (const start of [...starts, ...guards.map(({ start }) => start)])
    await checkConditions(archive, start, job);

  const rules: KeyRules = {
    leadsDown: (key) => !noFollow.some((other) => isSameKey(key, other)),
    guards: new Map(guards.map(({ key, start }) => [key, new Chooser(archive, start)])),
  };
  const traversal = new KeyTraversal(archive, { down, up }, { ...options, ...rules }, job);
  const picked = await traversal.spread('down', down);
  const below = new Map(traversal.parts.map(({ entry, count }) => [entry, count]));
  await traversal.spread('up', up);

  const { parts } = traversal;
  const brokenKeys = traversal.brokenKeys();
  const counts = countsOf(parts, picked, below);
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

function isSameKey(a: SubsetKey, b: SubsetKey): boolean {
  return (
    a.table === b.table && a.targetName === b.targetName && a.columns.join('\0') === b.columns.join('\0')
  );
}

function hasRows(table: Table): boolean {
  return withPartitions(table).some(({ data }) => data.length > 0);
}

/** Foreign keys come last in a dump, so one that has lost entries would give too few rows. */
export async function loadWhole(archive: Archive, job: Job): Promise<void> {
  await archive.load(job);
  if (archive.problems[0]) throw archive.problems[0];
}

function countsOf(
  parts: readonly TakenRows[],
  picked: ReadonlyMap<Entry, RowNumbers>,
  belowOf: ReadonlyMap<Entry, number>,
): TableCount[] {
  const counts = new Map<Table, TableCount>();
  for (const taken of parts) {
    const table = rootOf(taken.table);
    const count = counts.get(table) ?? { table, rows: 0, chosen: 0, referring: 0, needed: 0 };
    const [chosen, below] = [picked.get(taken.entry)?.count ?? 0, belowOf.get(taken.entry) ?? 0];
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
