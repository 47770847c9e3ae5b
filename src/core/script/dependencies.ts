import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import type { Notice } from '../base/errors.ts';
import { catalogOf, type Catalog } from '../catalog/catalog.ts';
import type { ForeignKey, Table } from '../catalog/model.ts';
import { isAnnotation, isDatabase, isRelation, isRoutine, loadsViaRoot } from './entry-types.ts';
import {
  companionsOf,
  statisticsOf,
  tableDefinedBy,
  withPartitionParents,
  withPartitions,
} from './family.ts';
import { Mentions } from './mentions.ts';
import type { Filters } from './options.ts';

/** Entries that load into an empty database, and what had to give way for that. */
export interface Closure {
  /** In TOC order, which is an order that loads. */
  entries: Entry[];
  /** The tables that come with their rows. */
  tables: Table[];
  /** Tables that are there only because something needs their definition. */
  emptyTables: Table[];
  /** Keys whose target is not among `tables`. */
  omittedKeys: ForeignKey[];
}

/** The entries of a loaded archive with all that they need. `withReferenced` follows foreign keys, too. */
export function closureOf(archive: Archive, entries: readonly Entry[], withReferenced = false): Closure {
  const gatherer = new Gatherer(archive, withReferenced);
  for (const entry of entries) gatherer.choose(entry);
  return gatherer.finish();
}

export function describeKey({ name, table }: ForeignKey): string {
  return `${name ?? 'without a name'} of ${table.qualifiedName}`;
}

export function closureNotices(
  { tables, emptyTables, omittedKeys }: Closure,
  { noSchema, noData }: Filters,
): Notice[] {
  if (noSchema) return [];
  const names = (list: Table[]): string => list.map((table) => table.qualifiedName).join(', ');
  const notices = omittedKeys.map((key) => ({
    code: 'foreign-key-left-out',
    message: `Left out foreign key ${describeKey(key)}, which refers to ${key.targetName}.`,
  }));
  if (emptyTables.length > 0 && !noData) {
    notices.push({
      code: 'without-rows',
      message: `Needed, and created without rows: ${names(emptyTables)}.`,
    });
  }
  const undefinedTables = tables.filter((table) => !table.definition);
  if (undefinedTables.length > 0) {
    notices.push({
      code: 'no-definition',
      message: `The dump has no definition of ${names(undefinedTables)}.`,
    });
  }
  return notices;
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
  private readonly schemas = new Map<string, Entry>();
  private mentions: Mentions | undefined;

  constructor(
    private readonly archive: Archive,
    private readonly withReferenced: boolean,
  ) {
    this.catalog = catalogOf(archive);
    for (const entry of archive.entries) {
      if (entry.type === 'SCHEMA') this.schemas.set(`${entry.database}\0${entry.name}`, entry);
    }
  }

  choose(entry: Entry): void {
    const table = this.catalog.tableOf(entry);
    if (table && (entry.hasData || entry === table.definition)) this.fill(table);
    // These follow their subject, and must not bring in a foreign key that cannot hold.
    else if (!table || !this.isOptional(entry)) this.needed.add(entry);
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
    const entries = this.archive.entries.filter((entry) => this.needed.has(entry));
    return {
      entries,
      tables: [...this.filled],
      emptyTables: entries
        .flatMap((entry) => tableDefinedBy(this.archive, entry) ?? [])
        .filter((table) => table.data.length > 0 && !this.filled.has(table)),
      omittedKeys: keys.filter((key) => !this.needed.has(key.entry)),
    };
  }

  private isOptional({ type }: Entry): boolean {
    return type === 'FK CONSTRAINT' || type === 'STATISTICS DATA' || isAnnotation(type);
  }

  private fill(table: Table): void {
    for (const member of withPartitions(table)) this.filled.add(member);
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
    for (const entry of [table.definition ?? [], table.attachments].flat()) {
      for (const statistics of statisticsOf(this.archive, entry)) this.needed.add(statistics);
      if (isView(table)) this.fillSources(entry);
    }
  }

  /** A view is of no use without the rows that it reads. */
  private fillSources(entry: Entry): void {
    for (const source of this.dependenciesOf(entry)) {
      const table = tableDefinedBy(this.archive, source);
      if (table) this.fill(table);
    }
  }

  private furnish(table: Table): void {
    if (this.furnished.has(table)) return;
    this.furnished.add(table);
    if (table.definition) this.needed.add(table.definition);
    for (const entry of table.attachments) if (!this.isOptional(entry)) this.needed.add(entry);
  }

  private considerKey({ entry, target }: ForeignKey): void {
    if (!target) return;
    // A key that is part of a table's definition cannot be left out.
    if (this.withReferenced || this.needed.has(entry)) this.fill(target);
    if (withPartitions(target).every((member) => this.filled.has(member))) this.needed.add(entry);
  }

  /** An expression depends on the function behind a cast, yet is written as the cast. */
  private addCasts(): void {
    for (const entry of this.archive.entries) {
      if (entry.type !== 'CAST') continue;
      const parts = this.dependenciesOf(entry);
      if (parts.length > 0 && parts.every((part) => this.needed.has(part))) this.needed.add(entry);
    }
  }

  private visit(entry: Entry): void {
    const schema = this.schemas.get(`${entry.database}\0${entry.schema}`);
    const others = [
      schema ?? [],
      this.dependenciesOf(entry),
      this.mentionedBy(entry),
      this.completing(entry),
    ];
    for (const other of [...others, companionsOf(this.archive, entry)].flat()) {
      if (!existsAlready(other)) this.needed.add(other);
    }
  }

  private dependenciesOf(entry: Entry): Entry[] {
    const entries = entry.dependencies.flatMap((id) => this.archive.entry(id) ?? []);
    // A sequence lists the table that owns it, but needs it only when it is an identity column's.
    const standsAlone = entry.type === 'SEQUENCE' && entry.raw('sql')?.startsWith('CREATE');
    return standsAlone ? entries.filter((other) => !isRelation(other.type)) : entries;
  }

  private mentionedBy(entry: Entry): Entry[] {
    if (entry.hasData || this.isOptional(entry)) return [];
    const incomplete = entry.dependencies.some((id) => !this.archive.entry(id));
    const namesLate = isRoutine(entry.type) || /nextval\(\('/.test(entry.raw('sql') ?? '');
    if (!incomplete && !namesLate) return [];
    return (this.mentions ??= new Mentions(this.archive.entries)).of(entry);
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
