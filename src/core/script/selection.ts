import type { Archive } from '../archive/archive.ts';
import { entryById, type Entry, type Section } from '../archive/entry.ts';
import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { quoteCommand } from '../base/quoting.ts';
import {
  isAnnotation,
  isDatabase,
  isLargeObjectEntry,
  isPrivilege,
  isRelation,
  isRoutine,
  isSetting,
  isStatistics,
  loadsViaRoot,
} from './entry-types.ts';
import type { Filters, NameFilters } from './settings.ts';

/** The parts of an entry that are wanted, as bits. Zero leaves it out. */
export type Parts = number;
export const DEFINITION = 1;
export const DATA = 2;
export const STATISTICS = 4;

export interface Choice {
  entry: Entry;
  parts: Parts;
}

type NameKind = keyof NameFilters;

const NAME_KINDS: Record<NameKind, string> = {
  schemas: 'schema',
  excludedSchemas: 'schema',
  tables: 'table',
  indexes: 'index',
  functions: 'function',
  triggers: 'trigger',
};

export const NAME_FLAGS: Record<NameKind, string> = {
  schemas: '-n',
  excludedSchemas: '-N',
  tables: '-t',
  indexes: '-I',
  functions: '-P',
  triggers: '-T',
};

/** Most of a long TOC is of these types, which no switch leaves out. */
const ORDINARY_TYPES = new Set([
  'TABLE',
  'TABLE DATA',
  'INDEX',
  'CONSTRAINT',
  'FK CONSTRAINT',
  'SEQUENCE',
  'DEFAULT',
  'FUNCTION',
]);

/** The filter that tests the names of entries of this type. */
export function nameKindOf(type: string): NameKind | undefined {
  if (isRelation(type) || /^(TABLE DATA|MATERIALIZED VIEW DATA|SEQUENCE|SEQUENCE SET)$/.test(type)) {
    return 'tables';
  }
  if (isRoutine(type)) return 'functions';
  return type === 'INDEX' ? 'indexes' : type === 'TRIGGER' ? 'triggers' : undefined;
}

/** What an entry holds, before any filter. */
function partsOf(entry: Entry, type: string): Parts {
  if (isStatistics(type)) return STATISTICS;
  const isDataInSql = type === 'SEQUENCE SET' || isLargeObjectEntry(entry, type);
  return isDataInSql && !entry.hasData ? DATA : ordinaryParts(entry);
}

function ordinaryParts(entry: Entry): Parts {
  if (!entry.hasSql) return entry.hasData ? DATA : 0;
  if (!entry.hasData) return DEFINITION;
  return loadsViaRoot(entry) ? DATA : DEFINITION | DATA;
}

/** Applies pg_restore's filters. Show it every entry once, in order: some answers depend on earlier ones. */
export class Selector {
  private readonly listed: Set<number> | undefined;
  private readonly wantedParts: Parts;
  private readonly namesObjects: boolean;
  private readonly namesAnything: boolean;
  private readonly filtersByPartsAlone: boolean;
  private readonly matched = new Set<string>();
  /** The entries whose comments and privileges follow them past a filter on names. */
  private readonly chosen = new Set<number>();
  private section: Section = 'pre-data';

  constructor(
    private readonly archive: Archive,
    private readonly filters: Filters,
  ) {
    const { list, schemas, excludedSchemas, tables, indexes, functions, triggers } = filters;
    this.listed = list && new Set(list);
    this.wantedParts =
      (filters.noSchema ? 0 : DEFINITION) |
      (filters.noData ? 0 : DATA) |
      (filters.noStatistics ? 0 : STATISTICS);
    this.namesObjects = [tables, indexes, functions, triggers].some((names) => names?.length);
    this.namesAnything = this.namesObjects || !!schemas?.length || !!excludedSchemas?.length;
    this.filtersByPartsAlone = !this.namesAnything && !list && !filters.sections;
  }

  choose(entry: Entry): Parts {
    const { type } = entry;
    if (this.filtersByPartsAlone && ORDINARY_TYPES.has(type)) return ordinaryParts(entry) & this.wantedParts;
    if (this.filters.sections && entry.section !== 'none') this.section = entry.section;
    const parts = this.wanted(entry, type);
    if (parts && this.namesAnything && type !== 'ACL') this.chosen.add(entry.id);
    return parts;
  }

