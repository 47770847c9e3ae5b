import type { Archive } from '../archive/archive.ts';
import type { Entry } from '../archive/entry.ts';
import { isFoundByName, mentionsOf } from '../archive/mentions.ts';
import { catalogOf } from '../catalog/catalog.ts';
import type { Table } from '../catalog/model.ts';
import { isDatabase, isLargeObjectEntry, isRoutine, isSetting } from '../script/entry-types.ts';
import { provides } from '../sql/extensions.ts';
import { wordsIn } from '../sql/names.ts';

/** Rows are loaded by themselves, and the rest belongs to a cluster or reaches outside it. */
const NEVER = /^(.* DATA|SUBSCRIPTION.*|TABLESPACE|ROLE.*|DROP.*|pg_largeobject.*)$/;
/** They change what the system catalogs say, and no other answer. */
const CATALOG_ONLY =
  /^(COMMENT|SECURITY LABEL|DEFAULT ACL|FK CONSTRAINT|(EVENT )?TRIGGER|PUBLICATION.*|STATISTICS|USER MAPPING)$/;

/** Words by which SQL can reach an object without naming it. */
const REACHES_ALL =
  /^(execute|information_schema|pg_(?!catalog$|typeof$|sleep|backend_pid$|size_pretty$|settings$|show_all|database$|timezone_|is_in_rec|largeobject$|input_|column_size$).+|to_reg.+|has_.+_privilege|(sh)?obj_description|col_description|(schema|database)_to_xml.*)$/;

/** These take long to create, and change no answer of SQL that does not name a part of them. */
const CREATED_ON_USE =
  /^(btree_gi(n|st)|citext|hstore|ltree|pg_buffercache|pg_stat_statements|pg_trgm|pgcrypto|postgis|unaccent|uuid-ossp|vector)$/;
/** The only operators of theirs that take built-in types: those of pg_trgm and btree_gist. */
const EXTENSION_OPERATORS = /%|<->/g;

/**
 * Tells which definitions some SQL may need, since creating those of 20,000 tables takes minutes. It goes by bare
 * names, and so errs only on the side of too many.
 */
export class NeededEntries {
  /** In TOC order, which is an order that loads. */
  readonly all: Entry[] = [];
  private readonly always: Entry[] = [];
  private readonly onUse: Entry[] = [];

  constructor(
    private readonly archive: Archive,
    private readonly database: string | undefined,
  ) {
    const catalog = catalogOf(archive);
    for (const entry of archive.entries) {
      if (entry.database !== database || !this.isDefinition(entry)) continue;
      const { type } = entry;
      this.all.push(entry);
      if (
        isFoundByName(type) ||
        (type === 'ACL' ? !entry.name.startsWith('SCHEMA ') : CATALOG_ONLY.test(type))
      )
        continue;
      if (type === 'EXTENSION' && CREATED_ON_USE.test(entry.name)) this.onUse.push(entry);
      else if (!catalog.tableOf(entry)) this.always.push(entry);
    }
  }

  get extensions(): string[] {
    return this.all.filter(({ type }) => type === 'EXTENSION').map(({ name }) => name);
  }

  /** The entries that have one of these names. */
  named(names: Iterable<string>): Entry[] {
    const mentions = mentionsOf(this.archive);
    return [...names]
      .flatMap((name) => mentions.named(name))
      .filter((entry) => entry.database === this.database && this.isDefinition(entry));
  }

  /** What `sql` and these tables need, in TOC order. */
  of(sql: string, tables: readonly Table[] = []): Entry[] {
    const catalog = catalogOf(this.archive);
    const names = wordsIn(sql);
    if (reachesAll(names)) return this.all;
    // Both sets are queues too: what is added while one is walked is visited in turn.
    const reached = new Set([...this.named(names), ...tables.flatMap(ownEntries)]);
    const words = new Set([
      ...names,
      ...(sql.match(EXTENSION_OPERATORS) ?? []),
      ...tables.map(({ name }) => name),
    ]);
    const visit = (entries: Set<Entry>, isRun: boolean): boolean => {
      for (const entry of entries) {
        const text = entry.text('sql');
        const mentioned = wordsIn(text, entry.standardStrings);
        for (const word of [...mentioned, ...(text.match(EXTENSION_OPERATORS) ?? [])]) words.add(word);
        const table = catalog.tableOf(entry);
        if (isRun && (isRoutine(entry.type) || table?.query) && reachesAll(mentioned)) return false;
        const more = this.named(mentioned);
        if (table && isOwn(table, entry)) {
          more.push(...table.attachments.filter(({ type }) => !CATALOG_ONLY.test(type)));
          more.push(...[...table.parents, ...table.children].flatMap(ownEntries));
        }
        for (const other of more) entries.add(other);
      }
      return true;
    };
    const base = new Set(this.always);
    if (!visit(reached, true) || !visit(base, false)) return this.all;
    const used = [...words];
    for (const entry of this.onUse) {
      const { name } = entry;
      if (used.some((word) => provides(name, word) || provides(name, word, true))) base.add(entry);
    }
    return this.all.filter((entry) => reached.has(entry) || base.has(entry));
  }

  private isDefinition(entry: Entry): boolean {
    const { type } = entry;
    // In a data-only dump, the rows stand for the table.
    if (type === 'TABLE DATA') return isOwn(catalogOf(this.archive).tableOf(entry)!, entry);
    return !isSetting(type) && !isDatabase(type) && !NEVER.test(type) && !isLargeObjectEntry(entry, type);
  }
}

function ownEntries(table: Table): Entry[] {
  return table.definition ? [table.definition] : table.data.slice(0, 1);
}

function isOwn(table: Table, entry: Entry): boolean {
  return ownEntries(table)[0] === entry;
}

function reachesAll(names: ReadonlySet<string>): boolean {
  return [...names].some((name) => REACHES_ALL.test(name));
}
