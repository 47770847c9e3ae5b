import type { Archive } from '../../core/archive/archive.ts';
import type { Entry } from '../../core/archive/entry.ts';
import { formatCount } from '../../core/base/format.ts';
import { order } from '../../core/base/text.ts';
import { catalogOf, type Catalog } from '../../core/catalog/catalog.ts';
import type { Column, Table } from '../../core/catalog/model.ts';
import { groupBy } from '../../core/base/lists.ts';
import { partName } from '../../core/catalog/names.ts';
import { kindOf } from '../../protocol/kinds.ts';
import { bucketed, once, type Branch } from './branch.ts';

/** What has a heading of its own beneath a table. The rest, such as defaults and grants, goes under "Other". */
const TABLE_HEADINGS = new Map([
  ['INDEX', 'INDEX'],
  ['CONSTRAINT', 'CONSTRAINT'],
  ['CHECK CONSTRAINT', 'CONSTRAINT'],
  ['FK CONSTRAINT', 'CONSTRAINT'],
  ['TRIGGER', 'TRIGGER'],
  ['POLICY', 'POLICY'],
  ['RULE', 'RULE'],
]);

const alone = (entry: Entry): Entry[] => [entry];

export function mainEntry(table: Table): Entry {
  return table.definition ?? table.data[0]!;
}

export function partitionParent(table: Table): Table | undefined {
  return table.parents.length > 0 && table.isPartition ? table.parents[0] : undefined;
}

/** Ignores case, and puts `t2` before `t10`. A collator would take a second on 100,000 names. */
function sortedByName<T>(items: readonly T[], nameOf: (item: T) => string): T[] {
  return items
    .map((item) => ({
      item,
      key: nameOf(item)
        .toLowerCase()
        .replace(/\d+/g, (digits) => digits.padStart(12, '0')),
    }))
    .sort((a, b) => order(a.key, b.key))
    .map(({ item }) => item);
}

function entryBranch(entry: Entry, label = entry.name, description?: string): Branch {
  const { icon } = kindOf(entry.type);
  return { key: String(entry.id), role: 'entry', label, description, icon, entry, members: [entry] };
}

function group(
  label: string,
  icon: string,
  members: readonly Entry[],
  children: () => Branch[],
  count = members.length,
): Branch {
  return {
    key: `group ${label}`,
    role: 'group',
    label,
    description: formatCount(count),
    icon,
    members,
    children: once(children),
  };
}

/** Every entry, as `pg_restore -l` would list them. */
export function tocOutline({ entries }: Archive): Branch[] {
  return bucketed(
    entries,
    (entry) => entryBranch(entry, entry.qualifiedName, `${entry.id} · ${entry.type}`),
    alone,
  );
}

/** Database, schema, kind and object, with the parts of a table beneath it. */
export class GroupedOutline {
  private readonly catalog: Catalog;

  constructor(private readonly archive: Archive) {
    this.catalog = catalogOf(archive);
  }

  roots(): Branch[] {
    const standalone = this.archive.entries.filter((entry) => this.standsAlone(entry));
    const byDatabase = groupBy(standalone, (entry) => entry.database ?? '');
    const shared = byDatabase.get('') ?? [];
    byDatabase.delete('');
    const databases = bucketed(
      [...byDatabase],
      ([database, members]) => ({
        key: `database ${database}`,
        role: 'database',
        label: database,
        icon: 'database',
        members,
        selection: { database },
        children: once(() => this.schemas(members, database)),
      }),
      ([, members]) => members,
    );
    return [...databases, ...this.schemas(shared)];
  }

  private standsAlone(entry: Entry): boolean {
    const table = this.catalog.tableOf(entry);
    if (!table || entry.type === 'SEQUENCE') return true;
    return entry === mainEntry(table) && partitionParent(table)?.schema !== table.schema;
  }

