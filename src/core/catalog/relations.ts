import type { Entry } from '../archive/entry.ts';
import { PlainEntry } from '../archive/plain/plain-entry.ts';
import { declarationsOf } from './declarations.ts';
import type { Table } from './model.ts';
import { Names, ownName } from './names.ts';
import { subjectOf } from './subject.ts';

/** An index or a sequence, with the entries about it that wait for its table to be known. */
interface Member {
  table?: Table;
  waiting: Entry[];
}

const ON_ONE_TABLE = new Set(['CONSTRAINT', 'CHECK CONSTRAINT', 'DEFAULT', 'ROW SECURITY']);
const ABOUT_ANOTHER_ENTRY = new Set(['COMMENT', 'ACL', 'SECURITY LABEL', 'STATISTICS DATA']);
const NAMES_A_PARENT = /\binherits?\b|\bpartition\s+of\b|\battach\s+partition\b/i;

export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** Which entries lie beneath which table, and which tables inherit from which. It is fed entries in order. */
export class Relations {
  readonly owners = new Map<number, Table>();
  readonly attachments = new Map<Table, Entry[]>();
  readonly parents = new Map<Table, Table[]>();
  readonly children = new Map<Table, Table[]>();
  /** Tables that may have foreign keys. */
  readonly referring = new Set<Table>();
  private readonly members = new Names<Member>();

  constructor(
    private readonly tables: Names<Table>,
    private readonly tablesByEntry: ReadonlyMap<number, Table>,
  ) {}

  add(entry: Entry): void {
    if (entry.hasData) return;
    const defined = this.tablesByEntry.get(entry.id);
    const table = defined ?? this.attach(entry);
    if (!table || ABOUT_ANOTHER_ENTRY.has(entry.type)) return;
    // A key's index has the key's name, by which it is attached to that of a partitioned table.
    if (entry.type === 'CONSTRAINT') {
      const name = entry.name.replace(`${table.name} `, '');
      this.members.set(entry, ownName({ name }), { table, waiting: [] });
    }
    const sql = entry.raw('sql') ?? '';
    if (/\breferences\b/i.test(sql)) this.referring.add(table);
    if (NAMES_A_PARENT.test(sql)) this.linkParents(entry);
  }

  private attach(entry: Entry): Table | undefined {
    const known = this.ownerByDependency(entry);
    if (known) return this.own(known, entry);

    const subject = subjectOf(entry);
    const table = subject.table && this.tables.resolve(entry, subject.table);
    // Old dumps say ALTER TABLE of a sequence.
    const name = subject.member ?? (table ? undefined : subject.table);
    if (!name) return table && this.own(table, entry);

    const member = this.members.exact(entry, name) ?? { waiting: [] };
    if (subject.member) this.members.set(entry, name, member);
    member.table ??= table;
    member.waiting.push(entry);
    if (member.table) for (const waiting of member.waiting.splice(0)) this.own(member.table, waiting);
    return member.table;
  }

  /** Saves reading the SQL of most entries of an archive. */
  private ownerByDependency(entry: Entry): Table | undefined {
    // These would have to be worked out from all of its SQL.
    if (entry instanceof PlainEntry) return undefined;
    const { type, dependencies } = entry;
    if (ABOUT_ANOTHER_ENTRY.has(type)) {
      const [subject = 0] = dependencies;
      return this.tablesByEntry.get(subject) ?? this.owners.get(subject);
    }
    if (type !== 'INDEX' && !ON_ONE_TABLE.has(type)) return undefined;
    const tables = new Set(dependencies.flatMap((id) => this.tablesByEntry.get(id) ?? []));
    const [table] = tables;
    if (tables.size !== 1) return undefined;
    if (type === 'INDEX') this.members.set(entry, ownName(entry), { table, waiting: [] });
    return table;
  }

  private own(table: Table, entry: Entry): Table {
    this.owners.set(entry.id, table);
    append(this.attachments, table, entry);
    return table;
  }

  private linkParents(entry: Entry): void {
    for (const declared of declarationsOf(entry)) {
      const child = this.tables.resolve(entry, declared.table);
      for (const name of declared.parents) {
        const parent = this.tables.resolve(entry, name);
        if (!child || !parent || lineage(parent, (table) => this.parents.get(table) ?? []).has(child))
          continue;
        if (this.parents.get(child)?.includes(parent)) continue;
        append(this.parents, child, parent);
        append(this.children, parent, child);
      }
    }
  }
}

/** A table and all that `next` leads to, nearest first. */
export function lineage(table: Table, next: (table: Table) => readonly Table[]): Set<Table> {
  const found = new Set([table]);
  for (const member of found) for (const other of next(member)) found.add(other);
  return found;
}
