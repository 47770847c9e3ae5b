import type { Entry } from '../archive/entry.ts';
import { SqlReader, type QualifiedName } from '../sql/reader.ts';
import type { Column } from './model.ts';

export interface KeyClause {
  kind: 'primary' | 'unique' | 'foreign';
  name: string | undefined;
  columns: string[];
  target?: QualifiedName;
  targetColumns?: string[];
}

/** What one statement says about a table. */
export interface Declaration {
  entry: Entry;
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

const CREATE_OPTIONS = ['or', 'replace', 'global', 'local', 'temp', 'temporary', 'unlogged', 'recursive'];
const CREATE_QUALIFIERS = ['foreign', 'materialized', 'constraint'];
/** These can also be the bare name of a type or a schema. */
const UNRESERVED_OPTIONS = ['compression', 'storage', 'options'];
const COLUMN_OPTIONS = [
  ...['constraint', 'not', 'null', 'default', 'generated', 'primary', 'unique', 'references', 'check'],
  ...['collate', ...UNRESERVED_OPTIONS],
];

export function readerOf(entry: Entry): SqlReader {
  return new SqlReader(entry.text('sql'), entry.standardStrings);
}

/** Moves past `CREATE` and the words between it and the kind of object. */
export function acceptCreate(sql: SqlReader): boolean {
  if (!sql.accept('create')) return false;
  while (sql.at(...CREATE_OPTIONS, ...CREATE_QUALIFIERS)) sql.next();
  return true;
}

export function relationName(sql: SqlReader): QualifiedName | undefined {
  if (!sql.accept('if', 'exists')) sql.accept('if', 'not', 'exists');
  sql.accept('only');
  return sql.qualifiedName();
}

export function acceptAlterTable(sql: SqlReader): boolean {
  return sql.accept('alter', 'table') || sql.accept('alter', 'foreign', 'table');
}

function references(sql: SqlReader, name: string | undefined, columns: string[]): KeyClause {
  const key: KeyClause = { kind: 'foreign', name, columns, target: sql.qualifiedName() };
  key.targetColumns = sql.at('(') ? keyColumns(sql) : undefined;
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
    const name = sql.name();
    return name === 'period' && !sql.at('without') ? (sql.name() ?? name) : name;
  });
  return columns ?? [];
}

/** A column or a table constraint, in `CREATE TABLE` or after `ADD`. */
function element(sql: SqlReader, declared: Declaration): void {
  const { columns, keys } = declared;
  const name = sql.accept('constraint') ? sql.name() : undefined;
  if (sql.accept('primary', 'key')) keys.push({ kind: 'primary', name, columns: keyColumns(sql) });
  else if (sql.accept('unique')) keys.push({ kind: 'unique', name, columns: keyColumns(sql) });
  else if (sql.accept('foreign', 'key')) {
    const referring = keyColumns(sql);
    if (sql.accept('references')) keys.push(references(sql, name, referring));
  } else if (sql.accept('not', 'null')) {
    const column = sql.name() ?? '';
    if (!sql.accept('not', 'valid')) columns.push({ name: column, type: undefined, notNull: true });
  } else if (sql.accept('exclude', '(')) {
    sql.until();
    sql.accept(')');
  } else if (sql.accept('like')) {
    const table = sql.qualifiedName();
    const withDefaults = /including\s+(?:all|defaults)/i.test(sql.until(','));
    if (table) (declared.likes ??= []).push({ at: columns.length, table, withDefaults });
  } else if (name === undefined && !sql.at('check') && !sql.accept('exclude', 'using')) {
    const column = readColumn(sql, keys);
    if (column) columns.push(column);
  }
}

function createTable(sql: SqlReader, declared: Declaration): void {
  if (sql.accept('of')) declared.ofType = sql.qualifiedName();
  declared.isPartition = sql.accept('partition', 'of');
  const parent = declared.isPartition && sql.qualifiedName();
  if (parent) declared.parents.push(parent);
  sql.list(() => element(sql, declared));
  while (sql.token && !sql.at(';')) {
    if (sql.accept('inherits')) declared.parents.push(...(sql.list(() => sql.qualifiedName()) ?? []));
    else if (sql.accept('partition', 'by')) declared.partitioned = true;
    else sql.skip();
  }
}

