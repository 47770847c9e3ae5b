import type { Entry, TextField } from '../archive/entry.ts';
import type { Raw } from '../base/bytes.ts';
import { decodeRaw, encodeRaw } from '../base/encoding.ts';
import { quoteName } from '../base/quoting.ts';

export type EditedEntry = Entry & {
  /** Changes the start of each INSERT of its data, up to `VALUES`. */
  readonly editInsert?: (head: Raw) => Raw;
};

/** Changes entries on their way into a script. It is shown the chosen ones once, in order, so that a pipe will do. */
export interface Edit {
  /** Undefined leaves the entry out. */
  apply(entry: EditedEntry): EditedEntry | undefined;
  /** Gives the notices that sum up. */
  finish?(): void;
}

type Fields = Partial<Record<TextField, Raw | null>> & Pick<EditedEntry, 'ownerSql' | 'editInsert'>;

const MAX_NAMED = 10;

export function inSequence(edits: readonly Edit[]): Required<Edit> {
  return {
    apply: (entry) => edits.reduce<EditedEntry | undefined>((last, edit) => last && edit.apply(last), entry),
    finish: () => edits.forEach((edit) => edit.finish?.()),
  };
}

/** The entry with other fields. It keeps its id and its class, by which its archive finds its data. */
export function withFields(entry: EditedEntry, fields: Fields): EditedEntry {
  const { ownerSql = entry.ownerSql, editInsert = entry.editInsert } = fields;
  const raw = (field: TextField): Raw | null =>
    fields[field] === undefined ? entry.raw(field) : fields[field];
  return Object.assign(Object.create(entry) as Entry, { raw, ownerSql, editInsert });
}

/** Changes SQL in its stored bytes, which are decoded meanwhile only if one could pass for punctuation. */
export function changeSql({ encoding }: Entry, sql: Raw, change: (sql: string) => string): Raw {
  if (encoding.asciiSafe) return change(sql);
  const text = decodeRaw(sql, encoding);
  const changed = change(text);
  return changed === text ? sql : encodeRaw(changed, encoding);
}

/** Text from `changeSql`, for people. */
export function shown({ encoding }: Entry, text: string): string {
  return encoding.asciiSafe ? decodeRaw(text, encoding) : text;
}

export function withSqlAround(entry: EditedEntry, before: string, after = ''): EditedEntry {
  const [start, end] = [before, after].map((text) => encodeRaw(text, entry.encoding));
  return withFields(entry, { sql: `${start}${entry.raw('sql') ?? ''}${end}` });
}

/** Creates each wanted schema before its first object, unless the script has done so. */
export function creatingSchemas(isWanted: (schema: string) => boolean): Edit {
  const created = new Set<string>();
  return {
    apply(entry) {
      const { type, database, section } = entry;
      const schema = type === 'SCHEMA' ? entry.name : entry.schema;
      const key = `${database}\0${schema}`;
      if (created.has(key) || !/^(pre|post)-data$/.test(section) || /^(?:public$|pg_|$)/.test(schema))
        return entry;
      created.add(key);
      if (type === 'SCHEMA' || !isWanted(schema)) return entry;
      return withSqlAround(entry, `CREATE SCHEMA IF NOT EXISTS ${quoteName(schema)};\n\n`);
    },
  };
}

export function listed(names: Iterable<string>): string {
  const all = [...names];
  const more = all.length - MAX_NAMED;
  return all.slice(0, MAX_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
