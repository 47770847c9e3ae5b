import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { mentionsOf } from '../archive/mentions.ts';
import type { Raw } from '../base/bytes.ts';
import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { append } from '../base/lists.ts';
import { catalogOf } from '../catalog/catalog.ts';
import { readerOf } from '../catalog/declarations.ts';
import { partName } from '../catalog/names.ts';
import { parseStatement } from '../sql/ddl.ts';
import { wordsIn } from '../sql/names.ts';
import { SqlReader } from '../sql/reader.ts';
import { hasCode, ignoringErrors, replaceCode, replaceItems, replacePaths } from '../sql/rewrite.ts';
import { readColumn } from '../sql/table-clauses.ts';
import { changeSql, listed, shown, withFields, type Edit, type EditedEntry } from './edits.ts';
import { isAnnotation, isStatistics } from './entry-types.ts';
import { BUILT_IN, RULES, type Rule } from './version-rules.ts';

const TABLE_CONSTRAINT = /^(?:CONSTRAINT \S+ )?(?:CHECK|PRIMARY KEY|UNIQUE|FOREIGN KEY|EXCLUDE)\b/;
const INHERITED_NOT_NULL = /^(?:CONSTRAINT \S+ )?NOT NULL (\S+)/;
const GENERATED = / GENERATED ALWAYS AS\s*\(_*\)(?: (?:STORED|VIRTUAL))?/;

/** Rewrites or leaves out what a server of another version refuses. A table keeps its rows, whatever else it loses. */
export class TargetVersion implements Edit {
  private readonly leftOut = new Set<number>();
  /** The qualified names of the types and functions that the server will not have. */
  private readonly missing = new Set<string>();
  /** The constraints that are left out of their tables, and by table, the columns that have become text. */
  private readonly constraints = new Set<string>();
  private readonly retyped = new Map<number, string[]>();
  private readonly withoutPrivileges = new Set<number>();
  /** The qualified names of the indexes of exclusion constraints. */
  private readonly exclusions = new Set<string>();
  /** The objects of which each thing is to be said. */
  private readonly findings = new Map<string, string[]>();
  private hasStatistics = false;

  constructor(
    private readonly archive: Archive,
    private readonly version: number,
    private readonly job: Job,
  ) {}

  apply(entry: EditedEntry): EditedEntry | undefined {
    const { version } = this;
    const { type } = entry;
    if (version >= 19 && !entry.standardStrings)
      throw new DumpError(
        'unsupported',
        'This dump needs standard_conforming_strings = off, which PostgreSQL 19 has no more.',
      );
    if (isStatistics(type) && version < (type === 'STATISTICS DATA' ? 18 : 19))
      return void (this.hasStatistics = true);
    const isTable = type === 'TABLE' || type === 'FOREIGN TABLE';
    if (isTable) this.checkTable(entry);
    const refusal = isTable ? undefined : (this.refusedSyntax(entry) ?? this.refusedNeed(entry));
    if (refusal !== undefined) return this.leaveOut(entry, refusal);

    const multirange =
      type === 'TYPE' && version < 14 && /multirange_type_name = ([^,\n]+)/.exec(entry.text('sql'));
    if (multirange) this.missing.add(new SqlReader(multirange[1]!).path().join('.'));
    const rewritten = (
      sql: Raw | null | undefined,
      further = (text: string): string => text,
    ): Raw | undefined =>
      sql ? changeSql(entry, sql, (text) => further(this.rewritten(entry, text))) : undefined;
    const hasMethod = version >= (entry.relationKind === 'p' ? 17 : 12);
    const hasOwner = version >= 14 || entry.raw('owner') !== 'pg_database_owner';
    return withFields(entry, {
      sql: rewritten(entry.raw('sql'), (text) =>
        isTable ? this.table(entry, text) : this.guarded(entry, this.attached(entry, text)),
      ),
      dropSql: rewritten(entry.raw('dropSql')),
      ownerSql: hasOwner ? rewritten(entry.ownerSql) : '',
      owner: hasOwner ? undefined : null,
      accessMethod: hasMethod ? undefined : null,
    });
  }

  finish(): void {
    const say = (message: string): void => this.job.onNotice?.({ code: 'target-version', message });
    for (const [finding, objects] of this.findings)
      say(`For PostgreSQL ${this.version}, ${finding}: ${listed(new Set(objects))}.`);
    if (this.hasStatistics)
      say(`PostgreSQL ${this.version} cannot load these planner statistics. Run ANALYZE afterwards.`);
    if (this.version < 13)
      say('Run the script with a psql of version 13.22 or later, which knows \\restrict.');
  }

  /** The major version of the dumped server, or 0. */
  private get source(): number {
    return parseInt(this.archive.header.serverVersion ?? '0');
  }

  private note(finding: string, object: string): void {
    append(this.findings, finding, object);
  }

