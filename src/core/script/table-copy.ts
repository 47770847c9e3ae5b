import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { toUtf8 } from '../base/bytes.ts';
import { encodeRaw } from '../base/encoding.ts';
import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { quoteName, quoteQualified } from '../base/quoting.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Column, Table } from '../catalog/model.ts';
import { partName } from '../catalog/names.ts';
import { lineage } from '../catalog/relations.ts';
import { hasCode, ignoringErrors, replaceCode, replaceItems, type PathUse } from '../sql/rewrite.ts';
import { SqlReader } from '../sql/reader.ts';
import { needsOf } from './closure.ts';
import {
  changeSql,
  creatingSchemas,
  listed,
  withFields,
  withSqlAround,
  type Edit,
  type EditedEntry,
} from './edits.ts';
import { companionsOf, rootOf, withPartitions } from './family.ts';
import type { ScriptOptions } from './options.ts';
import { withPaths } from './rename.ts';

const MAX_NAME_BYTES = 63;
const COPIED = /^(?:INDEX.*|(?:CHECK )?CONSTRAINT|DEFAULT|SEQUENCE.*|TABLE ATTACH|STATEMENT)$/;
/** Privileges go with the policies, which may be all that keeps one user from the rows of another. */
const LEFT_OUT = new Map([
  ['FK CONSTRAINT', 'foreign keys'],
  ['TRIGGER', 'triggers'],
  ['RULE', 'rules'],
  ['POLICY', 'policies'],
  ['ACL', 'privileges'],
]);
const COPIED_COMMENT = /^(?:TABLE|COLUMN|INDEX|SEQUENCE) /;
const BEFORE_OWN_NAME =
  /^(?:table|only|exists|on|into|update|from|join|truncate|copy|partition|of|sequence|index|name)$/;
