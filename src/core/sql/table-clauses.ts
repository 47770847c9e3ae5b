import type { QualifiedName, SqlReader } from './reader.ts';

export interface Column {
  name: string;
  /** As the dump spells it, such as `numeric(10,2)` or `public.mood[]`. A data-only dump has none. */
  type: string | undefined;
  notNull?: boolean;
  /** What follows `COLLATE`, such as `pg_catalog."C"`. */
  collation?: string;
  /** An SQL expression. */
  default?: string;
  /** The expression of a generated column, whose values are in no dump. */
  generated?: string;
  identity?: 'always' | 'by default';
}

/** What a foreign key does to the rows that refer to a deleted one, unless it just refuses. */
export interface DeleteRule {
  action: 'cascade' | 'set null' | 'set default';
  /** Those that it sets. */
  columns: string[];
}

export interface KeyClause {
  kind: 'primary' | 'unique' | 'foreign';
  name: string | undefined;
  columns: string[];
  target?: QualifiedName;
  targetColumns?: string[];
  onDelete?: DeleteRule;
  notEnforced?: boolean;
}

/** What one statement says about a table. */
export interface TableClauses {
  table: QualifiedName;
  /** Those without a type add to a column that is declared elsewhere. */
  columns: Column[];
  keys: KeyClause[];
  parents: QualifiedName[];
  isPartition?: boolean;
  partitioned?: boolean;
  ofType?: QualifiedName;
  query?: string;
  /** The new names of earlier columns; none for those that are dropped. */
  renamed?: Map<string, string | undefined>;
  /** `LIKE` clauses, each with its place among `columns`. */
  likes?: { at: number; table: QualifiedName; withDefaults: boolean }[];
}

type ConstraintKind = KeyClause['kind'] | 'check' | 'other';

/** The actions of ALTER that pg_dump writes by themselves. */
export type Action =
  | { kind: 'add-constraint'; type: ConstraintKind; name: string | undefined }
  | { kind: 'set-default' | 'drop-default'; column: string }
  | { kind: 'add-identity'; column: string; sequence: QualifiedName | undefined }
  | { kind: 'attach' | 'enable-row-security' | 'drop-constraint' | 'switch-triggers' };

/** These can also be the bare name of a type or a schema. `ENCODING` is Greenplum's. */
const UNRESERVED_OPTIONS = ['compression', 'storage', 'options', 'encoding'];
const COLUMN_OPTIONS = [
  ...['constraint', 'not', 'null', 'default', 'generated', 'primary', 'unique', 'references', 'check'],
  ...['collate', ...UNRESERVED_OPTIONS],
];

const DELETE_ACTIONS = ['cascade', 'set null', 'set default'] as const;

export function noClauses(table: QualifiedName): TableClauses {
  return { table, columns: [], keys: [], parents: [] };
}

function references(sql: SqlReader, name: string | undefined, columns: string[]): KeyClause {
  const key: KeyClause = { kind: 'foreign', name, columns, target: sql.qualifiedName() };
  key.targetColumns = sql.at('(') ? keyColumns(sql) : undefined;
  if (sql.accept('match')) sql.next();
  while (sql.accept('on')) {
    const event = sql.name();
    const action = DELETE_ACTIONS.find((words) => sql.accept(...words.split(' ')));
    if (!action && !sql.accept('no', 'action')) sql.accept('restrict');
    if (action && event === 'delete') key.onDelete = { action, columns: sql.nameList() ?? columns };
  }
  while (
    sql.accept('deferrable') ||
    sql.accept('not', 'deferrable') ||
    (sql.accept('initially') && sql.next())
  );
  if (sql.accept('not', 'enforced')) key.notEnforced = true;
  return key;
}

function generation(sql: SqlReader, column: Column): void {
  const always = sql.accept('always');
  sql.accept('by', 'default');
  sql.accept('as');
  if (!sql.accept('identity')) column.generated = sql.skip().slice(1, -1);
  else Object.assign(column, { identity: always ? 'always' : 'by default', notNull: true });
}

/** Whether the next word starts an option, and is not part of a name such as `storage.kind`. */
function atColumnOption(sql: SqlReader): boolean {
  if (!sql.at(...COLUMN_OPTIONS)) return false;
  const { start, end } = sql.token!;
  return sql.sql[end] !== '.' && !/[.:]/.test(sql.sql[start - 1]!);
}

/** A type or a default, up to the column's next option. Its first word is never taken for one. */
function untilColumnOption(sql: SqlReader): string {
  const start = sql.token?.start ?? 0;
  let end = start;
  let openCases = 0;
  // NULL and NOT end an expression only where they cannot be part of it.
  while (sql.token && !sql.at(',', ')', ';') && (end === start || openCases || !atColumnOption(sql))) {
    openCases += sql.at('case') ? 1 : sql.at('end') ? -1 : 0;
    end = sql.token.start + sql.skip().length;
  }
  return sql.sql.slice(start, end);
}

