import type { ScriptArchive } from '../archive/archive.ts';
import type { PlainEntry } from '../archive/plain/plain-entry.ts';
import { SESSION_AUTHORIZATION, type PsqlSession } from '../archive/plain/psql-session.ts';
import { fromRaw, type Raw } from '../base/bytes.ts';
import { encodeRaw, UTF8 } from '../base/encoding.ts';
import { DumpError } from '../base/errors.ts';
import { throwIfCancelled, type Job } from '../base/job.ts';
import { quoteName } from '../base/quoting.ts';
import { drain, type ByteStream } from '../base/streams.ts';
import { afterCut } from './after-cut.ts';
import { nameLine, oneLine } from './comments.ts';
import { DataWriter } from './data.ts';
import { withFields, type Edit } from './edits.ts';
import { isLargeObjectEntry } from './entry-types.ts';
import { inFileOrder, type PlainChoice } from './file-order.ts';
import type { ScriptOptions } from './options.ts';
import { DataProgress } from './progress.ts';
import { RestoreSession, TRANSACTION_TIMEOUT_SINCE } from './restore-session.ts';
import { DATA, NAME_FLAGS, select, Selector, type Choice } from './selection.ts';
import { connectCommand } from './statements.ts';
import { salvagedData, salvageOptions } from './table-data.ts';
import { asUtf8 } from './utf8.ts';

type Option = keyof ScriptOptions;

const REFUSED: [Option, string, string][] = [
  ['clean', '--clean', 'it has no drop statement for each object'],
  ['transactionSize', '--transaction-size', 'its statements are written as they are'],
  ['useSetSessionAuthorization', '--use-set-session-authorization', 'its statements are written as they are'],
];
/** The options that do not change what is written by being given. */
const NEUTRAL: Option[] = ['zoneName', 'restrictKey', 'strictNames', 'verbose', 'utf8', 'salvage'];
const NARROWING = ['list', ...Object.keys(NAME_FLAGS)] as Option[];

/** A server may refuse these, so they are set only for the entries that use them. No server has OIDs any more. */
const STORAGE_SETTINGS = ['default_tablespace', 'default_table_access_method', 'default_with_oids'];

function isGiven(options: ScriptOptions, option: Option): boolean {
  const value = options[option];
  return Array.isArray(value) ? value.length > 0 || option === 'list' : !!value;
}

/** The file's own statements: all of it as it is, or the chosen entries with the settings that they need. */
export async function* writePlainScript(
  archive: ScriptArchive,
  options: ScriptOptions,
  edit: Edit,
  job: Job = {},
): ByteStream {
  for (const [option, flag, reason] of REFUSED) {
    if (options[option])
      throw new DumpError('usage', `${flag} does not apply to a plain SQL dump: ${reason}.`);
  }
  if (await isWholeFile(archive, options, job)) {
    yield* archive.text(job);
    if (archive.problems.length === 0) return;
    // psql would commit the rows of a COPY that just stops.
    if (archive.completeness === 'cut-short') yield fromRaw('\n\\. The dump is cut short here.\n');
    throw archive.problems[0]!;
  }

  const wholeCluster = archive.isCluster && archive.options.database === undefined;
  const narrowed = NARROWING.some((option) => isGiven(options, option));
  const filters = { ...options, create: options.create || (wholeCluster && !narrowed && !options.noSchema) };
  const lookAhead = options.list !== undefined || (wholeCluster && !archive.isReadOnce);
  if (lookAhead) await archive.load(job);
  const choices = lookAhead ? select(archive, filters, job) : undefined;
  // What comes from one database goes wherever psql is pointed, and never by surprise to the original.
  const spansDatabases = choices
    ? new Set(choices.map(({ entry }) => entry.database)).size > 1
    : wholeCluster;
  const writer = new PlainWriter(archive, options, edit, spansDatabases || !!filters.create, job);
  yield* writer.write(choices ?? chooseOnTheWay(archive, filters, job));
}

async function isWholeFile(archive: ScriptArchive, options: ScriptOptions, job: Job): Promise<boolean> {
  const changing = (Object.keys(options) as Option[]).filter((option) => !NEUTRAL.includes(option));
  if (archive.options.database !== undefined || changing.some((option) => isGiven(options, option)))
    return false;
  if (options.salvage || options.utf8) {
    if (archive.isReadOnce) return false;
    await archive.load(job);
    const hasMessages = archive.notices.some(({ code }) => code === 'messages');
    if (options.salvage && (archive.problems.length > 0 || hasMessages || (await hasBadRows(archive, job))))
      return false;
    if (options.utf8 && archive.entries.some(({ encoding }) => encoding !== UTF8)) return false;
  }
  return !archive.recoded;
}