const FOREIGN_KEY = /^(?:CONSTRAINT \S+ )?FOREIGN KEY\b/;
const REFERENCES =
  /(?: CONSTRAINT \S+)? REFERENCES [^\s(,;]+(?:\s*\(_*\))?(?: (?:MATCH \w+|ON (?:DELETE|UPDATE) (?:NO |SET )?\w+(?:\s*\(_*\))?|(?:NOT )?DEFERRABLE|INITIALLY \w+))*/;
/** The server checks the right to create an object before it sees that there is no need. */
const EXISTS =
  'duplicate_object OR duplicate_function OR duplicate_schema OR duplicate_table OR insufficient_privilege';

/** Says `--as` in terms of a list and edits: one table under new names, and what it needs if the server lacks that. */
export async function asCopy(
  archive: Archive,
  options: ScriptOptions,
  { as, withChildren }: { as: string; withChildren?: boolean },
  job: Job,
): Promise<ScriptOptions> {
  const { tables = [], schemas = [], list, ...rest } = options;
  const isOneTable = list
    ? list.length === 1 && tables.length === 0
    : tables.length === 1 && schemas.length <= 1;
  if (!isOneTable || options.create)
    throw new DumpError('usage', '--as needs exactly one table, named with -t, and no --create.');
  const reader = new SqlReader(as);
  const target = reader.qualifiedName();
  if (!target || reader.token || [target.name, target.schema ?? ''].some(isTooLong))
    throw new DumpError('usage', `--as takes a table's name as in SQL, such as rescued.orders, not "${as}".`);
  await archive.load(job);
  const catalog = catalogOf(archive);
  const chosen = list && archive.entry(list[0]!);
  const table = list
    ? chosen && catalog.tableOf(chosen)
    : catalog.find({ table: tables[0]!, schema: schemas[0] });
  if (table?.kind !== 'table') throw new DumpError('usage', 'Only a table can be loaded under another name.');
  const schema = target.schema ?? (table.schema || 'public');
  if (catalog.matching({ table: target.name, schema, database: table.database }).length > 0) {
    throw new DumpError(
      'usage',
      `The dump has a table ${schema}.${target.name}, so the live database may too.`,
      {
        hint: `Give a new name, such as rescued.${quoteName(table.name)}.`,
      },
    );
  }
  if (!table.definition && !options.noSchema) {
    const message = `The dump has no definition of ${table.qualifiedName}, so ${as} must exist.`;
    job.onNotice?.({ code: 'no-definition', message });
  }
  const heirs = withChildren ? table.descendants.filter(({ isPartition }) => !isPartition) : [];
  const wider = heirs.find(({ columns }) => columns.length > table.columns.length);
  if (wider)
    throw new DumpError(
      'usage',
      `${wider.qualifiedName} has columns of its own, so its rows do not fit the copy.`,
    );
  const copy = new TableCopy(archive, table, heirs, schema, target.name, job);
  const created = creatingSchemas((name) => name === schema && name !== table.schema);
  return { ...rest, list: copy.entries.map(({ id }) => id), edits: [...(rest.edits ?? []), copy, created] };
}

function isTooLong(name: string): boolean {
  return toUtf8(name).length > MAX_NAME_BYTES;
}

function columnSql({ name, type, collation, notNull, generated, default: value }: Column): string {
  return [
    `${quoteName(name)} ${type ?? 'text'}`,
    collation && `COLLATE ${collation}`,
    // The sequence is the parent's, and must not be used up.
    value && !/\bnextval\(/i.test(value) && `DEFAULT ${value}`,
    generated && `GENERATED ALWAYS AS (${generated}) STORED`,
    notNull && 'NOT NULL',
  ]
    .filter(Boolean)
    .join(' ');
}

class TableCopy implements Edit {
  /** In TOC order. */
  readonly entries: Entry[];
  private readonly own = new Set<number>();
  /** New names, by the old schema and name. */
  private readonly names = new Map<string, string>();
  private readonly taken = new Set<string>();
  private readonly leftOut = new Set<string>();

  constructor(
    private readonly archive: Archive,
    private readonly table: Table,
    /** Child tables whose rows go into the copy. */
    private readonly heirs: readonly Table[],
    private readonly schema: string,
    private readonly name: string,
    private readonly job: Job,
  ) {
    const members = withPartitions(table);
    const own = new Set([
      ...members.flatMap((member) => this.partsOf(member)),
      ...heirs.flatMap(({ data }) => data),
    ]);
    const needed = new Set(own);
    // A child's columns have the types that its parents need.
    const ancestors = [...lineage(table, ({ parents }) => parents)]
      .slice(1)
      .flatMap(({ definition }) => definition ?? []);
    const add = (entry: Entry): void => {
      for (const other of needsOf(archive, entry)) {
        const holder = catalogOf(archive).tableOf(other);
        if (other.type === 'SEQUENCE' && own.has(entry)) {
          for (const part of [
            other,
            ...companionsOf(archive, other).filter(({ type }) => type === 'SEQUENCE SET'),
          ]) {
            own.add(part);
            needed.add(part);
          }
        } else if (!holder && other.type !== 'SEQUENCE' && !(other.type === 'SCHEMA' && own.has(entry)))
          needed.add(other);
      }
    };
    ancestors.forEach(add);
    for (const entry of needed) add(entry);

    this.entries = archive.entries.filter((entry) => needed.has(entry));
    this.taken.add(name);
    for (const entry of archive.entries)
      if (entry.schema === schema) this.taken.add(relationName(archive, entry));
    for (const heir of heirs) this.names.set(keyOf(heir), name);
    for (const member of members)
      this.names.set(keyOf(member), member === table ? name : this.newName(member.name));
    for (const entry of own) {
      this.own.add(entry.id);
      const { type, schema } = entry;
      const made = relationName(archive, entry);
      if (/^(?:INDEX|CONSTRAINT|SEQUENCE)$/.test(type))
        this.names.set(keyOf({ schema, name: made }), this.newName(made));
    }
  }

  apply(entry: EditedEntry): EditedEntry | undefined {
    if (!this.own.has(entry.id)) return unlessThere(entry);
    const { encoding, type } = entry;
    const sql = entry.raw('sql');
    const isTop = entry.id === this.table.definition?.id && this.table.parents.length > 0;
    const detached = isTop
      ? encodeRaw(this.standaloneSql(), encoding)
      : sql && changeSql(entry, sql, (text) => withoutKeys(entry, text));
    const renamed = withPaths(withFields(entry, { sql: detached }), (use) => this.renamed(entry, use));
    const tag = this.names.get(keyOf(entry)) ?? entry.name;
    const moved = withFields(renamed, {
      schema: encodeRaw(this.schema, encoding),
      tag: encodeRaw(tag, encoding),
    });
    // An old archive names types without their schema.
    const hasBareNames =
      !entry.inScript && !this.archive.entries.slice(0, 10).some((other) => other.type === 'SEARCHPATH');
    return hasBareNames && sql && type !== 'TABLE DATA'
      ? withSqlAround(moved, `SET search_path = ${quoteName(entry.schema || 'public')}, pg_catalog;\n`)
      : moved;
  }

  finish(): void {
    const { table, job, leftOut } = this;
    const children = table.children
      .filter((child) => !child.isPartition && !this.heirs.includes(child))
      .map((child) => child.qualifiedName);
    if (leftOut.size > 0)
      job.onNotice?.({ code: 'copy', message: `The copy lacks the table's ${listed(leftOut)}.` });
    if (children.length > 0)
      job.onNotice?.({
        code: 'rows-in-children',
        message: `Rows are in child tables, which --with-children brings: ${listed(children)}.`,
      });
  }

  private partsOf(member: Table): Entry[] {
    const isTop = member === this.table;
    const attached = member.attachments.filter((entry) => {
      const { type } = entry;
      const kind = LEFT_OUT.get(type);
      if (kind) this.leftOut.add(kind);
      if (type === 'COMMENT') return COPIED_COMMENT.test(entry.name);
      return COPIED.test(type) && !(isTop && type.endsWith('ATTACH'));
    });
    return [member.definition ?? [], member.data, attached].flat();
  }

  /** The copy must not become a child of the live parent. */
  private standaloneSql(): string {
    const { table } = this;
    const sql = table.definition!.text('sql');
    const options = { standardStrings: table.definition!.standardStrings, outermost: true };
    if (!hasCode(sql, /\b(?:INHERITS|PARTITION OF)\b/, options))
      return withoutKeys(
        table.definition!,
        replaceCode(sql, /ALTER TABLE[^;]* ATTACH PARTITION [^;]*;/, () => '', options),
      );
    let partitioning = '';
    replaceCode(sql, /\sPARTITION BY \w+\s*\(_*\)/, (clause) => (partitioning = clause), options);
    const columns = table.columns.map((column) => `\n    ${columnSql(column)}`).join(',');
    return `CREATE TABLE ${quoteQualified(table.schema, table.name)} (${columns}\n)${partitioning};\n`;
  }

  /** It starts with the name of the copy, so that several copies can share a schema. */
  private newName(old: string): string {
    const { table, name, taken } = this;
    const stem = old.startsWith(table.name) ? name + old.slice(table.name.length) : `${name}_${old}`;
    for (let copy = 0; ; copy++) {
      const characters = [...stem];
      while (isTooLong(characters.join('') + (copy || ''))) characters.pop();
      const candidate = characters.join('') + (copy || '');
      if (taken.size < taken.add(candidate).size) return candidate;
    }
  }

  private renamed(entry: Entry, { path, before, isObject }: PathUse): string[] | undefined {
    const lookUp = (schema: string, name: string): string | undefined => {
      // Such rows name the root, which a lone partition's copy stands for.
      const isRoot = entry.type === 'TABLE DATA';
      const key = keyOf({ schema, name });
      return this.names.get(key) ?? (isRoot && key === keyOf(rootOf(this.table)) ? this.name : undefined);
    };
    const [first, second] = path as [string, string?];
    const [previous = '', earlier] = before;
    const hasColumn = previous === 'column' || previous === 'by';
    if (second !== undefined && !(hasColumn && path.length === 2)) {
      // A function may have the name of a table.
      const isCall = isObject && !BEFORE_OWN_NAME.test(previous) && previous !== '::';
      const name = isCall ? undefined : lookUp(first, second);
      return name === undefined ? undefined : [this.schema, name, ...path.slice(2)];
    }
    const name = lookUp(entry.schema, first);
    if (name === undefined) return undefined;
    // An index is always in the schema of its table, and is not told so.
    const isIndex = previous === 'index' && /^(?:create|unique|using)$/.test(earlier ?? '');
    const isUnqualified =
      isIndex ||
      earlier === 'cluster' ||
      (earlier === 'not' && before[3] === 'index') ||
      (before.slice(0, 3).includes('constraint') && /^(?:constraint|exists)$/.test(previous));
    if (isUnqualified) return [name];
    return (hasColumn ? second !== undefined : BEFORE_OWN_NAME.test(previous))
      ? [this.schema, name, ...path.slice(1)]
      : undefined;
  }
}

function relationName(archive: Archive, entry: Entry): string {
  return entry.type === 'CONSTRAINT' ? partName(entry, catalogOf(archive).tableOf(entry)) : entry.name;
}

function keyOf({ schema, name }: Pick<Table, 'schema' | 'name'>): string {
  return `${schema || 'public'}\0${name}`;
}

/** A script that people wrote has its foreign keys among the columns. */
function withoutKeys({ type, standardStrings }: Entry, sql: string): string {
  if (!/\breferences\b/i.test(sql)) return sql;
  const options = { standardStrings, outermost: true };
  const without = (text: string): string => replaceCode(text, REFERENCES, () => '', options);
  if (type !== 'TABLE')
    return without(replaceCode(sql, /,\s*ADD (?:CONSTRAINT \S+ )?FOREIGN KEY[^,;]*/, () => '', options));
  return replaceItems(sql, standardStrings, (item) =>
    hasCode(item, FOREIGN_KEY, options) ? '' : without(item),
  );
}

/** Leaves the live object as it is, with its owner, even under `--clean`. */
function unlessThere(entry: EditedEntry): EditedEntry {
  const { type } = entry;
  const stored =
    type === 'SCHEMA' ? `CREATE SCHEMA ${quoteName(entry.raw('tag')!)}` : (entry.raw('sql') ?? '').trim();
  const guard = (sql: string): string => `-- Unless it exists:\n${ignoringErrors(sql, EXISTS)}`;
  return withFields(entry, {
    sql: changeSql(entry, stored, guard),
    dropSql: null,
    owner: null,
    ownerSql: '',
  });
}
