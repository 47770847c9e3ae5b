import type { Archive, Extent, LargeObject } from '../archive/archive.ts';
import { DataStream } from '../archive/data-stream.ts';
import { Entry, type Section, type TextField } from '../archive/entry.ts';
import type { Header } from '../archive/header.ts';
import { TocArchive } from '../archive/toc-archive.ts';
import { fromRaw, toRaw, toUtf8, type Raw } from '../base/bytes.ts';
import { encodeRaw, UTF8, type Encoding } from '../base/encoding.ts';
import { DumpError } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import { quoteName, quoteQualified } from '../base/quoting.ts';
import type { ByteStream } from '../base/streams.ts';
import { catalogOf } from '../catalog/catalog.ts';
import { isCopyData, statedNames, storedColumns } from '../rows/columns.ts';
import type { RawBatch } from '../rows/row.ts';
import { RowScan } from '../rows/scan.ts';
import { isDatabase, isLargeObjectEntry, isSetting, loadsViaRoot } from './entry-types.ts';
import { rootOf } from './family.ts';
import type { ScriptOptions } from './options.ts';
import { writeScript } from './script.ts';
import { connectCommand } from './statements.ts';

/** What goes into a dump that is made from another. */
export interface Contents {
  entries: readonly Entry[];
  rows(entry: Entry, job: Job): AsyncIterable<Pick<RawBatch, 'bytes' | 'columns'>>;
  /** The large objects to keep; all, unless given. */
  oids?: ReadonlySet<number>;
  objectBytes?(object: LargeObject, job: Job): ByteStream;
  rewriteSql?(sql: Raw, entry: Entry): Raw;
}

/** The planner's statistics quote values of the original rows. Comments on large objects were data before 1.12. */
export function canBeDerived({ type }: Entry): boolean {
  return !type.endsWith('STATISTICS DATA') && type !== 'BLOB COMMENTS';
}

type Fields = Partial<Record<TextField, Raw | null>>;

class DerivedEntry extends Entry {
  declare database?: string;
  readonly hasData: boolean;
  readonly section: Section;
  readonly relationKind: string;
  readonly standardStrings: boolean;

  constructor(
    readonly id: number,
    readonly encoding: Encoding,
    private readonly fields: Fields,
    readonly original?: Entry,
  ) {
    super();
    this.database = original?.database;
    this.hasData = original?.hasData ?? false;
    this.section = original?.section ?? 'pre-data';
    this.relationKind = original?.relationKind ?? '';
    this.standardStrings = original?.standardStrings ?? true;
  }

  get dependencies(): readonly number[] {
    return this.original?.dependencies ?? [];
  }

  raw(field: TextField): Raw | null {
    const own = this.fields[field];
    if (own !== undefined) return own;
    if (!this.original) return field === 'withOids' ? 'false' : /oid$/i.test(field) ? '0' : null;
    return inUtf8(this.original, field);
  }
}

/** SQL_ASCII is never converted, by a server or here. */
function inUtf8(entry: Entry, field: TextField): Raw | null {
  const raw = entry.raw(field);
  const isKept = raw === null || entry.encoding === UTF8 || entry.encoding.name === 'SQL_ASCII';
  return isKept ? raw : toRaw(toUtf8(entry.text(field)));
}

/**
 * A dump of any format, seen as an archive with other contents: the script writer and the archive writer both take
 * it. Its text is in UTF-8 and its rows are COPY text, as raw batches are.
 */
export class DerivedArchive extends TocArchive<DerivedEntry> implements Archive {
  readonly size = undefined;

  private constructor(
    private readonly source: Archive,
    private readonly contents: Contents,
    encoding: Encoding,
    entries: readonly DerivedEntry[],
  ) {
    const { layout, created, database = '' } = source.header;
    // The oldest version that can say it all, so that most releases of pg_restore can read it.
    const version = entries.some(({ type }) => type === 'BLOB METADATA') ? 16 : 14;
    const header: Header = {
      ...source.header,
      format: 'custom',
      compression: 'gzip',
      created: created ?? { year: 1970, month: 1, day: 1, hour: 0, minute: 0, second: 0, summerTime: false },
      layout: {
        ...(layout ?? { version, revision: 0, intSize: 4, offsetSize: 8, formatByte: 1 }),
        rawDatabase: toRaw(toUtf8(database)),
      },
    };
    super({ header, encoding, entries, notices: [], problems: [] }, source.context);
  }

