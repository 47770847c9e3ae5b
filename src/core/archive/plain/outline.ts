import type { Raw } from '../../base/bytes.ts';
import { decodeRaw } from '../../base/encoding.ts';
import { DumpError } from '../../base/errors.ts';
import { formatBytes } from '../../base/format.ts';
import type { QualifiedName } from '../../sql/reader.ts';
import { cleaned, type CommentHeader } from './comment-header.ts';
import { STATEMENT, type Statement } from '../../sql/ddl.ts';
import type { Findings } from './findings.ts';
import { ImpliedDependencies } from './implied-dependencies.ts';
import { MAX_DEFINITIONS, MAX_ENTRIES, tooManyEntries } from './limits.ts';
import { OUTSIDE_SCHEMAS, RELATIONS, type SqlObject } from '../../sql/objects.ts';
import { PlainEntry, type Identity } from './plain-entry.ts';
import { NEW_SESSION, searchPath, SESSION_AUTHORIZATION, type PsqlSession } from './psql-session.ts';

/** The types under which pg_dump files a statement that on its own would have another. */
const FILED_UNDER = new Map([
  ['VIEW', ['RULE']],
  ['BLOB', ['BLOB METADATA']],
  ['TYPE', ['SHELL TYPE']],
  ['CHECK CONSTRAINT', ['CONSTRAINT']],
  ['FK CONSTRAINT', ['CONSTRAINT']],
  ['TRIGGER', ['CONSTRAINT']],
  ['ROW SECURITY', ['POLICY']],
  ['DATABASE PROPERTIES', ['DATABASE']],
]);
/** Entries that are made of several statements of one kind. */
const REPEATING = /^(?:ACL|DEFAULT ACL|BLOB METADATA|STATISTICS DATA|DATABASE PROPERTIES)$/;
const IF_NOT_EXISTS = /^create\s+(?:\w+\s+)?table\s+if\s+not\s+exists\b/i;
const CLUSTER_WIDE = /^(?:ROLE|TABLESPACE|PARAMETER)$/;

function fits(statement: Statement, type: string): boolean {
  return statement.type === type || (FILED_UNDER.get(statement.type)?.includes(type) ?? false);
}

function sameName(a: QualifiedName | undefined, b: QualifiedName | undefined): boolean {
  return a !== undefined && a.name === b?.name && a.schema === b.schema;
}

function tableKey(schema: Raw | null | undefined, name: Raw): string {
  return cleaned(`${schema}\0${name}`);
}

/** Gathers statements into the entries that an archive of the same database would have. */
export class Outline {
  /** Finished entries, and data entries from their first byte on. */
  readonly entries: PlainEntry[] = [];
  /** Those that the file has named so far. */
  readonly databases = new Set<string>();
  /** How many entries have been started, in any database. */
  count = 0;
  session: PsqlSession = NEW_SESSION;
  /** The comment header that no statement has used yet. */
  header: CommentHeader | undefined;
  private current: { entry: PlainEntry; headed: boolean } | undefined;
  private severalDatabases = false;
  /** The tables of the present database, and those of them whose rows have not come. */
  private tables = new Map<string, PlainEntry>();
  private awaitingRows = new Set<PlainEntry>();
  /** Tables that are gone, but whose entries a later one of the same name would stand beside. */
  private readonly gone = new Set<string>();
  private held = 0;
  private readonly dependencies = new ImpliedDependencies(this.entries);
  private readonly findDependencies = (entry: PlainEntry): number[] => this.dependencies.of(entry);

  constructor(
    private readonly onlyDatabase: string | undefined,
    private readonly findings: Findings,
  ) {}

  get isCluster(): boolean {
    return this.severalDatabases;
  }

  /** The type of the entry that the next statement would join. */
  get openType(): string | undefined {
    return this.header?.type ?? (this.current?.headed ? this.current.entry.type : undefined);
  }

  startCluster(): void {
    if (!this.severalDatabases) for (const entry of this.entries) entry.database = entry.home;
    this.severalDatabases = true;
  }

  connect(database: string): void {
    this.finishEntry();
    if (database !== this.session.database) {
      if (this.tables.size > 0 && this.session.database !== undefined) this.startCluster();
      if (this.isCluster) this.gone.clear();
      else for (const key of this.tables.keys()) this.gone.add(key);
      this.tables = new Map();
      this.awaitingRows = new Set();
    }
    this.databases.add(database);
    this.session = { ...NEW_SESSION, database, encoding: this.session.encoding };
  }

