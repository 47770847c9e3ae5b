import type { Raw } from '../../base/bytes.ts';
import { decodeRaw } from '../../base/encoding.ts';
import { DumpError } from '../../base/errors.ts';
import { quoteName } from '../../base/quoting.ts';
import type { Completeness, ScanOptions } from '../archive.ts';
import type { Header } from '../header.ts';
import {
  parseDependencyLine,
  parseNameLine,
  parseStartLine,
  parseTocLine,
  type TocComment,
} from './comment-header.ts';
import { parseCopy } from './copy-statement.ts';
import { DataScanner } from './data-scanner.ts';
import type { DataSkipper } from './data-skipper.ts';
import { parseStatement, schemaParts, STATEMENT, type Statement } from '../../sql/ddl.ts';
import { EncodingTracker, type TextEncoding } from './encoding-tracker.ts';
import { Findings } from './findings.ts';
import { Outline } from './outline.ts';
import {
  parseConnect,
  parseIn,
  parseSetting,
  searchPath,
  SESSION_AUTHORIZATION,
  withSetting,
  type Setting,
} from './psql-session.ts';
import { LOOKAHEAD, SqlLines } from './sql-lines.ts';
import type { TextWindow } from './text-window.ts';

const COMMANDS = `abort alter analyse analyze begin call checkpoint close cluster comment commit copy create deallocate
  declare delete discard do drop end execute explain grant import insert listen load lock merge notify prepare reassign
  refresh reindex release reset revoke rollback savepoint security select set show start truncate update vacuum with`;
/** Matches where a statement starts. */
export const COMMAND = new RegExp(`(?:${COMMANDS.split(/\s+/).join('|')})(?=[\\s;("'$*]|/\\*|--|$)`, 'iy');
/** A file this short that has nothing in it was cut before its first comment could promise a closing line. */
const SHORTEST_BANNER = 64;
/** Forks put their own name in place of PostgreSQL's. */
const BANNER = /^--\s*(\w[\w .()-]{0,40}?) database (cluster )?dump( complete)?$/i;
/** What follows the first line of any pg_dump, and tells a fork's from a title that someone wrote. */
const PREAMBLE = /--\s+(?:\\restrict |\\connect |-- (?:Dumped|Started) |SET \w+ = )/y;
const VERSION = /^-- Dumped (from database|by \w+_dump) version (.*)/;
/** pg_dump closes a header on its very next line. */
const SPACED_OUT = /\r{0,2}\n--\r{0,2}\n/y;
const REMARK = /^-- (?:\*not\* creating|load via partition root)/;

/** The one pass over a plain dump. */
export class ScriptScanner {
  readonly findings = new Findings();
  readonly outline: Outline;
  readonly encodings: EncodingTracker;
  completeness: Completeness = 'unknown';
  private readonly lines: SqlLines;
  private readonly data: DataScanner;
  private toc: TocComment | undefined;
  /** The opening lines whose closing lines have not come. */
  private readonly unclosed = new Set<'dump' | 'cluster'>();
  private closed = false;
  private beforeVersion8 = false;
  /** What the file ends in the middle of, other than data. */
  private cutInside: string | undefined;
  /** Set at the end of the one database that is wanted. */
  private satisfied = false;

  constructor(
    private readonly window: TextWindow,
    skipper: DataSkipper,
    private readonly header: Header,
    private readonly options: ScanOptions,
  ) {
    this.outline = new Outline(options.database, this.findings);
    this.encodings = new EncodingTracker(window, this.findings, options.encoding);
    this.lines = new SqlLines(window);
    this.data = new DataScanner(window, this.lines, skipper, this.outline, this.findings);
  }

  async run(): Promise<void> {
    const { window, lines, data } = this;
    await window.need(LOOKAHEAD);
    lines.addedReturns = /\r{0,2}(?=\n)/.exec(window.text)?.[0].length ?? 0;
    this.useEncoding(await this.encodings.initial());
    while (!this.satisfied && !this.cutInside && !data.cut) {
      if (window.left < LOOKAHEAD) await window.need(LOOKAHEAD);
      if (lines.skipBlanks()) continue;
      if (window.left === 0) break;
      data.endIfFarBehind();
      const { text, at, offset } = window;
      if (text.startsWith('--', at)) this.comment(await lines.line());
      else if (text.startsWith('/*', at)) await this.blockComment();
      else if (text[at] === '\\') await this.psqlCommand(await lines.line(), offset);
      else if (!window.match(COMMAND)) this.strayLine(await lines.line(), offset);
      else if (!(await data.statements())) await this.statement();
    }
    this.finish();
  }

  /** Readers look at the pass between its reads. */
  beforeRead(): void {
    this.data.endIfPastWeave();
  }

  private get expectsClosingLine(): boolean {
    return this.unclosed.size > 0 && !this.beforeVersion8;
  }

