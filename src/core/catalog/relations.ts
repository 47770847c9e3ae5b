import type { Entry } from '../archive/entry.ts';
import { append } from '../base/lists.ts';
import { subjectOf } from './declarations.ts';
import type { Table } from './model.ts';
import { Names, ownName, partName } from './names.ts';

/** An index or a sequence, with the entries about it that wait for its table to be known. */
interface Member {
  table?: Table;
  waiting: Entry[];
}

const ON_ONE_TABLE = new Set(['CONSTRAINT', 'CHECK CONSTRAINT', 'DEFAULT', 'ROW SECURITY']);
const ABOUT_ANOTHER_ENTRY = new Set([
  'COMMENT',
  'ACL',
  'SECURITY LABEL',
  'STATISTICS DATA',
  'EXTENDED STATISTICS DATA',
]);

/** Which entries lie beneath which table. It is fed entries in order. */
export class Relations {
  readonly owners = new Map<number, Table>();
  readonly attachments = new Map<Table, Entry[]>();
  private readonly members = new Names<Member>();
  /** Indexes and keys that are not yet among the members: few dumps ever look one up by name. */
  private readonly unnamed: Entry[] = [];

  constructor(
    private readonly tables: Names<Table>,
    private readonly tablesByEntry: ReadonlyMap<number, Table>,
  ) {}

  add(entry: Entry): void {
    if (entry.hasData || this.tablesByEntry.has(entry.id)) return;
    const known = this.ownerByDependency(entry);
    const table = known ? this.own(known, entry) : this.attachByName(entry);
    if (table && (entry.type === 'CONSTRAINT' || (known && entry.type === 'INDEX'))) this.unnamed.push(entry);
  }

  private attachByName(entry: Entry): Table | undefined {
    const subject = subjectOf(entry);
    const table = subject.table && this.tables.resolve(entry, subject.table);
    // Old dumps say ALTER TABLE of a sequence.
    const name = subject.member ?? (table ? undefined : subject.table);
    if (!name) return table && this.own(table, entry);

    this.nameIndexes();
    const member = this.members.exact(entry, name) ?? { waiting: [] };
    if (subject.member) this.members.set(entry, name, member);
    member.table ??= table;
    member.waiting.push(entry);
    if (member.table) for (const waiting of member.waiting.splice(0)) this.own(member.table, waiting);
    return member.table;
  }

  private nameIndexes(): void {
    for (const entry of this.unnamed.splice(0)) {
      const table = this.owners.get(entry.id)!;
      // A key's index has the key's name, by which it is attached to that of a partitioned table.
      const name = entry.type === 'CONSTRAINT' ? partName(entry, table) : entry.name;
      this.members.set(entry, ownName({ name }), { table, waiting: [] });
    }
  }

  /** Saves reading the SQL of most entries of an archive. */
  private ownerByDependency(entry: Entry): Table | undefined {
    // These would have to be worked out from all of its SQL.
    if (entry.inScript) return undefined;
    const { type, dependencies } = entry;
    if (ABOUT_ANOTHER_ENTRY.has(type)) {
      const [subject = 0] = dependencies;
      return this.tablesByEntry.get(subject) ?? this.owners.get(subject);
    }
    if (type !== 'INDEX' && !ON_ONE_TABLE.has(type)) return undefined;
    let only: Table | undefined;
    for (const id of dependencies) {
      const table = this.tablesByEntry.get(id);
      if (table && only && table !== only) return undefined;
      only ??= table;
    }
    return only;
  }

  private own(table: Table, entry: Entry): Table {
    this.owners.set(entry.id, table);
    append(this.attachments, table, entry);
    return table;
  }
}

/** A table and all that `next` leads to, nearest first. */
export function lineage(table: Table, next: (table: Table) => readonly Table[]): Set<Table> {
  const found = new Set([table]);
  for (const member of found) for (const other of next(member)) found.add(other);
  return found;
}
