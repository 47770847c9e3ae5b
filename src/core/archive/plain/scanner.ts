import { KiB, MiB, toRaw, type Raw } from '../../base/bytes.ts';
import { decodeRaw, encodeRaw, loadEncoding, UTF8 } from '../../base/encoding.ts';
import { DumpError, isDamage } from '../../base/errors.ts';
import { SqlReader } from '../../base/sql-reader.ts';
import type { ArchiveContext, Header } from '../archive.ts';
import { parseDependencyLine, parseNameLine, parseTocLine, type TocComment } from './comment-header.ts';
import { parseCopy, type CopyStatement } from './copy-statement.ts';
import type { DataSkipper } from './data-skipper.ts';
import { describe, STATEMENT } from './describe.ts';
import { Findings } from './findings.ts';
import { Outline } from './outline.ts';
import type { ObjectRun, PlainEntry, Run } from './plain-entry.ts';
import { parseConnect, parseSetting, SESSION_AUTHORIZATION, withSetting, type Setting } from './session.ts';
import { LOOKAHEAD, SqlLines, withoutAddedReturns } from './sql-lines.ts';
import { appearanceOf, settleEncoding } from './text-encoding.ts';
import type { TextWindow } from './text-window.ts';

/** `unknown` is for a file that promises no closing line, and until the pass has ended. */
export type Completeness = 'complete' | 'cut-short' | 'unknown';

const COMMANDS = `abort alter analyse analyze begin call checkpoint close cluster comment commit copy create deallocate
  declare delete discard do drop end execute explain grant import insert listen load lock merge notify prepare reassign
  refresh reindex release reset revoke rollback savepoint security select set show start truncate update vacuum with`;