  private leaveOut(entry: Entry, reason: string): undefined {
    this.leftOut.add(entry.id);
    if (!isAnnotation(entry.type)) this.missing.add(entry.qualifiedName.replace(/\(.*/s, ''));
    if (reason) this.note(`these are left out, as ${reason}`, entry.reference.label);
    return undefined;
  }

  private rulesFor({ type }: Entry): Rule[] {
    return RULES.filter(({ since, types }) => this.version < since && types.test(type));
  }

  private refusedSyntax(entry: Entry): string | undefined {
    const { type, standardStrings } = entry;
    if (entry.hasData || type.startsWith('BLOB')) return undefined;
    const sql = entry.text('sql');
    const rule = this.rulesFor(entry).find(
      ({ pattern, replacement }) => !replacement && hasCode(sql, pattern, { standardStrings }),
    );
    const lacking = rule?.lost ?? (isAnnotation(type) ? undefined : this.unknownIn(entry, sql));
    return lacking && `it has no ${lacking}`;
  }

  private rewritten(entry: Entry, sql: string): string {
    const { standardStrings } = entry;
    for (const { pattern, replacement, lost, outermost, dropsPrivileges } of this.rulesFor(entry)) {
      const changed = replacement
        ? replaceCode(sql, pattern, replacement, { standardStrings, outermost })
        : sql;
      if (changed === sql) continue;
      if (lost) this.note(`these lose ${lost}`, entry.reference.label);
      if (dropsPrivileges) this.withoutPrivileges.add(entry.id);
      sql = changed;
    }
    return sql;
  }

  /** PostgreSQL 17.10 refuses to attach the index of an exclusion constraint, even from its own dump. */
  private attached(entry: Entry, sql: string): string {
    const { type, schema, standardStrings } = entry;
    if (this.version !== 17) return sql;
    if (type === 'CONSTRAINT' && hasCode(sql, /\bEXCLUDE USING\b/, { standardStrings }))
      this.exclusions.add(`${schema}.${partName(entry, catalogOf(this.archive).tableOf(entry))}`);

    if (type !== 'INDEX ATTACH' || !this.exclusions.has(entry.qualifiedName)) return sql;
    this.note(
      "these exclusion constraints hold, but some releases cannot attach them to their parent's",
      entry.qualifiedName,
    );
    return `-- If this release can attach it:\n${ignoringErrors(sql, 'invalid_object_definition')}`;
  }

  /** An older server has an older version of each extension, which may lack the object of a grant. */
  private guarded(entry: Entry, sql: string): string {
    const object =
      entry.type === 'ACL' && this.version < this.source && parseStatement(readerOf(entry)).object;
    if (!object || !object.schema || mentionsOf(this.archive).extensionsMaking(entry, object).length === 0)
      return sql;
    return `-- If this version of the extension has it:\n${ignoringErrors(sql, 'undefined_table OR undefined_function OR undefined_column')}`;
  }

  private checkTable(entry: Entry): void {
    const options = { standardStrings: entry.standardStrings, outermost: true };
    if (this.version >= 11 || !hasCode(entry.text('sql'), /\bPARTITION BY HASH\b/, options)) return;
    throw new DumpError(
      'unsupported',
      `PostgreSQL 10 has no hash partitions, so it cannot hold ${entry.qualifiedName}.`,
    );
  }

  /** Why the entry follows another that is left out or changed. Empty where that goes without saying. */
  private refusedNeed(entry: Entry): string | undefined {
    const { type } = entry;
    if (type === 'COMMENT' && entry.tagStartsWith('CONSTRAINT ')) {
      const name = new SqlReader(entry.name, true, 'CONSTRAINT '.length).name() ?? '';
      if (this.constraints.has(name) || (this.version < 18 && /_not_null\d*$/.test(name))) return '';
    }
    if (entry.hasData) return undefined;
    const partitioned =
      this.version < 17 &&
      /^(?:INDEX|.*CONSTRAINT|TRIGGER|TABLE ATTACH)$/.test(type) &&
      this.refusedByPartitions(entry);
    if (partitioned) return `it has no ${partitioned}`;
    if (this.leftOut.size + this.retyped.size + this.withoutPrivileges.size === 0) return undefined;
    const { dependencies } = entry;
    if (type === 'ACL' && this.withoutPrivileges.has(dependencies[0]!)) return '';
    if (type !== 'TABLE ATTACH' && dependencies.some((id) => this.leftOut.has(id)))
      return isAnnotation(type) || type.endsWith('DATA') || type.endsWith('ATTACH')
        ? ''
        : 'they need what is left out';
    const columns = isAnnotation(type) ? [] : dependencies.flatMap((id) => this.retyped.get(id) ?? []);
    const words = columns.length > 0 ? wordsIn(entry.text('sql'), entry.standardStrings, 0) : undefined;
    return columns.some((name) => words!.has(name)) ? 'they use a column that has become text' : undefined;
  }

  private refusedByPartitions(entry: Entry): string | undefined {
    const { version } = this;
    const { type } = entry;
    const has = (pattern: RegExp): boolean =>
      hasCode(entry.text('sql'), pattern, { standardStrings: entry.standardStrings });
    if (type === 'TABLE ATTACH') return version < 11 && has(/\bDEFAULT;/) ? 'default partitions' : undefined;
    if (version >= 13 && !/\bEXCLUDE\b/i.test(entry.raw('sql') ?? '')) return undefined;
    const table = catalogOf(this.archive).tableOf(entry);
    if (
      version < 12 &&
      table?.foreignKeys.some((key) => key.entry.id === entry.id && key.target?.partitioned)
    )
      return 'keys to a partitioned table';
    if (!table?.partitioned || type === 'CHECK CONSTRAINT') return undefined;
    const isRefused =
      version < 11 || has(/\bEXCLUDE USING\b/) || (version < 13 && has(/\bBEFORE\b[^;]*\bFOR EACH ROW\b/));
    return isRefused ? `such ${type.toLowerCase()} on a partitioned table` : undefined;
  }

  /** The first type or function in some SQL that the server will not have. */
  private unknownIn(entry: Entry, sql: string, isType = false): string | undefined {
    // On an older source, such a name is one of the user's own.
    const { source } = this;
    const found: string[] = [];
    replacePaths(sql, entry.standardStrings, ({ path, before, isObject }) => {
      const name = path.map((part) => shown(entry, part)).join('.');
      const bare = name.replace(/^pg_catalog\./, '');
      const mayBeType =
        isType ||
        isObject ||
        before[0] === 'collate' ||
        /^(?:FUNCTION|PROCEDURE|TYPE|DOMAIN)$/.test(entry.type);
      const since = (isObject && BUILT_IN.get(`${bare}(`)) || (mayBeType && BUILT_IN.get(bare)) || 0;
      if (
        (since > this.version && since <= source) ||
        ((isType || (isObject && entry.type.endsWith('TABLE'))) && this.missing.has(name))
      )
        found.push(bare);
      return undefined;
    });
    return found[0];
  }

  private table(entry: Entry, sql: string): string {
    const { standardStrings } = entry;
    const options = { standardStrings, outermost: true };
    const head = new SqlReader(sql, standardStrings);
    head.until('table');
    head.next();
    const table = head.until('(', 'of', 'partition');
    const later: string[] = [];
    const changed = replaceItems(sql, standardStrings, (item) => {
      const reader = new SqlReader(item, standardStrings);
      const name = reader.accept('constraint') ? shown(entry, reader.name() ?? '') : undefined;
      if (hasCode(item, TABLE_CONSTRAINT, options)) {
        const unknown =
          this.version < 18 && hasCode(item, /\bNOT ENFORCED\b/, options)
            ? 'NOT ENFORCED'
            : this.unknownIn(entry, item);
        if (!unknown) return item;
        this.constraints.add(name ?? '');
        this.note(
          `these are left out, as it has no ${unknown}`,
          `CONSTRAINT ${entry.qualifiedName} ${name ?? ''}`.trim(),
        );
        return '';
      }
      if (this.version < 18) {
        const noteName = (_: string, named: string): string => (
          this.constraints.add(shown(entry, new SqlReader(named).name()!)),
          ''
        );
        item = replaceCode(item, /\bCONSTRAINT (\S+) (?=NOT NULL\b)/, noteName, options);
        const setLater = (_: string, column: string): string => (
          later.push(`ALTER TABLE ${table} ALTER COLUMN ${column} SET NOT NULL;\n`),
          ''
        );
        item = replaceCode(item, INHERITED_NOT_NULL, setLater, options);
      }
      return item && this.column(entry, item);
    });
    return changed + later.join('');
  }

  private column(entry: Entry, item: string): string {
    const { version } = this;
    const options = { standardStrings: entry.standardStrings, outermost: true };
    const column = readColumn(new SqlReader(item, entry.standardStrings));
    if (!column) return item;
    const name = shown(entry, column.name);
    const note = (finding: string): void => this.note(finding, `${entry.qualifiedName}.${name}`);
    const without = (pattern: RegExp): string => replaceCode(item, pattern, () => '', options);
    const unknown = (text: string | undefined, isType = false): string | undefined =>
      text && this.unknownIn(entry, text, isType);
    const type = unknown(column.type, true);
    const value = column.default && (type ?? unknown(column.default));
    if (value) {
      item = without(/ DEFAULT(?= )/).replace(` ${column.default}`, '');
      note(`these columns lose their default, as it has no ${value}`);
    }
    if (unknown(column.collation, true)) {
      item = without(/ COLLATE \S+/);
      note(`these columns lose their collation ${column.collation}`);
    }
    if (column.generated !== undefined) {
      const lacking = version < 12 ? 'generated columns' : (type ?? unknown(column.generated));
      if (lacking) {
        item = replaceCode(without(GENERATED), / NOT NULL\b/, () => '', options);
        note(`these generated columns are NULL, as it has no ${lacking}`);
      } else if (version < 18 && !hasCode(item, /\) STORED\b/, options)) {
        item = replaceCode(
          item,
          GENERATED,
          (clause) => `${clause.replace(/\s+VIRTUAL$/i, '')} STORED`,
          options,
        );
        note('these virtual columns are stored');
      }
    }
    if (!type) return item;
    append(this.retyped, entry.id, name);
    note(`these columns become text, as it has no ${type}`);
    return item.replace(` ${column.type}`, ' text');
  }
}
