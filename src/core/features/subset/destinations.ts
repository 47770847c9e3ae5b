import type { Entry } from '../../archive/entry.ts';
import { append, groupBy } from '../../base/lists.ts';
import { quoteName, quoteQualified } from '../../base/quoting.ts';
import type { Key, Table } from '../../catalog/model.ts';
import type { FormatColumn } from '../../rows/formats.ts';
import { sqlValue } from '../../rows/spellings.ts';
import { rootOf, withPartitionParents, withPartitions } from '../../script/family.ts';
import { firesOn, keywordsOf, relationOf } from '../../script/live-script.ts';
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
  triggers: Entry[];
  /** Whether `ON CONFLICT` is allowed, and passes over a row without any trigger having seen it. */
  skipsOnConflict: boolean;
}

function keysOf(table: Table): Key[] {
  const generated = table.columns.filter((column) => column.generated !== undefined);
  return table.keys.filter(({ columns }) => !generated.some(({ name }) => columns.includes(name)));
}

/** Rights are given on a partitioned table, so rows go through it, unless only their partition has a key. */
function insertTargetOf(table: Table): Table {
  return withPartitionParents(table).findLast((above) => keysOf(above).length > 0) ?? rootOf(table);
}

function destinationOf(table: Table, parts: TakenRows[]): Destination {
  const keys = keysOf(table);
  const required = new Set(table.columns.filter((column) => column.notNull).map(({ name }) => name));
  const identity = keys.find(({ columns }) => columns.every((name) => required.has(name)));
  const tables = new Set(parts.flatMap((part) => withPartitionParents(part.table)));
  const attachments = [...tables].flatMap((member) => member.attachments);
  const triggers = attachments.filter((entry) => firesOn(entry, 'INSERT'));
  const skipsOnConflict =
    identity !== undefined &&
    !/\b(DEFERRABLE|WITHOUT OVERLAPS)\b/i.test(keywordsOf(identity.entry)) &&
    // A check that is not valid would refuse a row before it was found to exist.
    !attachments.some(({ type }) => type === 'RULE' || type === 'CHECK CONSTRAINT') &&
    !triggers.some((entry) => /\bBEFORE\b/i.test(keywordsOf(entry)));
  return { table, parts, keys, identity, triggers, skipsOnConflict };
}

/** In an order that satisfies every key. The members of a cycle have no such order among themselves. */
export function destinationsOf({ parts, usedKeys }: Subset): Component<Destination>[] {
  const byTarget = groupBy(parts, ({ table }) => insertTargetOf(table));
  const destinations = [...byTarget].map(([table, own]) => destinationOf(table, own));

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

/** An INSERT that passes over rows that exist: `head`, the rows with commas between them, then `tail`. */
export interface InsertForm {
  head: string;
  row(fields: readonly string[], first: boolean): string;
  tail: string;
}

export function insertForm(destination: Destination, columns: readonly FormatColumn[]): InsertForm {
  const { table, identity, keys } = destination;
  const name = quoteQualified(table.schema, table.name);
  const names = columns.map((column) => quoteName(column.name));
  const overrides = !table.definition || columns.some((column) => column.identity === 'always');
  const into = `INSERT INTO ${name} (${names.join(', ')})${overrides ? ' OVERRIDING SYSTEM VALUE' : ''}`;
  if (identity && destination.skipsOnConflict) {
    return {
      head: `${into} VALUES`,
      row: (fields) => `(${fields.map((field, at) => sqlValue(field, columns[at]!.category)).join(', ')})`,
      // Naming the key makes a clash with another row an error, where it would otherwise lose this one in silence.
      tail: `ON CONFLICT (${identity.columns.map(quoteName).join(', ')}) DO NOTHING`,
    };
  }

  const live = `${relationOf(table)} AS live`;
  const dumped = (column: string): string =>
    `dumped.column${columns.findIndex((other) => other.name === column) + 1}`;
  const lacks = (key: Key): string => {
    const equal = key.columns.map((column) => `live.${quoteName(column)} = ${dumped(column)}`);
    return `NOT EXISTS (SELECT FROM ${live} WHERE ${equal.join(' AND ')})`;
  };
  // The first row gives each column of VALUES its type, without a type's name that might not be found.
  const typed = (value: string, at: number): string => `coalesce(${value}, (NULL::${name}).${names[at]})`;
  const row: InsertForm['row'] = (fields, first) =>
    `(${fields.map((field, at) => (first ? typed(sqlValue(field), at) : sqlValue(field))).join(', ')})`;
  if (identity)
    return { head: `${into}\nSELECT * FROM (VALUES`, row, tail: `) AS dumped\nWHERE ${lacks(identity)}` };

  // Rows may repeat, so each is inserted as many times as the live table falls short. Not every type has =.
  const content = `ROW(${names.map((column) => `live.${column}`).join(', ')})::text`;
  const tail = [
    '), present AS (',
    `  SELECT ${content} AS content, count(*) AS copies FROM ${live}`,
    // A bare `given` would mean the live table's column of that name, if it has one.
    `  WHERE ${content} IN (SELECT ROW(given.*)::text FROM given) GROUP BY 1`,
    ')',
    `SELECT ${columns.map((column) => dumped(column.name)).join(', ')}`,
    'FROM (SELECT *, given::text AS content, row_number() OVER (PARTITION BY given::text) AS copy FROM given) AS dumped',
    `LEFT JOIN present USING (content) WHERE ${['copy > coalesce(copies, 0)', ...keys.map(lacks)].join('\n  AND ')}`,
    ...(table.definition ? [] : ['ON CONFLICT DO NOTHING']),
  ];
  return { head: `${into}\nWITH given AS (VALUES`, row, tail: tail.join('\n') };
}

/** Rows without a stored column differ only in number. */
export function insertEmptyRows({ table }: Destination, count: number): string {
  const name = quoteQualified(table.schema, table.name);
  return `INSERT INTO ${name} SELECT FROM generate_series((SELECT count(*) + 1 FROM ONLY ${name}), ${count})`;
}