  /** `source` is loaded, and the entries are those of one database. */
  static async of(source: Archive, contents: Contents, job: Job): Promise<DerivedArchive> {
    const unreadable = contents.entries.find(({ encoding }) => !encoding.decodable)?.encoding;
    if (unreadable)
      throw new DumpError('unsupported', `Text in ${unreadable.name} cannot be converted to UTF-8.`);
    const encoding = contents.entries.find((entry) => entry.encoding.name === 'SQL_ASCII')?.encoding ?? UTF8;
    let lastId = source.entries.reduce((highest, { id }) => Math.max(highest, id), 0);
    const entries = settingsFor(source, contents.entries, encoding).map(
      ([type, sql]) => new DerivedEntry(++lastId, encoding, { type, tag: type, sql, dropSql: '' }),
    );
    for (const entry of contents.entries) {
      const fields = isSetting(entry.type) ? undefined : await fieldsOf(source, entry, contents, job);
      if (fields) entries.push(new DerivedEntry(entry.id, encoding, fields, entry));
    }
    return new DerivedArchive(source, contents, encoding, entries);
  }

  data({ id }: Entry, job: Job = {}): Promise<DataStream> {
    const { contents } = this;
    const entry = this.entry(id)!.original!;
    return Promise.resolve(
      this.streamOf(entry, async function* () {
        for await (const { bytes } of contents.rows(entry, job)) yield bytes;
        yield fromRaw('\\.\n\n\n');
      }),
    );
  }

  async *largeObjects({ id }: Entry, job: Job = {}): AsyncGenerator<LargeObject> {
    const { contents } = this;
    const entry = this.entry(id)!.original!;
    for await (const object of this.source.largeObjects(entry, job)) {
      if (contents.oids && !contents.oids.has(object.oid)) continue;
      const bytes = (): ByteStream => contents.objectBytes?.(object, job) ?? object.data.bytes(job);
      yield { oid: object.oid, data: this.streamOf(entry, bytes) };
    }
  }

  knownExtent(): undefined {
    return undefined;
  }

  extent(): Promise<Extent> {
    return Promise.resolve({ length: 0 });
  }

  async close(): Promise<void> {}

  private streamOf({ reference }: Entry, pieces: () => ByteStream): DataStream {
    const reader = async function* (): ReturnType<DataStream['stored']> {
      let offset = 0;
      for await (const bytes of pieces())
        yield { bytes, start: { offset }, end: { offset: (offset += bytes.length) } };
    };
    return new DataStream('none', reader, this.context.createDecoder, { entry: reference });
  }
}

function settingsFor(
  source: Archive,
  entries: readonly Entry[],
  encoding: Encoding,
): [type: string, sql: Raw][] {
  const objects = entries.filter(({ type }) => !isSetting(type) && !isDatabase(type));
  const emptyPath = "SELECT pg_catalog.set_config('search_path', '', false);\n";
  const hasEmptyPath = (entry: Entry): boolean => entry.inScript && entry.searchPath?.join('') === '';
  // Without this entry, each object is made with its own schema as the search path.
  const path =
    source.entries.find(({ type }) => type === 'SEARCHPATH')?.raw('sql') ??
    (objects.every(hasEmptyPath) ? emptyPath : undefined);
  return [
    ['ENCODING', `SET client_encoding = '${encoding.name}';\n`],
    [
      'STDSTRINGS',
      `SET standard_conforming_strings = '${objects[0]?.standardStrings === false ? 'off' : 'on'}';\n`,
    ],
    ...(path ? [['SEARCHPATH', path] as [string, Raw]] : []),
  ];
}