  startHeader(header: CommentHeader): void {
    this.finishEntry();
    this.header = header;
  }

  /** Ends the entry in hand. With `--inserts`, an empty table has nothing but its header. */
  finishEntry(): void {
    if (this.header?.type === 'TABLE DATA') this.addRows(undefined);
    this.header = undefined;
    this.publishCurrent();
  }

  addStatement(sql: Raw, statement: Statement): void {
    if (statement.effect === 'prepares') {
      // --clean drops defaults before the file has made their tables. Later, doing so changes a table.
      if (!statement.object || !this.table(this.qualified(statement.object))) return;
      statement = { ...statement, effect: 'amends' };
    }
    if ((this.held += sql.length) > MAX_DEFINITIONS) {
      throw new DumpError(
        'limit',
        `The statements that are not rows take more than ${formatBytes(MAX_DEFINITIONS)}.`,
      );
    }
    let object = statement.object && this.resolved(statement.object, statement.type);
    if (statement.type === 'TABLE' && IF_NOT_EXISTS.test(sql) && this.table(object!)) {
      statement = { effect: 'amends', type: STATEMENT, tag: `CREATE TABLE IF NOT EXISTS ${object!.name}` };
      object = undefined;
    }
    if (!this.joinsCurrent(statement, object)) this.open(statement, object);
    const { entry } = this.current!;
    if (statement.effect === 'owns') {
      entry.ownerSql += `${sql}\n`;
      entry.identity.owner = statement.owner ?? entry.identity.owner;
    } else {
      entry.sql += `${sql}\n`;
    }
  }

  /** False if the file has not made such a table. */
  dropTable(written: QualifiedName): boolean {
    const { schema, name } = this.qualified(written);
    const table = this.table({ schema, name });
    if (!table) return false;
    this.awaitingRows.delete(table);
    this.gone.add(tableKey(schema, name));
    return this.tables.delete(tableKey(schema, name));
  }

  /** Adds `TABLE DATA` for the table that a statement loads, or else for the one that the header names. */
  addRows(target: QualifiedName | undefined): PlainEntry {
    const header = this.header?.type === 'TABLE DATA' ? this.header : undefined;
    const stated = target && this.qualified(target);
    const viaRoot = header?.remark !== undefined || (stated && this.table(stated)?.identity.partitioned);
    const name = header && (!stated || viaRoot) ? this.named(header) : stated!;
    const table = this.table(name);
    if (table) this.awaitingRows.delete(table);
    const entry = this.addData({
      type: 'TABLE DATA',
      tag: name.name,
      schema: name.schema ?? null,
      owner: table?.identity.owner ?? header?.owner ?? null,
      object: table?.identity.object ?? {
        type: 'TABLE',
        schema: name.schema,
        name: name.name,
        tag: name.name,
      },
      toc: header?.toc,
    });
    entry.sql = header?.remark ?? '';
    entry.headed = header !== undefined;
    return entry;
  }

  addLargeObjects(firstOid: number): PlainEntry {
    const { tag = 'BLOBS', owner = null, toc } = this.header?.type === 'BLOBS' ? this.header : {};
    const object = { type: 'LARGE OBJECT', schema: undefined, name: String(firstOid), tag };
    return this.addData({ type: 'BLOBS', tag, schema: null, owner, object, toc });
  }

  /** For a file that is cut short: adds data that fails for each table whose rows would have come later. */
  addMissingRows(failure: DumpError): void {
    if (this.header?.type === 'TABLE DATA') this.addRows(undefined).failure = failure;
    this.finishEntry();
    for (const table of this.awaitingRows) this.addRows(table.identity.object).failure = failure;
  }

  /** After the end of a dump, no table waits for rows. */
  finishDump(): void {
    this.finishEntry();
    this.awaitingRows.clear();
  }

  qualified({ schema, name }: QualifiedName): QualifiedName {
    if (schema !== undefined) return { schema, name };
    const path = this.session.settings.has('search_path') ? searchPath(this.session) : [];
    const holder = path.find((candidate) => this.tables.has(tableKey(candidate, name)));
    return { schema: holder ?? path[0] ?? 'public', name };
  }

  private table({ schema, name }: QualifiedName): PlainEntry | undefined {
    return this.tables.get(tableKey(schema, name));
  }

  private named({ schema, tag }: CommentHeader): QualifiedName {
    const name = this.qualified({ schema: schema ?? undefined, name: tag });
    return this.table(name)?.identity.object ?? name;
  }

