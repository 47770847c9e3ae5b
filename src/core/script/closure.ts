import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { mentionsOf } from '../archive/mentions.ts';
import type { Notice } from '../base/errors.ts';
import { catalogOf, type Catalog } from '../catalog/catalog.ts';
import type { ForeignKey, Table } from '../catalog/model.ts';
import { isKnownExtension } from '../sql/extensions.ts';
import { wordsIn } from '../sql/names.ts';
import { listed } from './edits.ts';
import {
  isAnnotation,
  isDatabase,
  isRelation,
  isRoutine,
  isStatistics,
  loadsViaRoot,
} from './entry-types.ts';
import {
  companionsOf,
  statisticsOf,
  tableDefinedBy,
  withPartitionParents,
  withPartitions,
} from './family.ts';
import { runAtLoad } from './load-time.ts';
import type { Filters, Reach } from './settings.ts';

/** Entries that load into an empty database, and what had to give way for that. */
export interface Closure {
  /** In an order that loads: that of the TOC, but that rows which a constraint reads come first. */
  entries: Entry[];
  /** The tables that come with their rows. */
  tables: Table[];
  /** Tables that are there only because something needs their definition. */
  emptyTables: Table[];
  /** Keys whose target is not among `tables`. */
  omittedKeys: ForeignKey[];
  /** Tables with rows that inherit from one of `tables`, and are not among them. */
  omittedChildren: Table[];
  /** The functions that run while the rows load, and the tables that are filled only because these read them. */
  runAtLoad: Entry[];
  readAtLoad: Table[];
  /** Functions that may need more than their text shows. */
  unsure: Entry[];
}

/** The entries of a loaded archive with all that they need. */
export function closureOf(archive: Archive, entries: readonly Entry[], reach: Reach = {}): Closure {
  const gatherer = new Gatherer(archive, reach);
  for (const entry of entries) gatherer.choose(entry);
  return gatherer.finish();
}

export function describeKey({ name, table }: ForeignKey): string {
  return `${name ?? 'without a name'} of ${table.qualifiedName}`;
}

export function closureNotices(
  { tables, emptyTables, omittedKeys, omittedChildren, readAtLoad, unsure }: Closure,
  { noSchema, noData }: Filters,
): Notice[] {
  const about = (code: string, start: string, objects: readonly (Table | Entry)[]): Notice[] =>
    objects.length > 0
      ? [{ code, message: `${start} ${listed(objects.map(({ qualifiedName }) => qualifiedName))}.` }]
      : [];
  const children = noData
    ? []
    : about('rows-in-children', 'Rows are in child tables, which are left out:', omittedChildren);
  if (noSchema) return children;
  return [
    ...omittedKeys.map((key) => ({
      code: 'foreign-key-left-out',
      message: `Left out foreign key ${describeKey(key)}, which refers to ${key.targetName}.`,
    })),
    ...children,
    ...about('without-rows', 'Needed, and created without rows:', noData ? [] : emptyTables),
    ...about(
      'rows-read',
      'Brought with their rows, which a constraint or an index reads:',
      noData ? [] : readAtLoad,
    ),
    ...about(
      'no-definition',
      'The dump has no definition of',
      tables.filter((table) => !table.definition && !isOfPostgis(table)),
    ),
    ...about(
      'needs-unknown',
      'These functions may need more when they run, through SQL that they build or an extension:',
      unsure,
    ),
  ];
}

/** What an entry needs directly: by the dump's own account, and by the names in its SQL where that has gaps. */
export function needsOf(archive: Archive, entry: Entry): Entry[] {
  const { type, dependencies } = entry;
  const known = dependencies.flatMap((id) => archive.entry(id) ?? []);
  // A sequence lists the table that owns it, but needs it only when it is an identity column's.
  const standsAlone = type === 'SEQUENCE' && entry.raw('sql')?.startsWith('CREATE');
  const needs = standsAlone ? known.filter((other) => !isRelation(other.type)) : known;
  if (!entry.hasData && !isOptional(entry)) {
    // What the index of a constraint needs is not listed.
    const isComplete = known.length === dependencies.length && type !== 'CONSTRAINT';
    for (const { entry: other, use } of mentionsOf(archive).of(entry, isRoutine(type) || type === 'TRIGGER'))
      if (use.late || other.type === 'EXTENSION' || (!isComplete && !standsAlone)) needs.push(other);
  }
  return needs.filter((other) => !existsAlready(other));
}