  private strayLine(line: Raw, offset: number): void {
    // The last line of a file that is cut short can be any part of a word.
    const isLast = this.window.left === 0 && !this.window.text.endsWith('\n');
    if (isLast && this.expectsClosingLine && !line.includes('\0')) return;
    this.data.end();
    this.findings.strayLine(line, offset, this.expectsClosingLine);
  }

  private async blockComment(): Promise<void> {
    if (!(await this.lines.blockComment())) this.cutInside = 'a comment';
  }

  private comment(line: Raw): void {
    if (line === '--') return;
    const { outline } = this;
    const header = parseNameLine(line, this.toc);
    if (header && this.window.match(SPACED_OUT)) this.findings.doubledLines();
    if (header) {
      this.data.end();
      outline.startHeader(header);
      this.toc = undefined;
      return;
    }
    this.toc = parseTocLine(line) ?? this.toc;
    if (this.toc) this.toc.dependencies = parseDependencyLine(line) ?? this.toc.dependencies;
    if (this.toc?.catalogOid === '' && !this.beforeVersion8) {
      this.beforeVersion8 = true;
      this.assumeBackslashEscapes();
    }
    if (outline.header && REMARK.test(line)) outline.header.remark = `${line}\n`;
    const version = VERSION.exec(line);
    if (version) this.header[version[1] === 'from database' ? 'serverVersion' : 'dumpVersion'] ??= version[2];
    this.header.created ??= parseStartLine(line);
    const [, product, cluster, complete] = BANNER.exec(line) ?? [];
    if (!product) return;
    const kind = cluster ? 'cluster' : 'dump';
    const isPgDump =
      /^postgresql$/i.test(product) || (complete ? this.unclosed.has(kind) : this.window.match(PREAMBLE));
    if (isPgDump && complete) this.closeDump(kind);
    else if (isPgDump) this.openDump(kind);
  }

  private openDump(kind: 'dump' | 'cluster'): void {
    const { outline, data } = this;
    if (this.lines.padded) this.findings.paddedLines();
    if (this.unclosed.has('dump') && this.expectsClosingLine && data.hasRows && !this.assumesComplete()) {
      const message = 'A dump in this file stops before its closing line, and another begins.';
      this.reportCut(new DumpError('truncated', message, { offset: this.window.offset }));
    }
    data.end();
    data.hasRows = false;
    outline.finishDump();
    this.encodings.startDump();
    this.unclosed.add(kind);
    if (kind === 'cluster') outline.startCluster();
  }

  private closeDump(kind: 'dump' | 'cluster'): void {
    const { outline } = this;
    const { database } = this.options;
    this.data.end();
    outline.finishDump();
    this.unclosed.delete(kind);
    this.closed = true;
    this.satisfied = outline.isCluster && database !== undefined && outline.session.database === database;
  }

  private async psqlCommand(line: Raw, offset: number): Promise<void> {
    const { outline, findings } = this;
    const [, command = '', text = ''] = /^\\(\w+|\.?)\s*(.*)/s.exec(
      decodeRaw(line, outline.session.encoding),
    )!;
    this.data.end();
    if (command === 'c' || command === 'connect') {
      const database = parseConnect(text);
      if (database === undefined) return;
      outline.connect(database);
      this.useEncoding(this.encodings.current);
      if (this.beforeVersion8) this.assumeBackslashEscapes();
      this.header.database = this.options.database ?? (outline.isCluster ? undefined : database);
    } else if (command === 'copy') {
      const sql = `${line.slice(1).replace(/;$/, '')};`;
      const copy = parseIn(outline.session, sql, parseCopy);
      if (copy) await this.data.copy(sql, copy);
    } else if (/^(?:ir?|include(?:_relative)?)$/.test(command)) {
      const failure = findings.missingFile(text, offset);
      if (outline.header?.type === 'TABLE DATA') outline.addRows(undefined).failure = failure;
    } else if (command === 'encoding' && /^(?!SQL_ASCII$)\w+$/.test(text)) {
      this.useEncoding(await this.encodings.declare(text, this.unclosed.size > 0));
    } else if (/^(?:if|q|quit)$/.test(command)) {
      findings.notice({
        code: 'psql-flow',
        message: 'The script has \\if or \\quit, so psql may skip parts of it. All of it is shown.',
      });
    } else if (command === '.') {
      findings.problem(
        new DumpError('corrupt', 'Rows end here, but no COPY statement starts them.', { offset }),
      );
    }
  }

