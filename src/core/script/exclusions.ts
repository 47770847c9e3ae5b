import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { mentionsOf } from '../archive/mentions.ts';
import type { Job } from '../base/job.ts';
import { catalogOf } from '../catalog/catalog.ts';
import { readerOf } from '../catalog/declarations.ts';
import type { Table } from '../catalog/model.ts';
import { parseStatement } from '../sql/ddl.ts';
import { changeSql, listed, withFields, type Edit } from './edits.ts';
import { isAnnotation, isStatistics } from './entry-types.ts';
import { withPartitionParents, withPartitions } from './family.ts';

/** Names in which `*` and `?` are wildcards. As in pg_dump, case counts only in double quotes, or for an exact match. */
class Patterns {
  private readonly expressions: Map<string, RegExp>;
  private readonly unmatched: Set<string>;

  constructor(patterns: readonly string[]) {
    const literal = (text: string): string => text.replace(/[^\w]/g, (sign) => `\\${sign}`);
    const source = (pattern: string): string =>
      pattern.replace(/"((?:[^"]|"")*)"|[^]/g, (sign, quoted?: string) => {
        if (quoted !== undefined) return literal(quoted.replaceAll('""', '"'));
        return sign === '*' ? '.*' : sign === '?' ? '.' : literal(sign.toLowerCase());
      });
    this.expressions = new Map(patterns.map((pattern) => [pattern, new RegExp(`^${source(pattern)}$`, 's')]));
    this.unmatched = new Set(patterns);
  }

  match({ schema, name }: Pick<Table, 'schema' | 'name'>): boolean {
    const matching = [...this.expressions].filter(([pattern, expression]) =>
      [name, ...(pattern.includes('.') ? [`${schema || 'public'}.${name}`] : [])].some(
        (form) => form === pattern || expression.test(form),
      ),
    );
    for (const [pattern] of matching) this.unmatched.delete(pattern);
    return matching.length > 0;
  }

  report(kind: string, job: Job): void {
    for (const pattern of this.unmatched)
      job.onNotice?.({ code: 'no-match', message: `No ${kind} named "${pattern}" was found to exclude.` });
  }
}

/** Leaves out the rows of tables and of their partitions, and the statistics that quote them. */
export function withoutTableData(archive: Archive, names: readonly string[], job: Job): Edit {
  const catalog = catalogOf(archive);
  const patterns = new Patterns(names);
  const isEmptied = (table: Table | undefined): boolean =>
    !!table && withPartitionParents(table).filter((member) => patterns.match(member)).length > 0;

  function withKeyUnchecked(entry: Entry): Entry | undefined {
    const table = catalog.tableOf(entry);
    const target = table?.foreignKeys.find((key) => key.entry.id === entry.id)?.target;
    if (!table || !target || isEmptied(table) || !withPartitions(target).some(isEmptied)) return entry;
    // Before version 18, a partitioned table's key cannot be left unchecked.
    const fate = table.partitioned ? 'left out' : 'added as NOT VALID';
    const message = `Foreign key ${entry.qualifiedName} is ${fate}, as it refers to excluded rows of ${target.qualifiedName}.`;
    job.onNotice?.({ code: 'foreign-key-left-out', message });
    const unchecked = (sql: string): string =>
      /NOT (?:VALID|ENFORCED);\s*$/i.test(sql) ? sql : sql.replace(/;\s*$/, ' NOT VALID$&');
    return table.partitioned
      ? undefined
      : withFields(entry, { sql: changeSql(entry, entry.raw('sql')!, unchecked) });
  }

  const leftOut = new Set<number>();
  return {
    apply(entry) {
      const { type } = entry;
      if (type === 'FK CONSTRAINT') {
        const edited = withKeyUnchecked(entry);
        if (!edited) leftOut.add(entry.id);
        return edited;
      }
      if (type === 'COMMENT' && leftOut.size > 0 && leftOut.has(entry.dependencies[0]!)) return undefined;
      if (type === 'SEQUENCE SET') return patterns.match(entry) ? undefined : entry;
      const subject = isStatistics(type) ? archive.entry(entry.dependencies[0] ?? 0) : entry;
      const holdsValues = type.endsWith(' DATA');
      return subject && holdsValues && isEmptied(catalog.tableOf(subject)) ? undefined : entry;
    },
    finish() {
      for (const table of catalog.tables) patterns.match(table);
      patterns.report('table', job);
    },
  };
}

/** As in pg_dump, what uses an extension stays: the server may have it already. */
export function withoutExtensions(archive: Archive, names: readonly string[], job: Job): Edit {
  const mentions = mentionsOf(archive);
  const patterns = new Patterns(names);
  const isExcluded = (entry: Entry): boolean => entry.type === 'EXTENSION' && patterns.match(entry);
  const [users, tables] = [new Set<string>(), new Set<string>()];

  function isPartOfOne(entry: Entry): boolean {
    const { type } = entry;
    if (!isAnnotation(type) && !/^(TABLE DATA|SEQUENCE SET|STATISTICS DATA)$/.test(type)) return false;
    const subject = isAnnotation(type) ? parseStatement(readerOf(entry)).object : entry;
    if (subject?.type === 'EXTENSION') return patterns.match({ schema: '', name: subject.name });
    const makers = subject ? mentions.extensionsMaking(entry, subject) : [];
    return makers.length > 0 && makers.every(isExcluded);
  }

  return {
    apply(entry) {
      if (isExcluded(entry)) return undefined;
      if (isPartOfOne(entry)) {
        if (entry.hasData) tables.add(entry.qualifiedName);
        return undefined;
      }
      if (entry.section === 'data' || entry.section === 'none') return entry;
      for (const mention of mentions.of(entry, true))
        if (isExcluded(mention.entry)) users.add(`${entry.reference.label} (${mention.entry.name})`);
      return entry;
    },
    finish() {
      archive.entries.forEach(isExcluded);
      patterns.report('extension', job);
      const say = (message: string): void => job.onNotice?.({ code: 'excluded-extension', message });
      if (tables.size > 0) say(`Left out the rows of an excluded extension's own tables: ${listed(tables)}.`);
      if (users.size > 0) say(`These seem to need an excluded extension on the server: ${listed(users)}.`);
    },
  };
}
