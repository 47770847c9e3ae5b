import { parseConnect } from '../../archive/plain/psql-session.ts';
import { COMMAND } from '../../archive/plain/script-scanner.ts';
import { Nesting, StatementEnd } from '../../archive/plain/statement-end.ts';
import { fromRaw, toRaw, toUtf8, type Raw } from '../../base/bytes.ts';
import { quoteLiteral, quoteName } from '../../base/quoting.ts';
import { rawToText } from '../../rows/copy-text.ts';
import { tokenize } from '../../sql/tokens.ts';

export interface PsqlStatement {
  kind: 'statement';
  /** From 1. */
  line: number;
  sql: string;
  /** What follows a `COPY … FROM stdin`, without the end marker. */
  rows?: Uint8Array;
  /** The command that has sent it, if that uses its result. */
  then?: { command: 'gset' | 'gexec'; prefix: string };
}

export type PsqlStep =
  | PsqlStatement
  | { kind: 'connect'; line: number; database: string | undefined }
  | { kind: 'unsupported'; line: number; sql: string; message: string };

interface Branch {
  isActive: boolean;
  /** Whether no later branch of this `\if` can be taken. */
  isSettled: boolean;
}

const BLANKS = /(?:\s+|;|--[^\n]*){0,1000}/y;
const COPY_IN = /^copy\s[^]*\sfrom\s+p?stdin\b/i;
const END_OF_ROWS = /^\\\.\r*$/gm;
const SEND = /\\(g|gx|gset|gexec)\b[ \t]*(\w*)[^\n]*$/;
const STRINGS_SETTING = /^set\s+(?:session\s+)?standard_conforming_strings\s*(?:=|to)\s*'?(\w+)/i;
const VARIABLE = /:(?:(\w+)|'(\w+)'|"(\w+)"|\{\?(\w+)\})/y;
const ARGUMENT = /(?:'(?:[^'\\]|\\.|'')*'|"[^"]*"|[^\s'"])+/g;
const TRUE = /^(?:t|tr|tru|true|y|ye|yes|on|1)$/i;

/** Splits a script as psql does, and follows its variables and `\if`. It runs no program and opens no file. */
export class PsqlScript {
  private readonly text: Raw;
  private readonly variables = new Map<string, Raw>();
  private readonly branches: Branch[] = [];
  private at = 0;
  private counted = { at: 0, line: 1 };
  private standardStrings = true;

  constructor(text: string) {
    this.text = toRaw(toUtf8(text));
  }

  /** Takes effect from the next step on. */
  setVariable(name: string, value: string | null): void {
    if (value === null) this.variables.delete(name);
    else this.variables.set(name, toRaw(toUtf8(value)));
  }

  /** From 0 to 1. */
  get progress(): number {
    return this.at / this.text.length;
  }

  *steps(): Generator<PsqlStep> {
    while (this.skipBlanks()) {
      const line = this.lineNumber();
      const step = this.text[this.at] === '\\' ? this.command(line) : this.statement(line);
      if (step) yield step;
    }
  }

  private get isActive(): boolean {
    return this.branches.at(-1)?.isActive ?? true;
  }

  private skipBlanks(): boolean {
    const { text } = this;
    for (let before = -1; before !== this.at;) {
      BLANKS.lastIndex = before = this.at;
      this.at += BLANKS.exec(text)![0].length;
      if (!text.startsWith('/*', this.at)) continue;
      const input = { text, at: this.at, ended: true };
      this.at = new StatementEnd(true).skipComment(input) ? input.at : text.length;
    }
    return this.at < text.length;
  }

  private lineNumber(): number {
    const { counted, text } = this;
    for (let next; (next = text.indexOf('\n', counted.at)) >= 0 && next < this.at; counted.line++)
      counted.at = next + 1;
    return counted.line;
  }

  private restOfLine(): Raw {
    const start = this.at;
    this.at = this.text.indexOf('\n', start) + 1 || this.text.length;
    return this.text.slice(start, this.at).trim();
  }