function viewQuery(sql: SqlReader, keyword: string): string {
  sql.until(keyword);
  sql.accept(keyword);
  return sql.until().replace(/\s+WITH (NO DATA|(LOCAL |CASCADED )?CHECK OPTION)$/i, '');
}

function alterColumn(sql: SqlReader): Column {
  sql.accept('column');
  const column: Column = { name: sql.name() ?? '', type: undefined };
  if (sql.accept('set', 'default')) column.default = sql.until(',');
  else if (sql.accept('drop', 'default')) column.default = undefined;
  else if (sql.accept('set', 'not', 'null')) column.notNull = true;
  else if (sql.accept('add', 'generated')) generation(sql, column);
  return column;
}

function renameOrDrop(sql: SqlReader, declared: Declaration): void {
  sql.next();
  if (sql.at('constraint', 'to')) return;
  sql.accept('column');
  sql.accept('if', 'exists');
  (declared.renamed ??= new Map()).set(sql.name() ?? '', sql.accept('to') ? sql.name() : undefined);
}

function alterTable(sql: SqlReader, declared: Declaration): void {
  do {
    if (sql.accept('add')) {
      sql.accept('column');
      sql.accept('if', 'not', 'exists');
      element(sql, declared);
    } else if (sql.accept('alter')) declared.columns.push(alterColumn(sql));
    else if (sql.at('rename', 'drop')) renameOrDrop(sql, declared);
    else if (sql.accept('of')) declared.ofType = sql.qualifiedName();
    else if (sql.accept('inherit')) declared.parents.push(sql.qualifiedName() ?? declared.table);
    else if (sql.accept('attach', 'partition')) {
      declared.parents.push(declared.table);
      declared.table = sql.qualifiedName() ?? declared.table;
      declared.isPartition = true;
    }
    sql.until(',');
  } while (sql.accept(','));
}

function uniqueIndex(sql: SqlReader, name: string | undefined): KeyClause[] {
  sql.until('(');
  const parts = sql.list(() => {
    const column = sql.name();
    return column === undefined || sql.at('(', '.') ? null : column;
  });
  sql.until('where');
  if (!parts || sql.at('where') || !parts.every((part) => part !== null)) return [];
  return [{ kind: 'unique', name, columns: parts }];
}

function statement(sql: SqlReader, entry: Entry): Declaration | undefined {
  const declare = (fill: (declared: Declaration) => unknown): Declaration | undefined => {
    const table = relationName(sql);
    const declared = table && { entry, table, columns: [], keys: [], parents: [] };
    if (declared) fill(declared);
    return declared;
  };
  if (acceptAlterTable(sql)) return declare((declared) => alterTable(sql, declared));
  if (!acceptCreate(sql)) return undefined;
  if (sql.accept('table')) return declare((declared) => createTable(sql, declared));
  if (sql.accept('view')) return declare((declared) => (declared.query = viewQuery(sql, 'as')));
  if (sql.accept('unique', 'index')) {
    sql.accept('concurrently');
    const name = sql.at('on') ? undefined : relationName(sql)?.name;
    return sql.accept('on') ? declare(({ keys }) => keys.push(...uniqueIndex(sql, name))) : undefined;
  }
  // Old versions turn a table into a view with this rule.
  if (sql.accept('rule') && sql.name() === '_RETURN' && sql.accept('as', 'on', 'select', 'to')) {
    return declare((declared) => (declared.query = viewQuery(sql, 'instead')));
  }
  return undefined;
}

/** What the SQL of an entry says about tables. Whatever is not understood is passed over. */
export function declarationsOf(entry: Entry): Declaration[] {
  const sql = readerOf(entry);
  const found: Declaration[] = [];
  do {
    const declared = statement(sql, entry);
    if (declared) found.push(declared);
  } while (sql.nextStatement());
  return found;
}

/** The column list of a `COPY` statement, if it has one. */
export function copyColumnNames(entry: Entry): string[] | undefined {
  const sql = new SqlReader(entry.text('copySql'));
  return sql.accept('copy') && sql.qualifiedName() ? sql.nameList() : undefined;
}