export function readCollation(sql: SqlReader): string {
  const start = sql.token?.start;
  sql.path();
  return sql.sql.slice(start, sql.consumed);
}

export function readColumn(sql: SqlReader, keys: KeyClause[] = []): Column | undefined {
  const name = sql.name();
  if (name === undefined) return undefined;
  sql.accept('with', 'options');
  const hasType = !atColumnOption(sql) || sql.at(...UNRESERVED_OPTIONS);
  const column: Column = { name, type: (hasType && untilColumnOption(sql)) || undefined };
  let constraint: string | undefined;
  while (sql.token && !sql.at(',', ')', ';')) {
    const keyName = constraint;
    constraint = undefined;
    if (sql.accept('constraint')) constraint = sql.name();
    else if (sql.accept('not', 'null')) column.notNull = true;
    else if (sql.accept('default')) column.default = untilColumnOption(sql);
    else if (sql.accept('collate')) column.collation = readCollation(sql);
    else if (sql.accept('generated')) generation(sql, column);
    else if (sql.accept('primary', 'key')) keys.push({ kind: 'primary', name: keyName, columns: [name] });
    else if (sql.accept('unique')) keys.push({ kind: 'unique', name: keyName, columns: [name] });
    else if (sql.accept('references')) keys.push(references(sql, keyName, [name]));
    else if (!sql.accept('set', 'default')) sql.skip();
  }
  return column;
}

function keyColumns(sql: SqlReader): string[] {
  while (sql.accept('nulls') || sql.accept('not') || sql.accept('distinct'));
  const columns = sql.list(() => {
    // YugabyteDB groups the columns that it hashes: `((a, b) HASH, c ASC)`.
    if (sql.at('(')) return sql.nameList();
    const name = sql.name();
    return name === 'period' && !sql.at('without') ? (sql.name() ?? name) : name;
  });
  return columns?.flat() ?? [];
}

function tableConstraint(sql: SqlReader, { columns, keys }: TableClauses): Action | undefined {
  let name = sql.accept('constraint') ? sql.name() : undefined;
  const added = (type: ConstraintKind): Action => ({ kind: 'add-constraint', type, name });
  const kind = sql.accept('primary', 'key') ? 'primary' : sql.accept('unique') ? 'unique' : undefined;
  if (kind) {
    // CockroachDB writes a unique index among the columns, and MySQL a unique key.
    if (sql.accept('index') || sql.accept('key')) name ??= sql.name();
    keys.push({ kind, name, columns: keyColumns(sql) });
    return added(kind);
  }
  if (sql.accept('foreign', 'key')) {
    const referring = keyColumns(sql);
    if (sql.accept('references')) keys.push(references(sql, name, referring));
    return added('foreign');
  }
  if (sql.at('check')) return added('check');
  if (sql.accept('not', 'null')) {
    const column = sql.name() ?? '';
    if (!sql.accept('not', 'valid')) columns.push({ name: column, type: undefined, notNull: true });
    return added('other');
  }
  // EXCLUDE can also be the name of a column.
  return name !== undefined || sql.sees('exclude', '(') || sql.sees('exclude', 'using')
    ? added('other')
    : undefined;
}

/**
 * What forks list among the columns: CockroachDB's indexes and families, and Greenplum's storage options. A column of
 * such a name has a type next, whose brackets hold numbers or, for PostGIS, the name of a shape.
 */