  private statement(line: number): PsqlStep | undefined {
    COMMAND.lastIndex = this.at;
    // psql would join a line of other text to the next statement, and lose that too.
    const isSql = COMMAND.test(this.text) || /[:(]/.test(this.text[this.at]!);
    const written = isSql ? this.untilSemicolon() : this.restOfLine();
    if (!this.isActive) return undefined;
    const send = written.endsWith(';') ? null : SEND.exec(written);
    const sql = this.interpolate(written.slice(0, send?.index));
    const strings = STRINGS_SETTING.exec(sql)?.[1];
    if (strings) this.standardStrings = TRUE.test(strings) || /^default$/i.test(strings);
    const statement: PsqlStatement = { kind: 'statement', line, sql: rawToText(sql) };
    const [, command, prefix = ''] = send ?? [];
    if (command === 'gset' || command === 'gexec') statement.then = { command, prefix };
    if (!COPY_IN.test(sql)) return statement;
    this.restOfLine();
    return { ...statement, rows: this.rows() };
  }

  private untilSemicolon(): Raw {
    const start = this.at;
    const input = { text: this.text, at: start, ended: true };
    const [end, nesting] = [new StatementEnd(this.standardStrings), new Nesting(this.standardStrings)];
    for (let from = start; ; from = input.at) {
      if (!end.find(input)) input.at = this.text.length;
      else if (nesting.continues(this.text.slice(from, input.at))) continue;
      return this.text.slice(start, (this.at = input.at));
    }
  }

  private rows(): Uint8Array {
    const start = (END_OF_ROWS.lastIndex = this.at);
    const marker = END_OF_ROWS.exec(this.text);
    this.at = marker ? END_OF_ROWS.lastIndex : this.text.length;
    return fromRaw(this.text.slice(start, marker?.index));
  }

  private command(line: number): PsqlStep | undefined {
    const [, name = '', rest = ''] = /^\\(\w+|.?)\s*(.*)/s.exec(this.restOfLine())!;
    if (/^(?:if|elif|else|endif)$/.test(name)) return void this.branch(name, rest);
    if (!this.isActive) return undefined;
    const unsupported = (sql: Raw, message: string): PsqlStep => ({
      kind: 'unsupported',
      line,
      sql: rawToText(sql),
      message,
    });
    if (name === 'set' || name === 'unset') {
      const [variable = '', ...values] = this.argumentsOf(rest);
      if (name === 'set') this.variables.set(variable, values.join(''));
      else this.variables.delete(variable);
    } else if (name === 'c' || name === 'connect') {
      this.standardStrings = true;
      return { kind: 'connect', line, database: parseConnect(rawToText(this.interpolate(rest))) };
    } else if (name === 'copy') {
      const sql = `COPY ${rest}`;
      if (COPY_IN.test(sql)) return { kind: 'statement', line, sql: rawToText(sql), rows: this.rows() };
      if (/\sfrom\s/i.test(sql) && !rest.startsWith('(')) return unsupported(sql, 'other files are not read');
    } else if (/^(?:ir?|include(?:_relative)?|lo_import)$/.test(name))
      return unsupported(`\\${name} ${rest}`, 'other files are not read');
    else if (name === '!') return unsupported(`\\${name} ${rest}`, 'programs are not run');
    else if (name === 'q' || name === 'quit') this.at = this.text.length;
    return undefined;
  }

  private branch(name: string, condition: Raw): void {
    const { branches } = this;
    if (name === 'endif') return void branches.pop();
    if (name === 'if') branches.push({ isActive: false, isSettled: !this.isActive });
    const branch = branches.at(-1);
    if (!branch) return;
    branch.isActive =
      !branch.isSettled && (name === 'else' || TRUE.test(this.argumentsOf(condition).join(' ')));
    branch.isSettled ||= branch.isActive;
  }

  private argumentsOf(text: Raw): Raw[] {
    const unescape = (escape: string): string => ({ '\\n': '\n', '\\t': '\t' })[escape] ?? escape[1]!;
    return (text.match(ARGUMENT) ?? []).map((word) =>
      word.startsWith("'") ? word.slice(1, -1).replace(/\\.|''/g, unescape) : this.interpolate(word),
    );
  }

  private interpolate(sql: Raw): Raw {
    if (!sql.includes(':') || (this.variables.size === 0 && !sql.includes(':{?'))) return sql;
    let [result, from] = ['', 0];
    for (const { kind, value, start } of tokenize(sql, this.standardStrings)) {
      VARIABLE.lastIndex = start;
      const match = kind === 'symbol' && value === ':' && start >= from ? VARIABLE.exec(sql) : null;
      const replacement = match && this.valueOf(match);
      if (!match || typeof replacement !== 'string') continue;
      result += sql.slice(from, start) + replacement;
      from = start + match[0].length;
    }
    return result + sql.slice(from);
  }

  private valueOf([, bare, literal, identifier, tested]: RegExpExecArray): Raw | undefined {
    if (tested !== undefined) return this.variables.has(tested) ? 'TRUE' : 'FALSE';
    const value = this.variables.get(bare ?? literal ?? identifier!);
    if (value === undefined || bare !== undefined) return value;
    return literal === undefined ? quoteName(value) : quoteLiteral(value);
  }
}
