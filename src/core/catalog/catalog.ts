import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { DumpError } from '../base/errors.ts';
import { yieldToForeground, type Job } from '../base/job.ts';
import { Inheritance } from './inheritance.ts';
import type { BaseType, ForeignKey, Table, TableKind, TableName } from './model.ts';
import { Names, ownName, type Scope } from './names.ts';
import { append } from '../base/lists.ts';
import { Relations } from './relations.ts';
import { CatalogTable, type TableContext } from './table.ts';
import { Types } from './types.ts';

const KINDS = new Map<string, TableKind>([
  ['TABLE', 'table'],
  ['FOREIGN TABLE', 'foreign table'],
  ['VIEW', 'view'],
  ['MATERIALIZED VIEW', 'materialized view'],
]);

const ENTRIES_IN_A_STEP = 1000;

/**
 * The tables of a dump and how they hang together. Each kind of knowledge is gathered when it is first
 * asked for, and extended as a plain dump gains entries.
 */
export class Catalog {
  private readonly all: Table[] = [];
  private readonly byName = new Names<CatalogTable>();
  private readonly byEntry = new Map<number, CatalogTable>();
  private readonly types = new Types();
  private readonly relations = new Relations(this.byName, this.byEntry);
  private readonly inheritance = new Inheritance(this.byName);
  /** Tables that may have foreign keys. */
  private readonly referring = new Set<Table>();
  private readonly needing = new Map<number, Entry[]>();
  /** How many entries each kind of knowledge has seen. */
  private readonly seen = { names: 0, relations: 0, inheritance: 0, references: 0, dependants: 0 };
  private incoming: { version: number; keys: Map<Table | undefined, ForeignKey[]> } | undefined;

  private readonly context: TableContext = {
    version: () => this.archive.entries.length,
    relations: () => this.related(),
    inheritance: () => this.inherited(),
    table: (name, scope) => this.named().byName.resolve(scope, name),
    fields: (name, scope) => this.named().types.fields(name, scope),
    keysTo: (table) => this.incomingKeys().get(table) ?? [],
  };

  constructor(private readonly archive: Pick<Archive, 'entries'>) {}

  /** Tables and views, in TOC order. */
  get tables(): readonly Table[] {
    return this.named().all;
  }

  /** The table that an entry defines, holds the rows of, or lies beneath. */
  tableOf(entry: Entry): Table | undefined {
    return this.named().byEntry.get(entry.id) ?? this.related().owners.get(entry.id);
  }

  /** Every table that a name could mean. An exact name wins over `schema.name`, and the last definition over earlier ones. */
  matching({ table: name, schema, database }: TableName): Table[] {
    const within = this.tables.filter(
      (table) =>
        name.endsWith(table.name) &&
        this.byName.exact(table, ownName(table)) === table &&
        (schema === undefined || (table.schema || 'public') === schema) &&
        (database === undefined || (table.database ?? database) === database),
    );
    const exact = within.filter((table) => table.name === name);
    if (exact.length > 0 || schema !== undefined) return exact;
    return within.filter((table) => `${table.schema || 'public'}.${table.name}` === name);
  }

  find(wanted: TableName): Table {
    const found = this.matching(wanted);
    if (found.length === 1) return found[0]!;
    if (found.length === 0) throw this.notFound(wanted);
    const databases = new Set(found.map((table) => table.database)).size > 1;
    throw new DumpError('ambiguous', `"${wanted.table}" names ${found.length} tables.`, {
      candidates: found.map((table) => table.qualifiedName + (databases ? ` in ${table.database}` : '')),
      hint: databases ? 'Pick a database with --database.' : 'Give its schema with -n.',
    });
  }

  /** The entries that need this one directly. */
  dependants(entry: Entry): Entry[] {
    this.catchUp('dependants', (other) => {
      for (const id of new Set(other.dependencies)) append(this.needing, id, other);
    });
    const listed = this.needing.get(entry.id) ?? [];
    const table = this.named().byEntry.get(entry.id);
    if (table?.definition !== entry) return listed;
    // A plain dump lists no dependencies, but the names in its SQL tell these.
    const implied = [
      ...table.data,
      ...table.attachments.filter((other) => other.type !== 'SEQUENCE'),
      ...table.children.flatMap((child) => (child.isPartition ? [] : (child.definition ?? []))),
      ...table.referencedBy.map((key) => key.entry),
    ];
    return [
      ...new Set([...listed, ...implied.filter((other) => other !== entry && !other.dependencies.length)]),
    ];
  }