/** The fields that differ from the original's, or nothing if the entry is left out. */
async function fieldsOf(
  source: Archive,
  entry: Entry,
  contents: Contents,
  job: Job,
): Promise<Fields | undefined> {
  const { oids } = contents;
  const isKept = (oid: string): boolean => oids!.has(Number(oid));
  let sql = inUtf8(entry, 'sql');
  if (oids && isLargeObjectEntry(entry)) {
    const group = entry.type === 'BLOB METADATA' ? entry : source.entry(entry.dependencies[0] ?? 0);
    const members = group?.type === 'BLOB METADATA' ? group.raw('sql')?.match(/\d+/g) : undefined;
    const named = /^(?:LARGE OBJECT )?(\d+)$/.exec(entry.name)?.slice(1) ?? members;
    if (named ? !named.some(isKept) : oids.size === 0) return undefined;
    if (group === entry) sql = members!.flatMap((oid) => (isKept(oid) ? `${oid}\n` : [])).join('');
  }
  // Old dumps create the public schema. Without the comment, --no-owner would put a plain CREATE SCHEMA in its place.
  if (entry.type === 'SCHEMA' && entry.name === 'public')
    sql &&= sql.replace(/^CREATE SCHEMA /, '-- A new database has it already.\n$&IF NOT EXISTS ');
  // Those from before 9.1 create PL/pgSQL too.
  if (entry.type === 'PROCEDURAL LANGUAGE' && entry.name === 'plpgsql')
    sql &&= sql.replace(/^CREATE (?!OR )/, '$&OR REPLACE ');
  const fields: Fields = { sql: sql && (contents.rewriteSql?.(sql, entry) ?? sql), file: null };
  if (entry.type === 'TABLE DATA') fields.copySql = await copyStatement(source, entry, job);
  // pg_restore names the object whose owner it sets by the statement that drops it.
  const owned = /^ALTER (.*) OWNER TO /s.exec(entry.ownerSql ?? '')?.[1];
  if (owned) {
    const object = entry.relationKind ? owned.replace(/^TABLE\b/, entry.type) : owned;
    fields.dropSql = toRaw(toUtf8(`DROP ${entry.encoding.decode(fromRaw(object))};\n`));
  }
  return fields;
}

async function copyStatement(source: Archive, entry: Entry, job: Job): Promise<Raw> {
  if (isCopyData(entry) && !entry.inScript) return inUtf8(entry, 'copySql')!;
  const table = catalogOf(source).tableOf(entry)!;
  let names = statedNames(table, entry);
  for await (const { columns } of names ? [] : new RowScan(source, entry, job).batches()) {
    names = columns.map(({ name }) => name);
    break;
  }
  names ??= storedColumns(table).map(({ name }) => name);
  const { schema, name } = loadsViaRoot(entry) ? rootOf(table) : table;
  const list = names.length > 0 && table.definition ? ` (${names.map(quoteName).join(', ')})` : '';
  return toRaw(
    toUtf8(`COPY ${schema ? quoteQualified(schema, name) : quoteName(name)}${list} FROM stdin;\n`),
  );
}

/** The contents as SQL. Those of a pg_dumpall file make their databases, and connect to each in turn. */
export async function* derivedScript(
  source: Archive,
  contents: Contents,
  options: ScriptOptions,
  job: Job,
): ByteStream {
  const runs: Entry[][] = [];
  for (const entry of contents.entries) {
    if (runs.length > 0 && runs.at(-1)![0]!.database === entry.database) runs.at(-1)!.push(entry);
    else runs.push([entry]);
  }
  for (const entries of runs) {
    const { database } = entries[0]!;
    const create = runs.length > 1;
    if (create && database !== undefined && !isDatabase(entries[0]!.type))
      yield fromRaw(connectCommand(encodeRaw(database, UTF8)));
    const archive = await DerivedArchive.of(source, { ...contents, entries }, job);
    yield* writeScript(archive, { ...options, create }, { ...job, onProgress: undefined });
  }
}
