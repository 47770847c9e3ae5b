import type { Raw } from '../base/bytes.ts';
import { decodeRaw, type Encoding } from '../base/encoding.ts';
import { DumpError } from '../base/errors.ts';
import type { Section } from '../base/results.ts';
import { ROUTINES, type SqlObject } from '../sql/objects.ts';

export type { Section };

export type TextField =
  | 'catalogOid'
  | 'oid'
  | 'tag'
  | 'type'
  | 'sql'
  | 'dropSql'
  | 'copySql'
  | 'schema'
  | 'tablespace'
  | 'accessMethod'
  | 'owner'
  | 'withOids'
  /** The data file, in a directory or tar archive. */
  | 'file';

/** One object of a dump. Names repeat and can hold anything, so entries are keyed by id. */
export abstract class Entry {
  abstract readonly id: number;
  /** True for `TABLE DATA` and `BLOBS`. */
  abstract readonly hasData: boolean;
  abstract readonly section: Section;
  /** Some of these ids may not be in the archive. */
  abstract readonly dependencies: readonly number[];
  /** `pg_class.relkind` from version 1.16, such as `r` or `p`; else empty. */
  abstract readonly relationKind: string;
  abstract readonly encoding: Encoding;
  /** Whether a backslash in a quoted string is an ordinary character. */
  abstract readonly standardStrings: boolean;
  /** Set in a pg_dumpall file, for all but roles and tablespaces. */
  declare readonly database?: string;

  /** In plain SQL, the database that it is in or is about, even where the file has only one. */
  declare readonly home?: string;
  /** In plain SQL, the statements that give it to its owner. An archive has only the owner's name. */
  declare readonly ownerSql?: Raw;

  /** Whether it stands among statements that take effect in order, and so lists no dependencies of its own. */
  get inScript(): boolean {
    return false;
  }

  /** Whether pg_dump wrote it, and not a person or another tool. */
  get byPgDump(): boolean {
    return true;
  }

  /** The schemas that its bare names are looked up in, where the dump says. */
  get searchPath(): readonly Raw[] | undefined {
    return undefined;
  }

  /** What it makes or is about, in stored bytes. */
  get object(): SqlObject | undefined {
    const tag = this.raw('tag') ?? '';
    const name = ROUTINES.has(this.type) ? tag.replace(/\(.*/s, '').replace(/^"(.*)"$/s, '$1') : tag;
    return { type: this.type, schema: this.raw('schema') || undefined, name, tag };
  }

  /** In a custom archive, the position of the block as the TOC claims it. */
  get dataOffset(): number | undefined {
    return undefined;
  }

  get hasSql(): boolean {
    return !!this.raw('sql');
  }

  tagStartsWith(prefix: Raw): boolean {
    return this.raw('tag')?.startsWith(prefix) ?? false;
  }

  /** A field as stored. Null and empty are different. */
  abstract raw(field: TextField): Raw | null;

  /** A field decoded for people; empty when it is null. */
  text(field: TextField): string {
    return decodeRaw(this.raw(field) ?? '', this.encoding);
  }

  get type(): string {
    return this.raw('type') ?? '';
  }

  get name(): string {
    return this.text('tag');
  }

  get schema(): string {
    return this.text('schema');
  }

  get qualifiedName(): string {
    return this.schema ? `${this.schema}.${this.name}` : this.name;
  }

  /** How errors refer to this entry. */
  get reference(): { id: number; label: string } {
    return { id: this.id, label: `${this.type} ${this.qualifiedName}` };
  }
}

export function entryById<Found>(archive: { entry(id: number): Found | undefined }, id: number): Found {
  const entry = archive.entry(id);
  if (!entry) throw new DumpError('not-found', `The dump has no entry ${id}.`);
  return entry;
}
