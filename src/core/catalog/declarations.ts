import type { Entry } from '../archive/entry.ts';
import { parseStatement } from '../sql/ddl.ts';
import { RELATIONS } from '../sql/objects.ts';
import { SqlReader, type QualifiedName } from '../sql/reader.ts';
import type { TableClauses } from '../sql/table-clauses.ts';

/** What one statement of an entry says about a table. */
export interface Declaration extends TableClauses {
  entry: Entry;
}

/** What an entry is about: a table, an index or sequence (a member), or a member and the table that has it. */
export interface Subject {
  table?: QualifiedName;
  member?: QualifiedName;
}

/** These name a table without being a part of it. */
const APART = new Set(['TABLE', 'STATISTICS DATA', 'PROPERTY GRAPH', 'PUBLICATION TABLE']);

export function readerOf(entry: Entry): SqlReader {
  return new SqlReader(entry.text('sql'), entry.standardStrings);
}

/** Whatever is not understood is passed over. */
export function declarationsOf(entry: Entry): Declaration[] {
  const sql = readerOf(entry);
  const found: Declaration[] = [];
  do {
    const clauses = sql.at('create', 'alter') && parseStatement(sql, true).clauses;
    if (clauses) found.push({ ...clauses, entry });
  } while (sql.nextStatement());
  return found;
}

export function subjectOf(entry: Entry): Subject {
  if (entry.type === 'SEQUENCE SET') return { member: { schema: undefined, name: entry.name } };
  const sql = readerOf(entry);
  // A grant that the owner did not make starts by changing role.
  while (sql.at('set', 'reset')) sql.nextStatement();
  const { effect, type, object, ownedBy } = parseStatement(sql);
  if (!object || effect === 'changes-rows' || APART.has(type)) return {};
  if (object.type === 'INDEX' || object.type === 'SEQUENCE')
    return { member: object.name ? object : undefined, table: ownedBy ?? object.table };
  return { table: RELATIONS.has(object.type) ? object : object.table };
}

/** The column list of a `COPY` statement, if it has one. */
export function copyColumnNames(entry: Entry): string[] | undefined {
  const sql = new SqlReader(entry.text('copySql'));
  return sql.accept('copy') && sql.qualifiedName() ? sql.nameList() : undefined;
}
