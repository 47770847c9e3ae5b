import type { Entry } from '../archive/entry.ts';
import type { QualifiedName, SqlReader } from '../sql/reader.ts';
import { acceptAlterTable, acceptCreate, readerOf, relationName } from './declarations.ts';

/** What an entry is about: a table, an index or sequence (a member), or a member and the table that has it. */
export interface Subject {
  table?: QualifiedName;
  member?: QualifiedName;
}

function tableOfColumn(sql: SqlReader): QualifiedName | undefined {
  const path = sql.path();
  return path.length > 1 ? { schema: path.at(-3), name: path.at(-2)! } : undefined;
}

function tableAfter(sql: SqlReader, keyword: string): QualifiedName | undefined {
  sql.until(keyword);
  return sql.accept(keyword) ? relationName(sql) : undefined;
}

function created(sql: SqlReader): Subject {
  if (sql.accept('index') || sql.accept('unique', 'index')) {
    sql.accept('concurrently');
    const member = sql.at('on') ? undefined : relationName(sql);
    return { member, table: tableAfter(sql, 'on') };
  }
  if (sql.accept('sequence')) return { member: relationName(sql) };
  if (sql.accept('view')) return { table: relationName(sql) };
  if (sql.at('trigger', 'policy')) return { table: tableAfter(sql, 'on') };
  if (sql.at('rule')) return { table: tableAfter(sql, 'to') };
  return sql.at('statistics') ? { table: tableAfter(sql, 'from') } : {};
}

/** What follows `ON` in a comment, label or grant. */
function described(sql: SqlReader): Subject {
  if (!sql.accept('foreign')) sql.accept('materialized');
  if (sql.accept('table') || sql.accept('view')) return { table: sql.qualifiedName() };
  if (sql.accept('column')) return { table: tableOfColumn(sql) };
  if (sql.accept('index') || sql.accept('sequence')) return { member: sql.qualifiedName() };
  if (sql.at('constraint', 'trigger', 'policy', 'rule')) return { table: tableAfter(sql, 'on') };
  const name = sql.qualifiedName();
  return sql.at('to', 'from') ? { table: name } : {};
}

function alteredTable(sql: SqlReader, entry: Entry): Subject {
  const table = relationName(sql);
  if (sql.accept('attach', 'partition')) return { table: sql.qualifiedName() };
  return entry.type === 'SEQUENCE' ? { table, member: { schema: undefined, name: entry.name } } : { table };
}

/** Reads only the first few words of the SQL. */
export function subjectOf(entry: Entry): Subject {
  if (entry.type === 'SEQUENCE SET') return { member: { schema: undefined, name: entry.name } };
  const sql = readerOf(entry);
  // A grant that the owner did not make starts by changing role.
  while (sql.at('set', 'reset')) sql.nextStatement();
  if (acceptCreate(sql)) return created(sql);
  if (acceptAlterTable(sql)) return alteredTable(sql, entry);
  if (sql.accept('refresh', 'materialized', 'view')) return { table: sql.qualifiedName() };
  if (sql.accept('alter', 'sequence')) {
    const member = relationName(sql);
    return { member, table: sql.accept('owned', 'by') ? tableOfColumn(sql) : undefined };
  }
  if (sql.accept('alter', 'index')) {
    relationName(sql);
    return sql.accept('attach', 'partition') ? { member: sql.qualifiedName() } : {};
  }
  if (!sql.at('comment', 'security', 'grant', 'revoke')) return {};
  sql.until('on');
  return sql.accept('on') ? described(sql) : {};
}