  /** Looks through domains. An unknown type counts as text. `scope` is the table that uses the type. */
  baseType(type: string | undefined, scope: Scope): BaseType {
    return this.named().types.resolve(type ?? 'pg_catalog.text', scope);
  }

  /** Gathers in short steps what the first look at any table's columns and keys would have to wait for. */
  async gatherAhead(job: Job): Promise<void> {
    for (const gather of [(end: number) => this.related(end), (end: number) => this.findReferring(end)]) {
      for (let done = 0; done < this.archive.entries.length; done += ENTRIES_IN_A_STEP) {
        await yieldToForeground(job);
        gather(done + ENTRIES_IN_A_STEP);
      }
    }
  }

  private notFound({ table: name, schema }: TableName): DumpError {
    const wanted = name.toLowerCase();
    const near = this.tables.find(
      (table) => table.name.toLowerCase() === wanted || table.qualifiedName.toLowerCase() === wanted,
    );
    const place = schema === undefined ? '' : ` in schema "${schema}"`;
    return new DumpError('not-found', `The dump has no table "${name}"${place}.`, {
      hint: near && `Did you mean ${near.qualifiedName}?`,
    });
  }

  private catchUp(kind: keyof Catalog['seen'], add: (entry: Entry) => void, end = Infinity): void {
    const { entries } = this.archive;
    while (this.seen[kind] < Math.min(end, entries.length)) add(entries[this.seen[kind]++]!);
  }

  private named(): this {
    // Every look-up comes by here.
    if (this.seen.names < this.archive.entries.length) this.catchUp('names', (entry) => this.addName(entry));
    return this;
  }

  private related(end?: number): Relations {
    if (this.seen.relations < this.archive.entries.length)
      this.named().catchUp('relations', (entry) => this.relations.add(entry), end);
    return this.relations;
  }

  private inherited(): Inheritance {
    this.named().catchUp('inheritance', (entry) => this.inheritance.add(entry));
    return this.inheritance;
  }

  private addName(entry: Entry): void {
    const { type } = entry;
    const kind = KINDS.get(type);
    if (kind) this.addTable(entry, kind);
    else if (type === 'TYPE' || type === 'DOMAIN' || type === 'SEARCHPATH') this.types.add(entry);
    else if (type === 'TABLE DATA') {
      const table = this.byName.exact(entry, ownName(entry)) ?? this.addTable(entry, 'table');
      // An array that is pushed to reserves room for 16 more.
      if (table.data.length === 0) table.data = [entry];
      else table.data.push(entry);
      this.byEntry.set(entry.id, table);
    }
  }

  private addTable(entry: Entry, kind: TableKind): CatalogTable {
    const table = new CatalogTable(this.context, entry, kind);
    this.all.push(table);
    this.byName.set(table, ownName(table), table);
    this.byEntry.set(entry.id, table);
    return table;
  }

  private findReferring(end?: number): void {
    const add = (entry: Entry): void => {
      const table = /\breferences\b/i.test(entry.raw('sql') ?? '') && this.tableOf(entry);
      if (table) this.referring.add(table);
    };
    this.catchUp('references', add, end);
  }

  private incomingKeys(): Map<Table | undefined, ForeignKey[]> {
    const version = this.context.version();
    if (this.incoming?.version !== version) {
      this.findReferring();
      const keys = new Map<Table | undefined, ForeignKey[]>();
      for (const table of this.referring) {
        for (const key of table.foreignKeys) if (!key.inherited) append(keys, key.target, key);
      }
      this.incoming = { version, keys };
    }
    return this.incoming.keys;
  }
}

/** The one catalog of an archive. */
export function catalogOf(archive: Pick<Archive, 'entries' | 'memo'>): Catalog {
  return archive.memo.get(Catalog, () => new Catalog(archive));
}
