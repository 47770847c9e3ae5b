// What the SQL of a table or a domain demands of a column, beyond its type and its keys.

import type { Archive } from '../../archive/archive.ts';
import type { Entry } from '../../archive/entry.ts';
import type { Column, Table } from '../../catalog/model.ts';
import { lineage } from '../../catalog/relations.ts';
import { companionsOf } from '../../script/family.ts';
import { SqlReader } from '../../sql/reader.ts';
import { tokenize } from '../../sql/tokens.ts';

function mentions(sql: string, column: string): boolean {
  return [...tokenize(sql)].some(
    ({ kind, value }) => (kind === 'word' || kind === 'name') && value === column,
  );
}

/** The bracket that follows each run of these words, with the name of the constraint that it belongs to. */
function* clauses(entry: Entry, ...words: string[]): Generator<{ name?: string; text: string }> {
  const sql = new SqlReader(entry.text('sql'), entry.standardStrings);
  for (let name; sql.token;) {
    if (sql.accept('constraint')) name = sql.name();
    else if (sql.accept(...words)) {
      while (sql.token && !sql.at('(', ';')) sql.next();
      yield { name, text: sql.skip() };
    } else if (sql.next()!.value === ',') name = undefined;
  }
}

/** The SQL of the table and of those that it inherits from. */
function definitionsOf(table: Table): Entry[] {
  const family = [...lineage(table, ({ parents }) => parents)];
  return family.flatMap(({ definition, attachments }) => [
    ...(definition ? [definition] : []),
    ...attachments,
  ]);
}

/** The column itself, and the generated ones that follow it. */
function withGenerated(table: Table, column: string): string[] {
  const following = table.columns.filter(({ generated }) => generated && mentions(generated, column));
  return [column, ...following.map(({ name }) => name)];
}

export function isPartitionKey(table: Table, column: string): boolean {
  return [...lineage(table, ({ parents }) => parents)].some(
    ({ partitioned, definition }) =>
      partitioned && [...clauses(definition!, 'partition', 'by')].some(({ text }) => mentions(text, column)),
  );
}

/** Whether a key, a unique index of any kind or an exclusion constraint has it, and whether that counts NULL as a value. */
export function uniquenessOf(table: Table, column: string): { isUnique: boolean; nullsClash: boolean } {
  const names = withGenerated(table, column);
  const has = ({ text }: { text: string }): boolean => names.some((name) => mentions(text, name));
  const entries = new Set(
    table.keys.flatMap((key) => (names.some((name) => key.columns.includes(name)) ? key.entry : [])),
  );
  for (const entry of definitionsOf(table))
    if ([...clauses(entry, 'unique', 'index'), ...clauses(entry, 'exclude')].some(has)) entries.add(entry);
  return {
    isUnique: entries.size > 0,
    nullsClash: [...entries].some((entry) => /\bNULLS NOT DISTINCT\b/i.test(entry.text('sql'))),
  };
}

/** The domain that is the column's type, and those that this is built on, each with its later constraints. */
function domainEntries(archive: Archive, table: Table, type: string | undefined): Entry[] {
  const found = new Set<Entry>();
  for (let wanted = new SqlReader(type ?? '').qualifiedName(); wanted;) {
    const { schema, name } = wanted;
    const domain = archive.entries.find(
      (entry) =>
        entry.type === 'DOMAIN' &&
        entry.name === name &&
        (schema ?? entry.schema) === entry.schema &&
        entry.database === table.database,
    );
    if (!domain || found.has(domain)) break;
    found.add(domain);
    const sql = new SqlReader(domain.text('sql'), domain.standardStrings);
    while (sql.token && !sql.accept('as')) sql.next();
    wanted = sql.qualifiedName();
  }
  return [...found].flatMap((domain) => [
    domain,
    ...companionsOf(archive, domain).filter(({ type }) => type.endsWith('CONSTRAINT')),
  ]);
}

export function isNullable(
  archive: Archive,
  table: Table,
  { name, type, notNull, isDomain }: Column & { isDomain?: boolean },
): boolean {
  if (notNull || table.primaryKey?.columns.includes(name)) return false;
  const following = withGenerated(table, name);
  if (table.columns.some((other) => other.notNull && following.includes(other.name))) return false;
  return (
    !isDomain ||
    !domainEntries(archive, table, type).some((entry) => /(?<!IS )\bNOT NULL\b/i.test(entry.text('sql')))
  );
}

/** The names of the CHECK constraints that look at the column. */
export function checksOn(archive: Archive, table: Table, column: Column & { isDomain?: boolean }): string[] {
  const names = withGenerated(table, column.name);
  const checksIn = (entries: Entry[], wanted: string[]): string[] =>
    entries
      .filter(({ type }) => /^(TABLE|DOMAIN|(CHECK )?CONSTRAINT)$/.test(type))
      .flatMap((entry) => [...clauses(entry, 'check')])
      .filter(({ text }) => wanted.some((name) => mentions(text, name)))
      .map(({ name, text }) => name ?? `CHECK ${text}`);
  const domains = column.isDomain ? domainEntries(archive, table, column.type) : [];
  return [...checksIn(definitionsOf(table), names), ...checksIn(domains, ['value'])];
}
