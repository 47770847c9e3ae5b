import { append } from '../../base/lists.ts';
import { RELATIONS, type SqlObject } from '../../sql/objects.ts';
import type { QualifiedName } from '../../sql/reader.ts';
import type { Entry } from '../entry.ts';
import { ABOUT_OTHERS, keyOf, Mentions } from '../mentions.ts';
import type { PlainEntry } from './plain-entry.ts';

/** As in an archive, these depend on their subject alone: whatever they depend on brings them along. */
const ANNOTATION = /^(?:COMMENT|ACL|SECURITY LABEL|.*STATISTICS DATA)$/;

/** Works out the dependencies that an archive of the same database would list. Only earlier entries count. */
export class ImpliedDependencies {
  private readonly mentions: Mentions;
  /** Entries by the id that `--verbose` gave them, and keys by their table. */
  private readonly listed = new Map<string, Entry[]>();
  private indexed = 0;

  constructor(private readonly entries: readonly PlainEntry[]) {
    this.mentions = new Mentions(entries, true);
  }

  of(entry: PlainEntry): number[] {
    while (this.indexed < this.entries.length) this.index(this.entries[this.indexed++]!);
    const { object, schema, toc } = entry.identity;
    const { type, home } = entry;
    const unscoped = (kind: string, name: string | null): Entry[] =>
      name ? this.mentions.making(entry, { type: kind, schema: undefined, name }) : [];
    const found = object ? this.subjects(entry, object) : [];
    if (!ANNOTATION.test(type)) {
      if (!type.endsWith('DATA'))
        for (const mention of this.mentions.of(entry, false)) found.push(mention.entry);
      found.push(...unscoped('SCHEMA', schema), ...unscoped('ACCESS METHOD', entry.raw('accessMethod')));
    }
    found.push(...(toc?.dependencies.flatMap((id) => this.listed.get(`${home}#${id}`) ?? []) ?? []));
    // A foreign key needs its target's key, and a query can group by a key in place of its columns.
    const tables = found.filter((other) => other.type === 'TABLE');
    const groups = /VIEW$|RULE/.test(type) && /group\s+by/i.test(entry.sql);
    for (const table of type === 'FK CONSTRAINT' ? tables.slice(-1) : groups ? tables : []) {
      if (table.object) found.push(...(this.listed.get(keyOf(home, table.object)) ?? []));
    }
    return [...new Set(found.map(({ id }) => id))].filter((id) => id < entry.id);
  }

  private index(entry: PlainEntry): void {
    const { home, type, identity } = entry;
    const table = identity.object?.table;
    if (identity.toc) append(this.listed, `${home}#${identity.toc.id}`, entry);
    if (table && (type === 'CONSTRAINT' || /^create\s+unique/i.test(entry.sql)))
      append(this.listed, keyOf(home, { ...table, type: 'TABLE' }), entry);
  }

  /** What it is about comes first, as in an archive. */
  private subjects(entry: PlainEntry, object: SqlObject): Entry[] {
    const relation = (name: QualifiedName): Entry[] =>
      this.mentions
        .inSchema(entry, name)
        .filter(({ type }) => RELATIONS.has(type) || type === 'DOMAIN')
        .slice(-1);
    if (RELATIONS.has(object.type) && !object.table) return RELATIONS.has(entry.type) ? [] : relation(object);
    const about = ABOUT_OTHERS.test(entry.type) && object.type !== 'COLUMN';
    const same = about ? this.mentions.making(entry, object) : [];
    const overload = same.filter((other) => other.object?.tag === object.tag);
    if (same.length > 0) return overload.length > 0 ? overload : same;
    return object.table ? relation(object.table) : [];
  }
}