async function hasBadRows(archive: ScriptArchive, job: Job): Promise<boolean> {
  let found = false;
  for (const entry of archive.entries) {
    if (entry.type !== 'TABLE DATA' || entry.failure) continue;
    const data = (await archive.data(entry)).bytes(job);
    await drain(salvagedData(entry, data, () => (found = true), salvageOptions(archive, entry, job)));
    if (found) break;
  }
  return found;
}

async function* chooseOnTheWay(
  archive: ScriptArchive,
  options: ScriptOptions,
  job: Job,
): AsyncGenerator<Choice> {
  const selector = new Selector(archive, options);
  for await (const entry of archive.walk(job)) {
    const parts = selector.choose(entry);
    if (parts) yield { entry, parts };
  }
  selector.checkNames(job);
}

class PlainWriter {
  private readonly progress: DataProgress;
  /** The settings of the connection that will run the script. */
  private readonly settings = new Map<string, Raw>();
  /** The entries whose data has been written. */
  private readonly written: PlainEntry[] = [];
  private database: string | undefined;
  private state: PsqlSession | undefined;
  private session: RestoreSession;
  private data: DataWriter;

  constructor(
    private readonly archive: ScriptArchive,
    private readonly options: ScriptOptions,
    private readonly edit: Edit,
    private readonly connects: boolean,
    private readonly job: Job,
  ) {
    if (connects && options.singleTransaction) {
      throw new DumpError('usage', '--single-transaction cannot span the databases of this file.', {
        hint: 'Pick one with --database.',
      });
    }
    this.progress = new DataProgress(archive, job);
    [this.session, this.data] = this.writersFor({ encoding: UTF8, standardStrings: true });
  }

  async *write(choices: AsyncIterable<Choice> | Iterable<Choice>): ByteStream {
    const { archive, options } = this;
    this.session.writeOpening();
    if (options.singleTransaction) this.session.begin('\n');
    for await (const choice of options.tableData ? choices : inFileOrder(archive, choices, this.job)) {
      throwIfCancelled(this.job);
      const { encoding } = choice.entry;
      const entry = this.edit.apply(choice.entry) as PlainEntry | undefined;
      if (!entry) continue;
      const pieces = this.writeEntry(entry, choice);
      yield* options.utf8 && encoding !== UTF8 ? this.converted(pieces, choice) : pieces;
    }
    if (options.salvage && archive.completeness === 'cut-short' && this.written.length > 0)
      this.makeUpForCut();
    yield this.session.take();
    [this.session, this.data] = this.writersFor({ encoding: UTF8, standardStrings: true });
    for (const problem of archive.problems) this.data.lose(problem, 'Entries may be missing.');
    this.data.writeLosses();
    this.session.writeClosing();
    yield this.session.take();
  }

  private makeUpForCut(): void {
    const { sql, losses } = afterCut(this.archive, this.written);
    const last = this.archive.entry(this.written.at(-1)!.id)!;
    const edited =
      this.edit.apply(withFields(last, { sql: encodeRaw(sql, last.encoding) }))?.text('sql') ?? '';
    this.session.write(encodeRaw(edited, this.options.utf8 ? UTF8 : last.encoding));
    for (const loss of losses) this.job.onNotice?.(loss);
  }

  /** Each database of a cluster has its own encoding, so each entry is converted by itself. */
  private async *converted(pieces: ByteStream, { entry }: Choice): ByteStream {
    yield this.session.take();
    yield* asUtf8(this.flushed(pieces), entry.encoding, this.job);
  }

  private async *flushed(pieces: ByteStream): ByteStream {
    yield* pieces;
    yield this.session.take();
  }

