import type { Entry } from '../../archive/entry.ts';
import type { Key, Table } from '../../catalog/model.ts';
import { append } from '../../catalog/relations.ts';
import { rootOf, withPartitionParents, withPartitions } from '../../script/family.ts';
import { components, type Component } from './components.ts';
import type { Subset } from './subset.ts';
import type { TakenRows } from './taken-rows.ts';

/** A table of a live database, and the rows that are inserted through it. */
export interface Destination {
  table: Table;
  parts: TakenRows[];
  /** Its primary and unique keys whose values the dump holds. */
  keys: Key[];
  /** The one of them that tells any row from every other. */
  identity: Key | undefined;
  /** The triggers and rules that an INSERT sets off. */
  reactions: Entry[];
  /** Whether `ON CONFLICT` is allowed, and passes over a row without any trigger having seen it. */
  skipsOnConflict: boolean;
}

function keysOf(table: Table): Key[] {
  const generated = table.columns.filter((column) => column.generated !== undefined);
  return table.keys.filter(({ columns }) => !generated.some(({ name }) => columns.includes(name)));
}

/** Rights are given on a partitioned table, so rows go through it, unless only their partition has a key. */
function entranceOf(table: Table): Table {
  return withPartitionParents(table).findLast((above) => keysOf(above).length > 0) ?? rootOf(table);
}

/** An entry's SQL without the names and strings in it, which could hold any word. */
function wordsOf(entry: Entry): string {
  return (entry.raw('sql') ?? '').replace(/"[^"]*"|'[^']*'/g, '_');
}

function reactsToInsert(entry: Entry): boolean {
  const words = wordsOf(entry);
  if (/\bDISABLE (TRIGGER|RULE)\b|\bENABLE REPLICA\b/.test(words)) return false;
  if (entry.type === 'RULE') return /\bON INSERT\b/i.test(words);
  return entry.type === 'TRIGGER' && /\b(BEFORE|AFTER|OR) INSERT\b/i.test(words);
}

function destinationOf(table: Table, parts: TakenRows[]): Destination {
  const keys = keysOf(table);
  const required = new Set(table.columns.filter((column) => column.notNull).map(({ name }) => name));
  const identity = keys.find(({ columns }) => columns.every((name) => required.has(name)));
  const tables = new Set(parts.flatMap((part) => withPartitionParents(part.table)));
  const attachments = [...tables].flatMap((member) => member.attachments);
  const reactions = attachments.filter(reactsToInsert);
  const skipsOnConflict =
    identity !== undefined &&
    !/\b(DEFERRABLE|WITHOUT OVERLAPS)\b/i.test(wordsOf(identity.entry)) &&
    // A check that is not valid would refuse a row before it was found to exist.
    !attachments.some(({ type }) => type === 'RULE' || type === 'CHECK CONSTRAINT') &&
    !reactions.some((entry) => /\bBEFORE\b/i.test(wordsOf(entry)));
  return { table, parts, keys, identity, reactions, skipsOnConflict };
}

/** In an order that satisfies every key. The members of a cycle have no such order among themselves. */
export function destinationsOf({ parts, usedKeys }: Subset): Component<Destination>[] {
  const entering = new Map<Table, TakenRows[]>();
  for (const part of parts) append(entering, entranceOf(part.table), part);
  const destinations = [...entering].map(([table, own]) => destinationOf(table, own));

  const byHolder = new Map(destinations.flatMap((to) => to.parts.map(({ table }) => [table, to] as const)));
  const within = (table: Table): Set<Destination> =>
    new Set(withPartitions(table).flatMap((member) => byHolder.get(member) ?? []));
  const needs = new Map<Destination, Destination[]>();
  for (const { table, target } of usedKeys) {
    const targets = within(target!);
    for (const from of within(table)) for (const to of targets) append(needs, from, to);
  }
  return components(destinations, (from) => needs.get(from) ?? []);
}