  private resolved(object: SqlObject, entryType: string): SqlObject {
    if (OUTSIDE_SCHEMAS.has(object.type)) return object;
    // What is new goes into the first schema of the path, whatever the later ones hold.
    if (entryType === object.type && !object.table)
      return { ...object, schema: object.schema ?? searchPath(this.session)[0] ?? 'public' };
    const table = object.table && this.qualified(object.table);
    const { type, name, tag, schema = (table ?? this.qualified(object)).schema } = object;
    return { type, schema, name, tag, table };
  }

  private joinsCurrent(statement: Statement, object: SqlObject | undefined): boolean {
    if (!this.current) return false;
    const { entry, headed } = this.current;
    if (statement.effect === 'defines') {
      if (headed) return REPEATING.test(entry.type) && fits(statement, entry.type);
      const same = entry.type === statement.type && sameName(object, entry.identity.object);
      return same && REPEATING.test(entry.type) && statement.tag === entry.identity.tag;
    }
    if (statement.effect === 'changes-rows')
      return entry.type === STATEMENT && statement.tag === entry.identity.tag;
    const own = entry.identity.object;
    if (sameName(object, own) || (statement.effect === 'amends' && sameName(object, own?.table))) return true;
    if (headed) return !object || !own || !RELATIONS.has(object.type);
    return entry.type === STATEMENT && !object && statement.tag === entry.identity.tag;
  }

  private open(statement: Statement, object: SqlObject | undefined): void {
    const { header } = this;
    const { effect, type, tag, partitioned } = statement;
    const isData = header?.type === 'TABLE DATA' || header?.type === 'BLOBS';
    // With --binary-upgrade, other statements come before the one that defines the object.
    const headed =
      header &&
      !isData &&
      (effect === 'defines' ? fits(statement, header.type) : !RELATIONS.has(header.type));
    this.publishCurrent();
    if (headed || (effect === 'defines' && !isData)) this.header = undefined;
    else if (effect === 'defines') this.finishEntry();

    const inSchema = type === 'DEFAULT ACL' || type.endsWith('IN SCHEMA');
    const schema = (inSchema ? object?.name : object?.schema) ?? null;
    const owner = this.session.settings.get(SESSION_AUTHORIZATION)?.values[0] ?? null;
    const identity: Identity = { type, tag, schema, owner, object, partitioned, toc: undefined };
    if (headed) {
      identity.type = header.type;
      identity.owner = header.owner ?? owner;
      identity.toc = header.toc;
      if (effect !== 'defines' || !(RELATIONS.has(header.type) || cleaned(tag) === header.tag))
        identity.tag = header.tag;
      if (!object) identity.schema = header.schema ?? null;
    }
    const entry = this.create(identity);
    if (headed) entry.sql = header.remark ?? '';
    // pg_dump writes these after all rows.
    if (headed && entry.section === 'post-data') this.awaitingRows.clear();
    this.current = { entry, headed: !!headed };
  }

  private addData(identity: Identity): PlainEntry {
    this.header = undefined;
    this.publishCurrent();
    const entry = this.create(identity);
    this.publish(entry);
    return entry;
  }

  private create(identity: Identity): PlainEntry {
    if (++this.count > MAX_ENTRIES) throw tooManyEntries();
    const { object } = identity;
    const { session } = this;
    let home =
      CLUSTER_WIDE.test(object?.type ?? '') && identity.type !== 'DATABASE PROPERTIES'
        ? undefined
        : session.database;
    if (object?.type === 'DATABASE') home = decodeRaw(object.name, session.encoding);
    if (identity.type === 'DATABASE' && home !== undefined) this.databases.add(home);
    const entry = new PlainEntry(this.count, identity, session, home, this.findDependencies);
    if (identity.type === 'TABLE' && object) {
      const key = tableKey(object.schema, object.name);
      if (this.tables.has(key) || this.gone.has(key)) this.findings.redefined(entry.qualifiedName);
      this.tables.set(key, entry);
      if (!identity.partitioned) this.awaitingRows.add(entry);
    }

    return entry;
  }

  private publishCurrent(): void {
    if (this.current) this.publish(this.current.entry);
    this.current = undefined;
  }

  private publish(entry: PlainEntry): void {
    if (this.severalDatabases) entry.database = entry.home;
    if (this.onlyDatabase === undefined || entry.home === this.onlyDatabase) this.entries.push(entry);
  }
}