  private async *writeEntry(entry: PlainEntry, { parts, rows }: PlainChoice): ByteStream {
    const { options } = this;
    if (entry.session !== this.state) {
      yield this.session.take();
      [this.session, this.data] = this.writersFor((this.state = entry.session));
      this.connect(entry);
      this.applySettings(entry.session);
    }
    this.applyStorage(entry);
    const { session } = this;
    session.write(`--\n-- ${entry.hasData ? 'Data for ' : ''}${oneLine(nameLine(entry, options))}\n--\n\n`);
    if (entry.hasSql) session.write(`${this.ofWantedObjects(entry, this.statementsOf(entry))}\n\n`);
    if (entry.ownerSql && !options.noOwner) session.write(`${this.ofWantedObjects(entry, entry.ownerSql)}\n`);
    if (parts & DATA && entry.hasData) {
      this.written.push(entry);
      const data = rows
        ? new DataWriter(this.archive, session, { ...options, tableData: rows }, this.progress, this.job)
        : this.data;
      try {
        yield* data.write(entry, !!options.disableTriggers && !!options.noSchema);
      } catch (error) {
        // It holds the line that keeps psql from committing the rows before the damage.
        yield session.take();
        throw error;
      }
    }
    if (session.full) yield session.take();
  }

  /** A group of large objects has a line for each. */
  private ofWantedObjects(entry: PlainEntry, sql: Raw): Raw {
    const { largeObjects } = this.options;
    if (!largeObjects || !isLargeObjectEntry(entry) || !entry.name.includes('..')) return sql;
    return sql.replace(/^.*?(?:LARGE OBJECT |lo_create\(')(\d+).*\n?/gm, (line, oid) =>
      largeObjects.has(Number(oid)) ? line : '',
    );
  }

  private statementsOf(entry: PlainEntry): Raw {
    const { type, relationKind } = entry;
    const sql = type === 'BLOB METADATA' ? entry.sql : entry.raw('sql')!;
    const { noOwner, noTableAccessMethod } = this.options;
    if (noOwner && type === 'SCHEMA')
      return sql.replace(/^(create\s+schema\s.+)\sauthorization\s[^;]+/i, '$1');
    return noTableAccessMethod && relationKind === 'p'
      ? sql.replace(/^ALTER TABLE .* SET ACCESS METHOD .*;\n/m, '')
      : sql;
  }

  private writersFor({
    encoding,
    standardStrings,
  }: Pick<PsqlSession, 'encoding' | 'standardStrings'>): [RestoreSession, DataWriter] {
    const settings = { encoding, encodingName: encoding.name, standardStrings, searchPath: '' };
    const session = new RestoreSession(settings, this.options);
    return [session, new DataWriter(this.archive, session, this.options, this.progress, this.job)];
  }

  /** The file's own command is not repeated: outside `\restrict`, psql would run whatever else is on its line. */
  private connect({ session, home, type }: PlainEntry): void {
    const { database, encoding } = session;
    if (!this.connects || database === undefined || database === this.database) return;
    if (database !== home && type === 'DATABASE') {
      // It is made from whatever database psql is in. The next entry with these settings connects.
      this.state = undefined;
      return;
    }
    this.session.writeCommand(connectCommand(encodeRaw(database, encoding)));
    this.database = database;
    this.settings.clear();
  }

  private applyStorage(entry: PlainEntry): void {
    const { settings } = entry.session;
    if (settings.has('default_tablespace')) this.session.useTablespace(entry.raw('tablespace'));
    this.session.useAccessMethod(entry.raw('accessMethod'));
  }

  private applySettings({ settings, encoding, clientEncoding }: PsqlSession): void {
    const { utf8, role, enableRowSecurity, noOwner, targetVersion = Infinity } = this.options;
    const wanted = new Map([['client_encoding', '']]);
    for (const { name, sql } of settings.values()) wanted.set(name, sql.replace(/^set\s+local\b/i, 'SET'));
    wanted.set(
      'client_encoding',
      `SET client_encoding = '${utf8 && encoding !== UTF8 ? 'UTF8' : clientEncoding}';`,
    );
    if (role !== undefined) wanted.set('role', `SET ROLE ${encodeRaw(quoteName(role), encoding)};`);
    if (enableRowSecurity) wanted.set('row_security', 'SET row_security = on;');
    if (noOwner) wanted.delete(SESSION_AUTHORIZATION);
    if (targetVersion < TRANSACTION_TIMEOUT_SINCE) wanted.delete('transaction_timeout');
    for (const name of STORAGE_SETTINGS) wanted.delete(name);

    const resets = [...this.settings.keys()].filter((name) => !wanted.has(name) && /^[\w. ]+$/.test(name));
    const changes = [...wanted].filter(([name, sql]) => this.settings.get(name) !== sql);
    for (const name of resets) this.settings.delete(name);
    for (const [name, sql] of changes) this.settings.set(name, sql);
    const lines = [...resets.map((name) => `RESET ${name};`), ...changes.map(([, sql]) => sql)];
    if (lines.length > 0) this.session.write(`${lines.join('\n')}\n\n`);
  }
}
