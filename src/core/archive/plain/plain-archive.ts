import { KiB, MiB, startsWith, toRaw } from '../../base/bytes.ts';
import type { Encoding } from '../../base/encoding.ts';
import { DumpError, type Notice } from '../../base/errors.ts';
import { throwIfCancelled, unlessCancelled, type Job } from '../../base/job.ts';
import { partitionPoint } from '../../base/lists.ts';
import { Memo } from '../../base/memo.ts';
import type { ByteStream } from '../../base/streams.ts';
import { NO_STORE } from '../../io/index-store.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import type {
  ArchiveContext,
  Completeness,
  Extent,
  LargeObject,
  ScanOptions,
  ScriptArchive,
} from '../archive.ts';
import { DataStream, type StoredReader } from '../data-stream.ts';
import { entryById, type Entry } from '../entry.ts';
import type { Header } from '../header.ts';
import { hasLoneReturns, UTF8_MARK, withLineFeeds } from '../wrappers/mangled.ts';
import { DataSkipper } from './data-skipper.ts';
import type { PlainEntry, Run } from './plain-entry.ts';
import {
  largeObjectReader,
  rowsReader,
  shrank,
  turnsOf,
  withLineFeedsOnly,
  type Pass,
  type Turn,
} from './run-readers.ts';
import { EarlyRefusal } from './limits.ts';
import { ScriptScanner } from './script-scanner.ts';
import { Stepper } from './stepper.ts';
import { TextWindow } from './text-window.ts';

const CACHE_SECTION = 'plain-jumps-1';
/** How far opening looks for the first entry, which settles the header and the encoding. */
const OPENING_DISTANCE = 1 * MiB;
const NO_ROWS: Run = { start: 0, end: 0, open: false, addedReturns: 0 };

const SQL_LINE = new RegExp(
  String.raw`(?:^|^\xef\xbb\xbf|;)[ \t]*(?:` +
    [
      String.raw`--.{0,40}PostgreSQL (?:database |dump)`,
      String.raw`-- (?:Data for )?Name: .* Type: `,
      String.raw`\\(?:connect|restrict|c) `,
      String.raw`set\s+(?:client_encoding|search_path|statement_timeout|standard_conforming_strings|session_replication_role)\b`,
      String.raw`(?:create|drop|alter)\s+(?:or\s+replace\s+|unlogged\s+|unique\s+)?(?:table|schema|extension|sequence|type|domain|function|procedure|view|materialized|index|role|user|database)\s`,
      String.raw`insert\s+into\s`,
      String.raw`copy\s.{1,4000}\sfrom\s+stdin`,
    ].join('|') +
    ')',
  'im',
);

/** Whether the start of a file has SQL in it. Other dialects pass too, so rule them out first. */
export function looksLikePlainSql(head: Uint8Array): boolean {
  const text = toRaw(head);
  const at = text.search(SQL_LINE);
  return at >= 0 && text.lastIndexOf('\0', at) < 0;
}

export class PlainArchive implements ScriptArchive {
  readonly hasToc = false;
  readonly memo = new Memo();
  readonly header: Header = {
    format: 'plain',
    compression: 'none',
    database: undefined,
    created: undefined,
    serverVersion: undefined,
    dumpVersion: undefined,
    layout: undefined,
  };
  private readonly window: TextWindow;
  private readonly skipper: DataSkipper;
  private readonly scanner: ScriptScanner;
  private readonly stepper: Stepper;
  private readonly pass: Pass;

  constructor(
    readonly source: ByteSource,
    readonly context: ArchiveContext,
    readonly options: ScanOptions,
  ) {
    // The pass over one database ends with it, however many objects the others have.
    const refusal = options.database === undefined ? new EarlyRefusal(source) : undefined;
    this.window = new TextWindow(source, async () => {
      this.scanner.beforeRead();
      await this.stepper.pause();
      await refusal?.check(this.scanner.outline.count, this.window.reached);
    });
    const store = source.access === 'once' ? NO_STORE : context.store;
    this.skipper = new DataSkipper(
      this.window,
      store,
      options.encoding ? `${CACHE_SECTION}-${options.encoding}` : CACHE_SECTION,
    );
    this.scanner = new ScriptScanner(this.window, this.skipper, this.header, options);
    this.stepper = new Stepper(async () => {
      await this.skipper.load();
      await this.scanner.run();
      await this.skipper.save();
    });
    this.pass = {
      step: () => this.stepper.advance(),
      read: (offset, length) => this.window.read(offset, length),
    };
  }

  get script(): this {
    return this;
  }

  get encoding(): Encoding {
    return (this.entries[0] ?? this.scanner.outline.session).encoding;
  }

  get isReadOnce(): boolean {
    return this.source.access === 'once';
  }

  get size(): number | undefined {
    return this.source.size;
  }

  get notices(): Notice[] {
    return this.scanner.findings.notices;
  }

  get problems(): readonly DumpError[] {
    return this.scanner.findings.problems;
  }

  get entries(): readonly PlainEntry[] {
    return this.scanner.outline.entries;
  }

  get loaded(): boolean {
    return this.stepper.finished;
  }

  get completeness(): Completeness {
    return this.scanner.completeness;
  }

  get isCluster(): boolean {
    return this.scanner.outline.isCluster;
  }

  get recoded(): boolean {
    return this.scanner.encodings.recoded;
  }