  private async statement(): Promise<void> {
    const { outline, data, lines } = this;
    const { session } = outline;
    const { sql: text, end } = await lines.statement(session.encoding, session.standardStrings);
    if (end === 'unclosed' || (end === 'unterminated' && !this.lacksOnlySemicolon(text))) {
      this.cutInside = 'a statement';
      return;
    }
    const sql = end === 'whole' ? text : `${text}\n;`;
    if (/^(?:begin|commit)\b/i.test(sql)) return data.pause();
    data.end();
    const setting = /^(?:set|reset|select)/i.test(sql) && parseIn(session, sql, parseSetting);
    if (setting) return this.set({ ...setting, sql });
    const copy = /^copy/i.test(sql) && parseIn(session, sql, parseCopy);
    if (copy) {
      await lines.line();
      return data.copy(sql, copy);
    }
    const [own = sql, ...elements] = session.encoding.asciiSafe
      ? schemaParts(sql, session.standardStrings)
      : [];
    const schema = this.add(own).object?.name;
    if (elements.length === 0 || schema === undefined) return;
    const values = [schema, ...searchPath(session)];
    const path = `SET search_path = ${values.map(quoteName).join(', ')};`;
    outline.session = withSetting(session, { name: 'search_path', values, sql: path });
    for (const element of elements) this.add(element);
    outline.session = session;
  }

  private add(sql: Raw): Statement {
    const { outline } = this;
    const parsed = parseIn(outline.session, sql, parseStatement);
    const { changes, tag, dropped = [] } = parsed;
    const dropsTable = dropped.filter((name) => outline.dropTable(name)).length > 0;
    if (changes === 'adds' || (this.data.hasRows && (changes === 'earlier' || dropsTable))) {
      const statement = parsed.effect === 'defines' ? `CREATE TABLE ${tag} AS` : tag;
      this.findings.changedRows(decodeRaw(statement, outline.session.encoding));
    }
    outline.addStatement(sql, parsed);
    return parsed;
  }

  /** psql sends a last statement that lacks its semicolon. */
  private lacksOnlySemicolon(sql: Raw): boolean {
    return !this.expectsClosingLine && sql.split('(').length === sql.split(')').length && !/^copy/i.test(sql);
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
    if (name === 'client_encoding' && values[0])
      this.useEncoding(await this.encodings.declare(values[0], this.unclosed.size > 0));
  }

  private assumeBackslashEscapes(): void {
    const name = 'standard_conforming_strings';
    const setting = { name, values: ['off'], sql: `SET ${name} = off;` };
    this.outline.session = withSetting(this.outline.session, setting);
  }

  private useEncoding(text: TextEncoding): void {
    this.outline.session = { ...this.outline.session, ...text };
  }

  private reportCut(error: DumpError): void {
    const { entry } = this.data;
    const { offset } = this.window;
    this.findings.problem(error.within({ entry: entry?.reference }));
    const cause = error.code === 'checksum' ? ` ${error.message}` : '';
    this.data.end(
      new DumpError(error.code, `The dump stops inside the data of ${entry?.qualifiedName}.${cause}`, {
        offset,
      }),
    );
    this.outline.addMissingRows(
      new DumpError('missing-data', 'The dump stops before the rows of this table.', { offset }),
    );
    this.completeness = 'cut-short';
  }

  private earlyEnd(): DumpError | undefined {
    if (this.satisfied) return undefined;
    if (this.window.damage) return this.window.damage;
    const inside = this.data.cut ? `the data of ${this.data.entry?.qualifiedName}` : this.cutInside;
    const endsInBanner =
      !this.closed && this.window.reached < SHORTEST_BANNER && !/^(?!--?|\s*$)/m.test(this.window.text);
    if (!inside && !this.expectsClosingLine && !endsInBanner) return undefined;
    if (!inside && this.assumesComplete()) return undefined;
    const place = inside ? `inside ${inside}` : "before pg_dump's closing line";
    return new DumpError('truncated', `The file is cut short: it ends ${place}.`, {
      offset: this.window.reached,
      mayBeWhole: !inside || undefined,
      hint: !inside
        ? 'Copy the file again, or make a new dump. If the line was only tidied away, use --assume-complete.'
        : this.unclosed.size === 0
          ? "Copy the file again. If it is whole, look for a quote that is never closed: PostgreSQL takes \\' for the end of a string."
          : 'Copy the file again, or make a new dump.',
    });
  }

  /** Where pg_dump's closing line is missing: whether the user has said to go on. */
  private assumesComplete(): boolean {
    if (!this.options.assumeComplete) return false;
    const message =
      "The file lacks pg_dump's closing line, and is assumed to be complete. If it was cut, rows are missing.";
    this.findings.notice({ code: 'assumed-complete', message });
    return true;
  }

  private finish(): void {
    const { outline } = this;
    const { database } = this.options;
    const cut = this.earlyEnd();
    if (cut) this.reportCut(cut);
    else if (this.closed && this.completeness === 'unknown') this.completeness = 'complete';
    this.data.end();
    outline.finishEntry();
    if (database === undefined || outline.databases.has(database)) return;
    const candidates = [...outline.databases];
    const known = candidates.length > 0 ? `It has: ${candidates.join(', ')}.` : 'It names none.';
    const message = `The file has no database "${database}". ${known}${cut ? ` ${cut.message}` : ''}`;
    throw new DumpError('not-found', message, { candidates });
  }
}