function isOptional({ type }: Entry): boolean {
  return type === 'FK CONSTRAINT' || isStatistics(type) || isAnnotation(type);
}

/** It holds the coordinate systems that the user has added, which the types of columns refer to. */
function isOfPostgis({ name, definition }: Table): boolean {
  return name === 'spatial_ref_sys' && !definition;
}

function isView(table: Table | undefined): boolean {
  return table?.kind === 'view' || table?.kind === 'materialized view';
}

/** Each set is also a queue: what is added while `finish` walks it is visited in turn. */
class Gatherer {
  private readonly catalog: Catalog;
  private readonly needed = new Set<Entry>();
  /** Tables that get their indexes, triggers and so on. */
  private readonly furnished = new Set<Table>();
  /** Those of them that get their rows too. */
  private readonly filled = new Set<Table>();
  private readonly chosen = new Set<Table>();
  private readonly schemas = new Map<string, Entry>();
  private readonly runAtLoad = new Set<Entry>();
  private readonly readAtLoad = new Set<Table>();

  constructor(
    private readonly archive: Archive,
    private readonly reach: Reach,
  ) {
    this.catalog = catalogOf(archive);
    for (const entry of archive.entries) {
      if (entry.type === 'SCHEMA') this.schemas.set(`${entry.database}\0${entry.name}`, entry);
    }
  }

  choose(entry: Entry): void {
    const table = this.catalog.tableOf(entry);
    if (table && (entry.hasData || entry === table.definition)) this.chosen.add(this.fill(table));
    // These follow their subject, and must not bring in a foreign key that cannot hold.
    else if (!table || !isOptional(entry)) this.needed.add(entry);
    else if (entry.type === 'FK CONSTRAINT') this.fill(table);
  }

  finish(): Closure {
    const visited = new Set<Entry>();
    let keys: ForeignKey[] = [];
    for (let known = -1; known < this.needed.size + this.filled.size;) {
      known = this.needed.size + this.filled.size;
      for (const table of this.filled) this.addRows(table);
      for (const entry of this.needed) if (!visited.has(entry)) this.visit(entry);
      for (const entry of this.needed) visited.add(entry);
      keys = [...this.furnished].flatMap((table) => table.foreignKeys.filter((key) => !key.inherited));
      for (const key of keys) this.considerKey(key);
      this.addCasts();
    }
    const entries = this.inLoadOrder();
    const tables = [...this.filled];
    const isOmitted = (child: Table): boolean => child.data.length > 0 && !this.filled.has(child);
    return {
      entries,
      tables,
      omittedChildren: [...new Set(tables.flatMap(({ descendants }) => descendants))].filter(isOmitted),
      runAtLoad: [...this.runAtLoad],
      readAtLoad: [...this.readAtLoad].filter((table) => !this.chosen.has(table)),
      unsure: this.unsure(entries),
      emptyTables: entries
        .flatMap((entry) => tableDefinedBy(this.archive, entry) ?? [])
        .filter((table) => table.data.length > 0 && !this.filled.has(table)),
      omittedKeys: keys.filter((key) => !this.needed.has(key.entry)),
    };
  }

  private inLoadOrder(): Entry[] {
    const first = new Set([...this.readAtLoad].reverse().flatMap(({ data }) => data));
    const others = this.archive.entries.filter((entry) => this.needed.has(entry) && !first.has(entry));
    const start = others.findIndex(({ type }) => type === 'TABLE DATA');
    // A script that people wrote loads in its own order.
    if (start < 0 || others.some(({ byPgDump, hasData }) => hasData && !byPgDump))
      return this.archive.entries.filter((entry) => this.needed.has(entry));
    return others.toSpliced(start, 0, ...first);
  }

  private unsure(entries: readonly Entry[]): Entry[] {
    const lacksExtension = this.archive.entries.some(
      (entry) => entry.type === 'EXTENSION' && !isKnownExtension(entry.name) && !this.needed.has(entry),
    );
    const buildsSql = (entry: Entry): boolean =>
      wordsIn(entry.text('sql'), entry.standardStrings, 1).has('execute');
    return entries.filter((entry) => isRoutine(entry.type) && (lacksExtension || buildsSql(entry)));
  }

