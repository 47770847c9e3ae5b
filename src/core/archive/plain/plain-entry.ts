import type { Raw } from '../../base/bytes.ts';
import type { Encoding } from '../../base/encoding.ts';
import type { DumpError } from '../../base/errors.ts';
import { Entry, type Section, type TextField } from '../entry.ts';
import type { TocComment } from './comment-header.ts';
import type { SqlObject } from '../../sql/objects.ts';
import { searchPath, type PsqlSession } from './psql-session.ts';

/** A stretch of the file that holds data. It grows while the pass is in it. */
export interface Run {
  readonly start: number;
  end: number;
  open: boolean;
  /** How many CRs before each LF were added when the file was saved. */
  readonly addedReturns: number;
  /** Why the data stops at `end` before it is whole. */
  error?: DumpError;
  /** Of a run of INSERTs. */
  weave?: Weave;
  /** Where other statements stand between its own: a start, an end, a start and so on. */
  gaps?: number[];
  /** Whether the file ends with its last statement, and without a semicolon. */
  unterminated?: boolean;
}

/** A short stretch of the file in which the INSERTs of one table make one run, even if tables take turns. */
export interface Weave {
  /** No run is taken up again at or after this offset. */
  readonly limit: number;
  /** Where one last was. */
  lastReturn: number;
}

export interface ObjectRun extends Run {
  readonly oid: number;
}

export interface Identity {
  type: string;
  tag: Raw;
  schema: Raw | null;
  owner: Raw | null;
  /** What its first statement makes or is about, with the schemas filled in. */
  object?: SqlObject;
  partitioned?: boolean;
  toc?: TocComment;
}

const SECTIONS = new Map<string, Section>(
  Object.entries({
    none: 'COMMENT, ACL, SECURITY LABEL, STATEMENT, STATISTICS DATA',
    data: 'TABLE DATA, BLOBS, BLOB METADATA, SEQUENCE SET',
    'post-data': `CONSTRAINT, CHECK CONSTRAINT, FK CONSTRAINT, INDEX, INDEX ATTACH, STATISTICS, RULE, TRIGGER,
      EVENT TRIGGER, POLICY, ROW SECURITY, PUBLICATION, PUBLICATION TABLE, PUBLICATION TABLES IN SCHEMA, SUBSCRIPTION,
      SUBSCRIPTION TABLE, EXTENDED STATISTICS DATA, DEFAULT ACL, MATERIALIZED VIEW DATA`,
  }).flatMap(([section, types]) => types.split(/,\s*/).map((type) => [type, section as Section] as const)),
);
const RELATION_KINDS = new Map([
  ['TABLE', 'r'],
  ['VIEW', 'v'],
  ['MATERIALIZED VIEW', 'm'],
  ['FOREIGN TABLE', 'f'],
  ['SEQUENCE', 'S'],
]);
const STORED = new Set(['TABLE', 'MATERIALIZED VIEW']);
const INDEXED = new Set(['INDEX', 'CONSTRAINT']);

export class PlainEntry extends Entry {
  declare database?: string;
  /** Its statements, as an archive stores them: without the change of owner. */
  sql: Raw = '';
  override ownerSql: Raw = '';
  copySql: Raw | null = null;
  /** Of `TABLE DATA`, and of all the objects of `BLOBS`. */
  run: Run | undefined;
  objects: ObjectRun[] | undefined;
  /** Why its rows cannot be read at all. */
  failure: DumpError | undefined;
  /** Of data: whether pg_dump's comment stands before it. */
  headed = false;
  private found: readonly number[] | undefined;

  constructor(
    readonly id: number,
    readonly identity: Identity,
    readonly session: PsqlSession,
    override readonly home: string | undefined,
    private readonly findDependencies: (entry: PlainEntry) => number[],
  ) {
    super();
  }

  get hasData(): boolean {
    return this.type === 'TABLE DATA' || this.type === 'BLOBS';
  }

  override get inScript(): boolean {
    return true;
  }

  override get byPgDump(): boolean {
    return this.headed;
  }

  override get searchPath(): Raw[] {
    return searchPath(this.session);
  }

  override get object(): SqlObject | undefined {
    return this.identity.object;
  }

  get section(): Section {
    return SECTIONS.get(this.type) ?? 'pre-data';
  }

  get dependencies(): readonly number[] {
    return (this.found ??= this.findDependencies(this));
  }

  get relationKind(): string {
    return this.identity.partitioned ? 'p' : (RELATION_KINDS.get(this.type) ?? '');
  }

  get encoding(): Encoding {
    return this.session.encoding;
  }

  get standardStrings(): boolean {
    return this.session.standardStrings;
  }

  raw(field: TextField): Raw | null {
    switch (field) {
      case 'type':
      case 'tag':
      case 'schema':
      case 'owner':
        return this.identity[field];
      case 'catalogOid':
      case 'oid':
        return this.identity.toc?.[field] || '0';
      case 'sql':
        // An archive keeps nothing but the OIDs.
        return this.type === 'BLOB METADATA' ? this.sql.replace(/^.*?'(\d+)'.*$/gm, '$1') : this.sql;
      case 'copySql':
        return this.copySql;
      case 'tablespace':
        return STORED.has(this.type) || INDEXED.has(this.type)
          ? (this.setting('default_tablespace') ?? '')
          : null;
      case 'accessMethod':
        return STORED.has(this.type) && !this.identity.partitioned
          ? this.setting('default_table_access_method')
          : null;
      case 'withOids':
        return 'false';
      case 'dropSql':
      case 'file':
        return null;
    }
  }

  private setting(name: string): Raw | null {
    return this.session.settings.get(name)?.values[0] ?? null;
  }
}