  private schemas(entries: readonly Entry[], database?: string): Branch[] {
    const bySchema = groupBy(entries, (entry) => (entry.type === 'SCHEMA' ? entry.name : entry.schema));
    const outside = bySchema.get('') ?? [];
    bySchema.delete('');
    const schemas = bucketed(
      sortedByName([...bySchema], ([name]) => name),
      ([name, members]) => {
        const objects = members.filter((entry) => entry.type !== 'SCHEMA');
        return {
          key: `schema ${name}`,
          role: 'schema',
          label: name,
          icon: kindOf('SCHEMA').icon,
          entry: members.find((entry) => entry.type === 'SCHEMA'),
          members,
          selection: { schemas: [name], database },
          expanded: bySchema.size === 1 || name === 'public',
          children: objects.length > 0 ? once(() => this.kinds(objects)) : undefined,
        };
      },
      ([, members]) => members,
    );
    return [...schemas, ...this.kinds(outside)];
  }

  private kinds(entries: readonly Entry[]): Branch[] {
    // In a data-only dump, the data stands for the table.
    const kind = ({ type }: Entry): ReturnType<typeof kindOf> =>
      kindOf(type === 'TABLE DATA' ? 'TABLE' : type);
    return [...groupBy(entries, (entry) => kind(entry).plural).values()]
      .map((members) => ({ members, ...kind(members[0]!) }))
      .sort((a, b) => a.rank - b.rank || a.plural.localeCompare(b.plural))
      .map(({ plural, icon, rank, members }) => ({
        ...group(plural, icon, members, () => this.objects(members)),
        expanded: rank === 0,
      }));
  }

  private objects(entries: readonly Entry[]): Branch[] {
    return bucketed(
      sortedByName(entries, (entry) => entry.name),
      (entry) => this.object(entry),
      alone,
    );
  }

  private object(entry: Entry): Branch {
    const table = this.catalog.tableOf(entry);
    if (!table || entry !== mainEntry(table)) return entryBranch(entry);
    return { ...entryBranch(entry), children: table.definition && once(() => this.parts(table)) };
  }

  private parts(table: Table): Branch[] {
    const { columns } = table;
    const partitions = table.children.filter((child) => child.isPartition).map(mainEntry);
    const byHeading = groupBy(table.attachments, (entry) => TABLE_HEADINGS.get(entry.type) ?? '');
    const part = (entry: Entry): Branch => {
      const kind = entry.type === TABLE_HEADINGS.get(entry.type) ? undefined : entry.type.toLowerCase();
      return entryBranch(entry, partName(entry, table), kind);
    };
    const heading = (type: string): Branch[] => {
      const members = byHeading.get(type) ?? [];
      const { plural, icon } = type ? kindOf(type) : { plural: 'Other', icon: 'ellipsis' };
      return members.length > 0 ? [group(plural, icon, members, () => bucketed(members, part, alone))] : [];
    };
    const columnBranches = (): Branch[] => columns.map((column, at) => columnBranch(table, column, at));
    return [
      ...(columns.length > 0
        ? [
            {
              ...group('Columns', 'symbol-field', [], columnBranches, columns.length),
              selection: { ids: [table.id] },
            },
          ]
        : []),
      ...(partitions.length > 0
        ? [group('Partitions', 'layers', partitions, () => this.objects(partitions))]
        : []),
      ...[...new Set(TABLE_HEADINGS.values()), ''].flatMap(heading),
    ];
  }
}

function columnBranch(table: Table, column: Column, position: number): Branch {
  const isKey = table.primaryKey?.columns.includes(column.name);
  const reference = table.foreignKeys.find((key) => key.columns.includes(column.name));
  const facts = [
    column.type,
    column.notNull && 'NOT NULL',
    column.default !== undefined && `DEFAULT ${column.default}`,
    column.generated !== undefined && `GENERATED ALWAYS AS (${column.generated})`,
    isKey && 'PRIMARY KEY',
    reference && `REFERENCES ${reference.targetName}`,
  ];
  return {
    key: `column ${position}`,
    role: 'column',
    label: column.name,
    description: column.type,
    tooltip: [column.name, ...facts].filter(Boolean).join(' '),
    icon: isKey ? 'key' : reference ? 'references' : 'symbol-field',
    entry: mainEntry(table),
    members: [],
  };
}