  private fill(table: Table): Table {
    for (const member of this.reach.withChildren ? [table, ...table.descendants] : withPartitions(table))
      this.filled.add(member);
    return table;
  }

  private addReadAtLoad(table: Table): void {
    for (const entry of runAtLoad(table, (entry) => needsOf(this.archive, entry))) {
      const read = tableDefinedBy(this.archive, entry);
      if (isRoutine(entry.type)) this.runAtLoad.add(entry);
      if (!read || read === table || isView(read)) continue;
      for (const member of [read, ...read.descendants]) {
        // The last to be found loads first.
        this.readAtLoad.delete(member);
        this.readAtLoad.add(this.fill(member));
      }
    }
  }

  private addRows(table: Table): void {
    if (table.data[0] ? this.needed.has(table.data[0]) : this.furnished.has(table) && !isView(table)) return;
    // A partition gets triggers and keys from the tables above it.
    const line = withPartitionParents(table);
    for (const member of line) this.furnish(member);
    // Rows that go through the root may land in any partition: the hash of an enum differs between databases.
    if (table.data.some(loadsViaRoot))
      for (const member of withPartitions(line.at(-1)!)) this.furnish(member);
    for (const entry of table.data) this.needed.add(entry);
    this.addReadAtLoad(table);
    for (const entry of [table.definition ?? [], table.attachments].flat()) {
      for (const statistics of statisticsOf(this.archive, entry)) this.needed.add(statistics);
      if (isView(table)) this.fillSources(entry);
    }
  }

  /** A view is of no use without the rows that it reads. */
  private fillSources(entry: Entry): void {
    for (const source of needsOf(this.archive, entry)) {
      const table = tableDefinedBy(this.archive, source);
      if (table) this.fill(table);
      else if (source.type === 'PROPERTY GRAPH') this.fillSources(source);
    }
  }

  private furnish(table: Table): void {
    if (this.furnished.has(table)) return;
    this.furnished.add(table);
    if (table.definition) this.needed.add(table.definition);
    for (const entry of table.attachments) if (!isOptional(entry)) this.needed.add(entry);
  }

  private considerKey({ entry, target }: ForeignKey): void {
    if (!target) return;
    // A key that is part of a table's definition cannot be left out.
    if (this.reach.withReferenced || this.needed.has(entry)) this.fill(target);
    if (withPartitions(target).every((member) => this.filled.has(member))) this.needed.add(entry);
  }

  /** An expression depends on the function behind a cast, yet is written as the cast. */
  private addCasts(): void {
    for (const entry of this.archive.entries) {
      if (entry.type !== 'CAST') continue;
      const parts = entry.dependencies.flatMap((id) => this.archive.entry(id) ?? []);
      if (parts.length > 0 && parts.every((part) => this.needed.has(part))) this.needed.add(entry);
    }
  }

  private visit(entry: Entry): void {
    const schema = this.schemas.get(`${entry.database}\0${entry.schema}`);
    const others = [schema ?? [], needsOf(this.archive, entry), this.completing(entry)];
    if (entry.type === 'EXTENSION' && entry.name === 'postgis')
      for (const table of this.catalog.tables)
        if (isOfPostgis(table) && table.database === entry.database) this.readAtLoad.add(this.fill(table));
    if (entry.type === 'STATISTICS')
      others.push(
        statisticsOf(this.archive, entry).filter(() => this.filled.has(this.catalog.tableOf(entry)!)),
      );
    for (const other of [...others, companionsOf(this.archive, entry)].flat()) {
      if (!existsAlready(other)) this.needed.add(other);
    }
  }

  /** A view in a cycle starts as a stub, and a rule gives it its query. */
  private completing(entry: Entry): Entry[] {
    const attachments = tableDefinedBy(this.archive, entry)?.attachments ?? [];
    return attachments.filter((other) => other.type === 'RULE' && other.name.endsWith('_RETURN'));
  }
}

/** Old dumps create the public schema, which an empty database has. */
function existsAlready(entry: Entry): boolean {
  if (isDatabase(entry.type)) return true;
  return entry.type === 'SCHEMA' && entry.name === 'public' && !entry.raw('sql')?.startsWith('--');
}