const COMMAND = new RegExp(`(?:${COMMANDS.split(/\s+/).join('|')})(?=[\\s;("'$*]|/\\*|--|$)`, 'iy');
const LARGE_OBJECT_CALL =
  /select\s+(?:pg_catalog\.)?(?:(lowrite)|lo_close|lo_open\s*\((?:[\w.]+\()?'?(\d+))/iy;
const ROWS_IN_FILE = /\s*\\\.\s*copy\s[^;]*\sfrom\s+'\$\$PATH\$\$/iy;
const BANNER = /^--\s*PostgreSQL database (cluster )?dump( complete)?$/i;
const VERSION = /^-- Dumped (from database|by pg_dump) version (.*)/;
const ENCODING_SAMPLE = 1 * MiB;
/** Keeps a reader of the run within the bytes that a pipe remembers. */
const LONGEST_GAP = 64 * KiB;

/** The one pass over a plain dump. */
export class Scanner {
  readonly outline: Outline;
  readonly findings = new Findings();
  completeness: Completeness = 'unknown';
  /** Whether the file is read in another encoding than the one that it declares. */
  recoded = false;
  private readonly lines: SqlLines;
  private data: { entry: PlainEntry; run: Run; target?: string } | undefined;
  private toc: TocComment | undefined;
  /** The opening lines whose closing lines have not come. */
  private readonly unclosed = new Set<'dump' | 'cluster'>();
  private closed = false;
  private beforeVersion8 = false;
  private hasRows = false;
  private declaredEncoding: string | undefined;
  /** Where the file ends, if that is in the middle of something. */
  private cutInside: string | undefined;
  private stopped = false;

  constructor(
    private readonly window: TextWindow,
    private readonly skipper: DataSkipper,
    private readonly header: Header,
    private readonly context: ArchiveContext,
    private readonly onlyDatabase: string | undefined,
  ) {
    this.outline = new Outline(onlyDatabase);
    this.lines = new SqlLines(window);
  }

  async run(): Promise<void> {
    const { window, lines } = this;
    await window.need(LOOKAHEAD);
    lines.addedReturns = /\r{0,2}(?=\n)/.exec(window.text)?.[0].length ?? 0;
    await this.declareEncoding(undefined);
    while (!this.stopped) {
      if (window.left < LOOKAHEAD) await window.need(LOOKAHEAD);
      if (lines.skipBlanks()) continue;
      if (window.left === 0) break;
      if (this.data && window.offset - this.data.run.end > LONGEST_GAP) this.endData();
      const { text, at, offset } = window;
      if (text.startsWith('--', at)) this.comment(await lines.line());
      else if (text.startsWith('/*', at))
        this.cutInside = (await lines.blockComment()) ? undefined : 'a comment';
      else if (text[at] === '\\') await this.psqlCommand(await lines.line(), offset);
      else if (window.match(COMMAND)) await this.statement();
      else this.stray(await lines.line(), offset);
      if (this.cutInside) break;
    }
    this.finish();
  }

  private stray(line: Raw, offset: number): void {
    // The last line of a file that is cut short can be any part of a word.
    const isLast = this.window.left === 0 && !this.window.text.endsWith('\n');
    if (isLast && this.expectsClosingLine && !line.includes('\0')) return;
    this.endData();
    this.findings.strayLine(line, offset);
  }

  private comment(line: Raw): void {
    if (line === '--') return;
    const { outline } = this;
    const header = parseNameLine(line);
    if (header) {
      this.endData();
      outline.startHeader({ ...header, toc: this.toc });
      this.toc = undefined;
      return;
    }
    this.toc = parseTocLine(line) ?? this.toc;
    if (this.toc) this.toc.dependencies = parseDependencyLine(line) ?? this.toc.dependencies;
    if (this.toc?.catalogOid === '' && !this.beforeVersion8) {
      this.beforeVersion8 = true;
      this.assumeBackslashEscapes();
    }
    if (outline.header && /^-- (?:\*not\* creating|load via partition root)/.test(line))
      outline.header.remark = `${line}\n`;
    const version = VERSION.exec(line);
    if (version) this.header[version[1] === 'by pg_dump' ? 'dumpVersion' : 'serverVersion'] ??= version[2];
    const banner = BANNER.exec(line);
    if (banner) this.banner(banner[1] ? 'cluster' : 'dump', !!banner[2]);
  }

  private banner(kind: 'dump' | 'cluster', closing: boolean): void {
    const { outline } = this;
    const restarted =
      !closing && kind === 'dump' && this.unclosed.has(kind) && this.hasRows && !this.beforeVersion8;
    if (restarted)
      this.reportCut(
        new DumpError('truncated', 'A dump in this file stops before its closing line, and another begins.', {
          offset: this.window.offset,
        }),
      );
    this.endData();
    outline.finishDump();
    this.declaredEncoding = undefined;
    this.hasRows = false;
    if (kind === 'cluster') outline.startCluster();
    if (!closing) this.unclosed.add(kind);
    else this.unclosed.delete(kind);
    this.closed ||= closing;
    if (
      closing &&
      outline.isCluster &&
      this.onlyDatabase !== undefined &&
      outline.session.database === this.onlyDatabase
    ) {
      this.unclosed.clear();
      this.stopped = true;
    }
  }

  private async psqlCommand(line: Raw, offset: number): Promise<void> {
    const { outline } = this;
    const [, command, text = ''] = /^\\(\w+|\.?)\s*(.*)/s.exec(decodeRaw(line, outline.session.encoding))!;
    this.endData();
    if (command === 'c' || command === 'connect') {
      const database = parseConnect(text);
      if (database === undefined) return;
      outline.connect(database);
      this.header.database = this.onlyDatabase ?? (outline.isCluster ? undefined : database);
    } else if (command === 'copy') {
      const sql = `${line.slice(1).replace(/;$/, '')};`;
      const copy = parseCopy(this.reader(sql));
      if (copy) await this.copy(sql, this.asRaw(copy));
    } else if (/^(?:ir?|include(?:_relative)?)$/.test(command!)) {
      const failure = this.missingFile(text, offset);
      if (outline.header?.type === 'TABLE DATA') outline.addRows(undefined).failure = failure;
    } else if (command === 'encoding' && text !== 'SQL_ASCII') {
      await this.declareEncoding(text);
    } else if (command === '.') {
      this.findings.problem(
        new DumpError('corrupt', 'Rows end here, but no COPY statement starts them.', { offset }),
      );
    }
  }

  private async statement(): Promise<void> {
    const { window, outline } = this;
    if (window.match(/insert/iy) && (await this.inserts())) return;
    const call = window.match(LARGE_OBJECT_CALL);
    if (call && (await this.largeObjectCall(call))) return;

    const { encoding, standardStrings } = outline.session;
    const statement = await this.lines.statement(encoding, standardStrings);
    let { sql } = statement;
    if (statement.end !== 'whole') {
      // psql sends a last statement that lacks its semicolon.
      const balanced = sql.split('(').length === sql.split(')').length && !/^copy/i.test(sql);
      if (statement.end === 'unclosed' || this.expectsClosingLine || !balanced) {
        this.cutInside = 'a statement';
        return;
      }
      sql += '\n;';
    }
    this.endData();
    const reader = this.reader(sql);
    const setting = parseSetting(reader);
    if (setting) return this.set({ ...this.asRaw(setting), sql });
    const copy = reader.at('copy') ? parseCopy(this.reader(sql)) : undefined;
    if (copy) {
      await this.lines.line();
      return this.copy(sql, this.asRaw(copy));
    }
    const description = this.asRaw(describe(reader));
    if (description.effect === 'changes-rows' && (this.hasRows || !description.object)) {
      this.findings.notice({
        code: 'rows-changed',
        message: `The file changes rows with other statements (${decodeRaw(description.tag, encoding)}). They are not run: tables show the rows of COPY and INSERT only.`,
      });
    }
    outline.addStatement(sql, description);
  }

  /** Names stay as bytes, unless a byte of theirs could be taken for punctuation. */
  private reader(sql: Raw): SqlReader {
    const { encoding, standardStrings } = this.outline.session;
    return new SqlReader(encoding.asciiSafe ? sql : decodeRaw(sql, encoding), standardStrings);
  }

  /** Turns the text in what `reader` has read back into bytes. */
  private asRaw<T>(parsed: T): T {
    const { encoding } = this.outline.session;
    if (encoding.asciiSafe) return parsed;
    const revive = (_: string, value: unknown): unknown =>
      typeof value === 'string' ? encodeRaw(value, encoding) : value;
    return JSON.parse(JSON.stringify(parsed), revive) as T;
  }

  private async set(setting: Setting): Promise<void> {
    const { outline } = this;
    const { name, sql, values } = setting;
    // A grant by someone other than the owner is wrapped in these; the session's own user is given as a string.
    if (name === SESSION_AUTHORIZATION && outline.openType === 'ACL' && !/'|default;$/i.test(sql)) {
      return outline.addStatement(sql, { effect: 'amends', type: STATEMENT, tag: 'SET' });
    }
    const { settings } = outline.session;
    // The whole preamble of 7.4 to 8.1, in which a backslash was always an escape.
    if (name === 'check_function_bodies' && this.unclosed.has('dump') && !this.header.dumpVersion) {
      if (settings.size === 1 && settings.has('client_encoding')) this.assumeBackslashEscapes();
    }
    outline.session = withSetting(outline.session, setting);
    if (name === 'client_encoding' && values[0]) await this.declareEncoding(values[0]);
  }

  private assumeBackslashEscapes(): void {
    const name = 'standard_conforming_strings';
    this.outline.session = withSetting(this.outline.session, {
      name,
      values: ['off'],
      sql: `SET ${name} = off;`,
    });
  }

  private async declareEncoding(name: string | undefined): Promise<void> {
    if (name !== undefined && name === this.declaredEncoding) return;
    this.declaredEncoding = name;
    const { window, outline, context } = this;
    const declared = name === undefined ? UTF8 : await loadEncoding(name).catch(() => undefined);
    let encoding = context.encoding
      ? await loadEncoding(context.encoding)
      : (declared ?? (await loadEncoding(name!)));
    if (!context.encoding) {
      const sample = await this.sampleOfDump();
      if (name === undefined && /client_encoding/i.test(toRaw(sample))) return;
      const settled = await settleEncoding(encoding, appearanceOf(sample));
      if (settled.notice) this.findings.notice(settled.notice);
      encoding = settled.encoding;
    }
    this.recoded ||= encoding.name !== declared?.name && (name !== undefined || encoding !== UTF8);
    outline.session = { ...outline.session, encoding };
    window.useEncoding(encoding);
  }

  /** The next database of a cluster may be in another encoding, so the sample stops before it. */
  private async sampleOfDump(): Promise<Uint8Array> {
    const { window } = this;
    const sample = await window.read(window.offset, ENCODING_SAMPLE).catch((error: unknown) => {
      if (isDamage(error)) return window.bytes.subarray(window.at);
      throw error;
    });
    const end = toRaw(sample).indexOf('\n-- PostgreSQL database dump');
    return end < 0 || this.declaredEncoding === undefined ? sample : sample.subarray(0, end);
  }

  private async copy(sql: Raw, { table, file, unsupported }: CopyStatement): Promise<void> {
    const { window, outline } = this;
    if (window.left < 16 * LOOKAHEAD) await window.need(16 * LOOKAHEAD);
    // The restore.sql of a tar archive has an empty COPY before the one that names the file.
    if (file === undefined && window.match(ROWS_IN_FILE)) {
      await this.skipper.copyRows(this.newRun());
      return;
    }
    const entry = outline.addRows(table);
    this.hasRows = true;
    entry.copySql = `${sql}\n`;
    if (file !== undefined) {
      entry.failure = this.missingFile(decodeRaw(file, entry.encoding), window.offset);
      return;
    }
    if (unsupported) {
      const message = `The rows are written with the COPY option ${unsupported}, and only COPY's usual text can be read.`;
      entry.failure = new DumpError('unsupported', message, { offset: window.offset });
    }
    // COPY takes a bare CR for part of the line end, never for data.
    entry.run = { ...this.newRun(), addedReturns: 3 };
    this.data = { entry, run: entry.run };
    if (await this.skipper.copyRows(entry.run)) this.endData();
    else this.cutInside = 'data';
  }

  private missingFile(file: string, offset: number): DumpError {
    const hint = file.includes('$$PATH$$')
      ? 'This is the restore.sql of a tar dump: open the tar file, or the folder with its toc.dat.'
      : 'Only what is in this file is shown.';
    this.findings.notice({
      code: 'missing-files',
      message: `The script reads other files, which are missing from it, such as ${file}. ${hint}`,
    });
    return new DumpError('missing-data', `The rows are not in this script, but in the file ${file}.`, {
      offset,
      hint,
    });
  }

  /** Takes INSERT statements as the rows of their table. False if this one names no table. */
  private async inserts(): Promise<boolean> {
    const { window, outline } = this;
    const start = window.copy(window.at, window.at + LOOKAHEAD);
    const reader = this.reader(withoutAddedReturns(start, this.lines.addedReturns));
    const name = reader.accept('insert', 'into') ? reader.qualifiedName() : undefined;
    if (!name || !reader.token) return false;
    const table = outline.qualified(this.asRaw(name));
    const target = `${table.schema}\0${table.name}`;
    if (this.data?.target !== target) {
      this.endData();
      const entry = outline.addRows(table);
      this.data = { entry, run: (entry.run = this.newRun()), target };
      this.hasRows = true;
    }
    // With what follows the name, so that it is not the start of a longer one. Masked names cannot be told apart.
    const head = /^insert\s+into\s+(?:"[^"]*"|[\w.\x80-\xff])+\s+[(\w]/i.exec(
      window.text.slice(window.at, window.at + LOOKAHEAD),
    )?.[0];
    const comparable = head !== undefined && (outline.session.encoding.asciiSafe || !head.includes('\x80'));
    await this.skipStatements(this.data.run, comparable ? head : '\0');
    return true;
  }

  private async largeObjectCall([text, write, oid]: RegExpExecArray): Promise<boolean> {
    const last = this.data?.entry.objects?.at(-1);
    const object = last?.open ? last : undefined;
    if (oid === undefined && !object) return false;
    if (write) {
      await this.skipStatements(object!, text);
    } else {
      if (!this.data?.entry.objects) {
        this.endData();
        const entry = this.outline.addLargeObjects(Number(oid));
        entry.objects = [];
        this.data = { entry, run: (entry.run = this.newRun()) };
      }
      await this.skipStatements(this.data.run, '\0');
      if (object && !this.cutInside) object.open = false;
      const opened: ObjectRun = { ...this.newRun(), oid: Number(oid) };
      if (oid !== undefined && !this.cutInside) this.data.entry.objects!.push(opened);
    }
    this.data!.run.end = this.window.offset;
    return true;
  }

  private async skipStatements(run: Run, prefix: Raw): Promise<void> {
    const { window } = this;
    const end = await this.skipper.statements(run, prefix, this.outline.session.standardStrings);
    const endsRow = end === 'unterminated' && /\)\s*$/.test(window.text.slice(-LOOKAHEAD));
    if (end !== 'whole' && !endsRow) this.cutInside = 'data';
  }

  private newRun(): Run {
    const { offset } = this.window;
    return { start: offset, end: offset, open: true, addedReturns: this.lines.addedReturns };
  }

  private endData(error?: DumpError): void {
    if (!this.data) return;
    for (const run of [this.data.run, this.data.entry.objects?.at(-1)]) {
      if (run?.open) Object.assign(run, { open: false, error });
    }
    this.data = undefined;
  }

  private get expectsClosingLine(): boolean {
    return this.unclosed.size > 0 && !this.beforeVersion8;
  }

  private reportCut(error: DumpError): void {
    const entry = this.data?.entry.reference;
    const { offset } = this.window;
    this.findings.problem(error.within({ entry }));
    this.endData(
      entry &&
        new DumpError(error.code, `The dump stops inside the data of ${this.data!.entry.qualifiedName}.`, {
          offset,
        }),
    );
    this.outline.addMissingRows(
      new DumpError('missing-data', 'The dump stops before the rows of this table.', { offset }),
    );
    this.completeness = 'cut-short';
  }

  private finish(): void {
    const { window, outline, cutInside, onlyDatabase } = this;
    const damage = this.stopped ? undefined : window.damage;
    if (damage || cutInside || this.expectsClosingLine) {
      const place =
        cutInside === 'data'
          ? `inside the data of ${this.data?.entry.qualifiedName}`
          : cutInside
            ? `inside ${cutInside}`
            : "before pg_dump's closing line";
      const details = {
        offset: window.reached,
        hint: 'Copy the file again, or make a new dump.',
      };
      this.reportCut(
        damage ?? new DumpError('truncated', `The file is cut short: it ends ${place}.`, details),
      );
    } else if (this.closed && this.completeness === 'unknown') {
      this.completeness = 'complete';
    }
    this.endData();
    outline.finishEntry();
    if (onlyDatabase !== undefined && !outline.databases.has(onlyDatabase)) {
      const candidates = [...outline.databases];
      const known = candidates.length > 0 ? `It has: ${candidates.join(', ')}.` : 'It names none.';
      throw new DumpError('not-found', `The file has no database "${onlyDatabase}". ${known}`, {
        candidates,
      });
    }
  }
}
