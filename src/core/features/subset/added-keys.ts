// Relations that the schema does not declare: those that a user adds, and those that names point to.

import type { Archive } from '../../archive/archive.ts';
import { DumpError } from '../../base/errors.ts';
import type { Job } from '../../base/job.ts';
import { quoteLiteral, quoteName } from '../../base/quoting.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { ForeignKey, Table } from '../../catalog/model.ts';
import { append } from '../../base/lists.ts';
import { columnName, columnsOf, findColumns, type NamedColumn } from '../../rows/named-columns.ts';
import { sampleValues } from './samples.ts';
import { withPartitions } from '../../script/family.ts';

/** Each end is `table.column`, or `table.(a, b)` for several. */
export interface KeyRule {
  from: string;
  to: string;
  /** Only the rows that pass these conditions refer to the target. */
  when?: readonly string[];
}

export interface SubsetKey extends ForeignKey {
  when?: readonly string[];
}

/** Reads `FROM=TO`, which may go on with `when CONDITION`. */
export function parseKeyRule(text: string): KeyRule {
  const [, from, to, when] = /^\s*(.+?)\s*(?:->|=>?|:)\s*(.+?)(?:\s+when\s+(.+?))?\s*$/is.exec(text) ?? [];
  if (from && to) return { from, to, when: when ? [when] : [] };
  throw new DumpError('usage', `"${text}" is not a key.`, {
    hint: `Write it like api_tokens.user_id=users.id, or "notes.item_id=tasks.id when item_type = 'Task'".`,
  });
}

export function formatKeyRule({ from, to, when = [] }: KeyRule): string {
  return [`${from}=${to}`, ...when].join(' when ');
}

export function resolveKey(archive: Archive, rule: KeyRule): SubsetKey[] {
  const [sources, targets] = [findEnds(archive, rule.from), findEnds(archive, rule.to)];
  return sources.flatMap(({ table, columns }) => {
    const target = targets.find((end) => end.table.database === table.database);
    if (!target) return [];
    if (target.columns.length !== columns.length)
      throw new DumpError('usage', `${rule.from} and ${rule.to} have different numbers of columns.`);
    return {
      name: `(${columns.join(', ')})`,
      entry: table.definition ?? table.data[0]!,
      table,
      columns,
      target: target.table,
      targetName: target.table.qualifiedName,
      targetColumns: target.columns,
      inherited: false,
      when: rule.when,
    };
  });
}

/** The keys of that name, or else those that have the column. */
export function keysNamed(archive: Archive, name: string, added: readonly SubsetKey[]): SubsetKey[] {
  const keys = [...catalogOf(archive).tables.flatMap((table) => table.foreignKeys), ...added];
  const named = keys.filter((key) => key.name === name);
  if (named.length > 0) return named;
  const found = findEnds(archive, name).flatMap(({ table, columns }) =>
    keys.filter(
      (key) => withPartitions(table).includes(key.table) && columns.every((one) => key.columns.includes(one)),
    ),
  );
  if (found.length > 0) return found;
  throw new DumpError('not-found', `No foreign key has the column ${name}.`);
}

function findEnds(archive: Archive, name: string): { table: Table; columns: string[] }[] {
  const [, table, list] = /^(.+?)\.?\s*\((.+)\)$/s.exec(name) ?? [];
  const names = list?.split(',').map((column) => `${table}.${column.trim()}`) ?? [name];
  const found = names.map((one) => findColumns(archive, one));
  return found[0]!.map(({ table }, at) => ({ table, columns: found.map((each) => each[at]!.column) }));
}

/** A column whose name says that it refers to a table. */
export interface LikelyKey extends NamedColumn {
  target?: NamedColumn;
  /** Instead of a target: the column that names one in each row, as `item_type` does for `item_id`. */
  typeColumn?: string;
}

export function snakeCase(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/\W+/g, '_')
    .toLowerCase();
}

export function likelyKeys(archive: Archive, added: readonly SubsetKey[]): LikelyKey[] {
  return new KeyFinder(archive).likelyKeys(added);
}

/** The likely keys as rules. The targets of a polymorphic key are those that the first rows of its table name. */
export async function suggestKeys(archive: Archive, job: Job): Promise<KeyRule[]> {
  const finder = new KeyFinder(archive);
  const rules = new Map<string, KeyRule>();
  for (const key of finder.likelyKeys([])) {
    const add = (target: NamedColumn | undefined, when: string[]): void => {
      const rule = target && { from: columnName(archive, key), to: columnName(archive, target), when };
      if (rule) rules.set(formatKeyRule(rule), rule);
    };
    const { typeColumn } = key;
    add(key.target, []);
    if (!typeColumn) continue;
    for (const type of new Set((await sampleValues(archive, key.table, job)).get(typeColumn)))
      if (/^[\w:.\\]+$/.test(type))
        add(finder.targetOf(key, type), [`${quoteName(typeColumn)} = ${quoteLiteral(type)}`]);
  }
  return [...rules.values()];
}

class KeyFinder {
  /** The tables whose primary key has one column. */
  private readonly byName = new Map<string, Table[]>();
  private readonly tables: Table[];

  constructor(private readonly archive: Archive) {
    this.tables = catalogOf(archive).tables.filter((table) => table.kind === 'table' && !table.isPartition);
    for (const table of this.tables)
      if (table.primaryKey?.columns.length === 1) append(this.byName, snakeCase(table.name), table);
  }

  /** Those that no declared or added key has. */
  likelyKeys(added: readonly SubsetKey[]): LikelyKey[] {
    return this.tables.flatMap((table) => {
      const keys = withPartitions(table).flatMap((member) => [
        ...member.foreignKeys,
        ...added.filter((key) => key.table === member),
      ]);
      const columns = columnsOf(table);
      return columns.flatMap(({ name: column }): LikelyKey[] => {
        const stem = /^(.+)_(?:id|uuid)$/.exec(snakeCase(column))?.[1];
        if (!stem || keys.some((key) => key.columns.includes(column))) return [];
        const typeColumn = columns.find(({ name }) => snakeCase(name) === `${stem}_type`)?.name;
        const target = this.targetOf({ table, column }, stem === 'parent' ? table.name : stem);
        if (typeColumn && (!target || stem === 'parent')) return [{ table, column, typeColumn }];
        return target ? [{ table, column, target }] : [];
      });
    });
  }

  /** The primary key of the table that a phrase ends in, such as `users` for `created_by_user`. */
  targetOf(from: NamedColumn, phrase: string): NamedColumn | undefined {
    const words = snakeCase(phrase).split('_');
    const candidates = words
      .map((_, at) => words.slice(at).join('_'))
      .flatMap((one) => [
        one,
        `${one}s`,
        `${one}es`,
        one.replace(/y$/, 'ies'),
        one.replace(/person$/, 'people'),
      ])
      .flatMap((name) => this.byName.get(name) ?? [])
      .map((table) => ({ table, column: table.primaryKey!.columns[0]! }))
      .filter((to) => to.table.database === from.table.database && this.kindOf(to) === this.kindOf(from));
    const target = candidates.find(({ table }) => table.schema === from.table.schema) ?? candidates[0];
    return target?.table === from.table && target.column === from.column ? undefined : target;
  }

  private kindOf({ table, column }: NamedColumn): string {
    const { type } = table.columns.find(({ name }) => name === column) ?? {};
    const { name, category } = catalogOf(this.archive).baseType(type, table);
    return name === 'uuid' ? name : category;
  }
}