const STORAGE_CLAUSE =
  /(?:(?:inverted\s+|vector\s+)?index|family)\s*(?:\(|(?!(?:geometry|geography)\b)(?:"[^"]*"|\w+)\s*\(\s*[^\s\d'])|(?:default\s+)?column\s+(?:\S+\s+)?encoding\b/iy;

function atStorageClause(sql: SqlReader): boolean {
  STORAGE_CLAUSE.lastIndex = sql.token?.start ?? 0;
  return sql.at('index', 'inverted', 'vector', 'family', 'column', 'default') && STORAGE_CLAUSE.test(sql.sql);
}

/** A column or a table constraint, in `CREATE TABLE` or after `ADD`. */
function element(sql: SqlReader, declared: TableClauses): Action | undefined {
  const { columns, keys } = declared;
  const added = tableConstraint(sql, declared);
  if (added) return added;
  if (sql.accept('like')) {
    const table = sql.qualifiedName();
    const withDefaults = /including\s+(?:all|defaults)/i.test(sql.until(','));
    if (table) (declared.likes ??= []).push({ at: columns.length, table, withDefaults });
  } else if (!atStorageClause(sql)) {
    const column = readColumn(sql, keys);
    if (column) columns.push(column);
  }
  return undefined;
}

/** What follows the name in `CREATE TABLE`, up to any `AS` and its query. */
export function readTable(sql: SqlReader, table: QualifiedName): TableClauses {
  const declared = noClauses(table);
  if (sql.accept('of')) declared.ofType = sql.qualifiedName();
  declared.isPartition = sql.accept('partition', 'of');
  const parent = declared.isPartition && sql.qualifiedName();
  if (parent) declared.parents.push(parent);
  sql.list(() => element(sql, declared));
  while (sql.token && !sql.at(';', 'as')) {
    if (sql.accept('inherits')) declared.parents.push(...(sql.list(() => sql.qualifiedName()) ?? []));
    else if (sql.accept('partition', 'by')) {
      sql.until('(');
      sql.skip();
      // Forks that list the partitions here dump the rows as those of this table.
      sql.until('(', 'with', 'using', 'tablespace', 'split', 'distributed', 'subpartition');
      declared.partitioned = !sql.at('(', 'subpartition');
    } else sql.skip();
  }
  return declared;
}

/** The query that follows `keyword`, in `CREATE VIEW` or in the rule that stands for it. */
export function readView(sql: SqlReader, table: QualifiedName, keyword: string): TableClauses {
  sql.until(keyword);
  sql.accept(keyword);
  const query = sql.until().replace(/\s+WITH (NO DATA|(LOCAL |CASCADED )?CHECK OPTION)$/i, '');
  return { ...noClauses(table), query };
}

function sequenceName(sql: SqlReader): QualifiedName | undefined {
  sql.until('sequence');
  return sql.accept('sequence', 'name') ? sql.qualifiedName() : undefined;
}

function alterColumn(sql: SqlReader, { columns }: TableClauses): Action | undefined {
  sql.accept('column');
  const name = sql.name() ?? '';
  const column: Column = { name, type: undefined };
  columns.push(column);
  if (sql.accept('set', 'default')) {
    column.default = sql.until(',');
    return { kind: 'set-default', column: name };
  }
  if (sql.accept('drop', 'default')) {
    column.default = undefined;
    return { kind: 'drop-default', column: name };
  }
  if (sql.accept('add', 'generated')) {
    generation(sql, column);
    return { kind: 'add-identity', column: name, sequence: sql.list(() => sequenceName(sql))?.[0] };
  }
  if (sql.accept('set', 'not', 'null')) column.notNull = true;
  return undefined;
}

function renameOrDrop(sql: SqlReader, declared: TableClauses): void {
  sql.next();
  if (sql.at('constraint', 'to')) return;
  sql.accept('column');
  sql.accept('if', 'exists');
  (declared.renamed ??= new Map()).set(sql.name() ?? '', sql.accept('to') ? sql.name() : undefined);
}

function action(sql: SqlReader, declared: TableClauses): Action | undefined {
  if (sql.accept('add')) {
    sql.accept('column');
    sql.accept('if', 'not', 'exists');
    return element(sql, declared);
  }
  if (sql.accept('alter')) return alterColumn(sql, declared);
  if (sql.accept('attach', 'partition')) {
    declared.parents.push(declared.table);
    declared.table = sql.qualifiedName() ?? declared.table;
    declared.isPartition = true;
    return { kind: 'attach' };
  }
  if (sql.accept('enable', 'row', 'level')) return { kind: 'enable-row-security' };
  if (sql.accept('drop', 'constraint')) return { kind: 'drop-constraint' };
  if (['enable', 'disable'].some((verb) => sql.accept(verb, 'trigger', 'all')))
    return { kind: 'switch-triggers' };
  if (sql.at('rename', 'drop')) renameOrDrop(sql, declared);
  else if (sql.accept('of')) declared.ofType = sql.qualifiedName();
  else if (sql.accept('inherit')) declared.parents.push(sql.qualifiedName() ?? declared.table);
  return undefined;
}

/** Adds what the actions of an `ALTER` say to `declared`, and gives the first of them. */
export function readActions(sql: SqlReader, declared: TableClauses): Action | undefined {
  const first = action(sql, declared);
  for (sql.until(','); sql.accept(','); sql.until(',')) action(sql, declared);
  return first;
}

/** What follows the table in `CREATE UNIQUE INDEX`. Only plain columns of all rows make a key. */
export function readUniqueIndex(
  sql: SqlReader,
  table: QualifiedName,
  name: string | undefined,
): TableClauses {
  sql.until('(');
  const part = (): string | null => {
    const column = sql.name();
    return column === undefined || (sql.token?.kind === 'symbol' && !sql.at(',', ')')) ? null : column;
  };
  const hashed = (): (string | null)[] => {
    const columns = sql.list(part)!;
    return sql.at('hash') ? columns : [null];
  };
  const parts = sql.list(() => (sql.at('(') ? hashed() : [part()]))?.flat();
  sql.until('where');
  const isKey = parts && !sql.at('where') && parts.every((part) => part !== null);
  return { ...noClauses(table), keys: isKey ? [{ kind: 'unique', name, columns: parts }] : [] };
}