  /** Once all entries are seen: a name that matched nothing is an error or a hint. */
  checkNames(job: Job): void {
    for (const kind of Object.keys(NAME_KINDS) as NameKind[]) {
      for (const name of this.filters[kind] ?? []) {
        if (this.matched.has(`${kind} ${name}`)) continue;
        const message = `No ${NAME_KINDS[kind]} named "${name}" was found.`;
        const hint = this.hintFor(kind, name);
        if (this.filters.strictNames) throw new DumpError('not-found', message, { hint });
        job.onNotice?.({ code: 'no-match', message: hint ? `${message} ${hint}` : message });
      }
    }
  }

  private wanted(entry: Entry, type: string): Parts {
    const { filters } = this;
    if (isSetting(type)) return 0;
    if (isDatabase(type)) return filters.create ? DEFINITION : 0;
    if (isStatistics(type) && filters.noStatistics) return 0;
    if (this.switchedOff(entry, type)) return 0;
    if (filters.sections?.length && !filters.sections.includes(this.section)) return 0;
    if (this.listed && !this.listed.has(entry.id)) return 0;
    if (isAnnotation(type) && entry.tagStartsWith('DATABASE ')) {
      if (!filters.create) return 0;
    } else if (this.namesAnything && !this.named(entry, type)) return 0;
    return partsOf(entry, type) & this.wantedParts;
  }

  private switchedOff(entry: Entry, type: string): boolean {
    const { filters } = this;
    if (filters.noPrivileges && isPrivilege(type)) return true;
    if (filters.noComments && type === 'COMMENT') return true;
    if (filters.noSecurityLabels && type === 'SECURITY LABEL') return true;
    if (!filters.noPolicies && !filters.noPublications && !filters.noSubscriptions) return false;
    const subject = type === 'COMMENT' || type === 'SECURITY LABEL' ? (entry.raw('tag') ?? '') : type;
    if (subject.startsWith('POLICY') || type === 'ROW SECURITY') return !!filters.noPolicies;
    if (subject.startsWith('PUBLICATION')) return !!filters.noPublications;
    return subject.startsWith('SUBSCRIPTION') && !!filters.noSubscriptions;
  }

  private named(entry: Entry, type: string): boolean {
    if (isAnnotation(type)) return entry.dependencies.some((id) => this.chosen.has(id));
    const { schema } = entry;
    if (this.filters.schemas?.length && !(schema && this.matches('schemas', schema))) return false;
    if (schema && this.matches('excludedSchemas', schema)) return false;
    if (!this.namesObjects) return true;
    if (type !== 'STATISTICS DATA') return this.matches(nameKindOf(type), entry.name);
    return entry.dependencies.some((id) => {
      const subject = this.archive.entry(id);
      return subject && this.matches(nameKindOf(subject.type), subject.name);
    });
  }

  private matches(kind: NameKind | undefined, name: string): boolean {
    if (!kind || !this.filters[kind]?.includes(name)) return false;
    this.matched.add(`${kind} ${name}`);
    return true;
  }

  /** The usual slips: a schema in front, quotes, the wrong case, or no arguments or table. */
  private hintFor(kind: NameKind, name: string): string | undefined {
    if (NAME_KINDS[kind] === 'schema') return undefined;
    const flag = NAME_FLAGS[kind];
    const wanted = name.replaceAll('"', '').toLowerCase();
    const near = this.archive.entries.find((entry) => {
      if (nameKindOf(entry.type) !== kind || entry.name === name) return false;
      const forms = [entry.name, entry.qualifiedName, entry.name.replace(/\(.*|^\S+ /s, '')];
      return forms.some((form) => form.toLowerCase() === wanted);
    });
    return near
      ? `Did you mean ${quoteCommand(['-n', near.schema, flag, near.name], 'posix')}?`
      : `${flag} takes an exact name, with no schema and no pattern.`;
  }
}

/** A list moves its entries behind all others, in its own order. */
export function inListOrder(archive: Archive, list: readonly number[] | undefined): readonly Entry[] {
  if (!list) return archive.entries;
  const listed = new Set(list);
  return [
    ...archive.entries.filter((entry) => !listed.has(entry.id)),
    ...[...listed].map((id) => entryById(archive, id)),
  ];
}

/** The entries of a loaded archive that pass the filters. */
export function select(archive: Archive, filters: Filters, job: Job = {}): Choice[] {
  const selector = new Selector(archive, filters);
  const choices: Choice[] = [];
  for (const entry of inListOrder(archive, filters.list)) {
    const parts = selector.choose(entry);
    if (parts) choices.push({ entry, parts });
  }
  selector.checkNames(job);
  return choices;
}