  async start(): Promise<void> {
    while (!this.loaded && this.entries.length === 0 && this.window.offset < OPENING_DISTANCE)
      await this.step({});
  }

  async load(job: Job = {}): Promise<void> {
    while (!this.loaded) await this.step(job);
  }

  async *walk(job: Job = {}): AsyncGenerator<PlainEntry> {
    for (let next = 0; next < this.entries.length || !this.loaded;) {
      throwIfCancelled(job);
      if (next < this.entries.length) yield this.entries[next++]!;
      else await this.step(job);
    }
  }

  entry(id: number): PlainEntry | undefined {
    // Ids rise, and have gaps where the file is narrowed to one database.
    const found = this.entries[partitionPoint(this.entries, (entry) => entry.id < id)];
    return found?.id === id ? found : undefined;
  }

  data(entry: Entry): Promise<DataStream> {
    const { run = NO_ROWS, copySql, failure, encoding, type } = entryById(this, entry.id);
    if (failure) return Promise.reject(failure.within({ entry: entry.reference }));
    if (type !== 'TABLE DATA')
      return Promise.reject(new DumpError('usage', `${entry.reference.label} has no rows.`));
    const ending = copySql ? '\\.\n\n\n' : run === NO_ROWS ? '\n\n' : '\n\n\n';
    return Promise.resolve(
      this.stream(
        entry,
        run,
        rowsReader(this.pass, run, ending, (bytes) => this.scanner.encodings.inspect(bytes, encoding)),
      ),
    );
  }

  async *largeObjects(entry: Entry, job: Job = {}): AsyncGenerator<LargeObject> {
    const { run = NO_ROWS, objects = [], standardStrings } = entryById(this, entry.id);
    for (let next = 0; next < objects.length || run.open;) {
      const object = objects[next];
      if (!object) {
        await this.step(job);
        continue;
      }
      next++;
      yield {
        oid: object.oid,
        data: this.stream(entry, object, largeObjectReader(this.pass, object, standardStrings)),
      };
    }
    if (run.error) throw run.error.within({ entry: entry.reference });
  }

  async turns({ run }: PlainEntry, job: Job = {}): Promise<Turn[] | undefined> {
    if (!run?.weave) return undefined;
    while (run.open && this.window.offset < run.weave.limit) await this.step(job);
    if (run.start >= run.weave.lastReturn) return undefined;
    const turns = await turnsOf(this.pass, run);
    return turns.map(({ offset, bytes }) => ({ offset, bytes: withLineFeedsOnly(bytes, run) }));
  }

  async *text(job: Job = {}): ByteStream {
    for (let offset = 0; offset < this.window.reached || !this.loaded;) {
      throwIfCancelled(job);
      const length = Math.min(this.window.reached - offset, MiB);
      if (length <= 0) {
        await this.step(job);
        continue;
      }
      const bytes = await this.window.read(offset, length);
      if (bytes.length === 0) throw shrank(offset);
      offset += bytes.length;
      yield bytes;
    }
  }

  knownExtent(entry: Entry): Extent | undefined {
    const { run, failure, hasData } = entryById(this, entry.id);
    if (run?.open) return undefined;
    const inGaps = run?.gaps?.reduce((sum, edge, at) => (at % 2 === 0 ? sum - edge : sum + edge), 0) ?? 0;
    if (run) return { offset: run.start, length: run.end - run.start - inGaps };
    return hasData && !failure ? { length: 0 } : undefined;
  }

  async extent(entry: Entry, job: Job = {}): Promise<Extent> {
    const { run, failure } = entryById(this, entry.id);
    while (run?.open) await this.step(job);
    if (failure && !run) throw failure.within({ entry: entry.reference });
    return this.knownExtent(entry) ?? { length: 0 };
  }

  async close(): Promise<void> {
    await this.skipper.save();
    await this.source.close();
  }

  private async step(job: Job): Promise<void> {
    throwIfCancelled(job);
    await unlessCancelled(this.stepper.advance(), job);
    job.onProgress?.({ task: 'Reading the SQL file', done: this.window.offset, total: this.size });
  }

  private stream(entry: Entry, run: Run, reader: StoredReader): DataStream {
    return new DataStream('none', reader, this.context.createDecoder, {
      entry: entry.reference,
      offset: run.start,
    });
  }
}

/** Reads no more than the start of the file. The archive closes the source. */
export async function openPlain(
  source: ByteSource,
  context: ArchiveContext,
  options: Omit<ScanOptions, 'encoding'> = {},
): Promise<PlainArchive> {
  const head = await readAt(source, 0, 4 * KiB);
  const loneReturns = hasLoneReturns(head);
  const encoding = context.encoding ?? (startsWith(head, UTF8_MARK) ? 'UTF8' : undefined);
  const archive = new PlainArchive(loneReturns ? withLineFeeds(source) : source, context, {
    ...options,
    encoding,
  });
  if (loneReturns)
    archive.notices.push({ code: 'line-ends', message: 'Lines end in a lone CR. Every CR is read as LF.' });
  await archive.start();
  if (archive.recoded && context.encoding === undefined) {
    const message =
      'The file starts with the mark of UTF-8, which an editor has put there, so it is read and extracted as UTF-8. To go by what it declares, name that with --encoding.';
    archive.notices.push({ code: 'byte-order-mark', message });
  }
  return archive;
}
