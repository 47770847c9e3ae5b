import { MiB, type Raw } from '../../base/bytes.ts';
import { decodeRaw, type Encoding } from '../../base/encoding.ts';
import { DumpError } from '../../base/errors.ts';
import { formatBytes } from '../../base/format.ts';
import { MAX_STATEMENT } from './limits.ts';
import { Nesting, StatementEnd } from './statement-end.ts';
import type { TextWindow } from './text-window.ts';

/** More than the start of a statement needs to show what it is. */
export const LOOKAHEAD = 1024;
const MAX_LINE = 1 * MiB;
const BLANKS = /(?:[ \t\r\n\f\v;]|\xc2\xa0|\xef\xbb\xbf){0,512}/y;
const LINE_END = /[ \t]{0,64}(\r{0,3})\n/y;
const LF = 0x0a;
const CR = 0x0d;

/** Takes the CRs that saving the file added off its line ends, and leaves those that were there before. */
export function withoutAddedReturns(text: Raw, count: number): Raw {
  return count > 0 ? text.replace(new RegExp(`\\r{1,${count}}\\n`, 'g'), '\n') : text;
}

/** Takes lines, comments and whole statements from the window. */
export class SqlLines {
  /** The CRs of the last line end outside a statement, where they cannot be part of a value. */
  addedReturns = 0;

  /** Whether the last `line` ended in spaces. */
  padded = false;

  constructor(private readonly window: TextWindow) {}

  /** Moves past some white space and says whether there was any. Joined files have byte order marks inside. */
  skipBlanks(): boolean {
    const { window } = this;
    const { length } = window.match(BLANKS)![0];
    for (let at = window.at + length - 1; at >= window.at; at--) {
      if (window.bytes[at] !== LF) continue;
      this.noteLineEnd(at);
      break;
    }
    window.at += length;
    return length > 0;
  }

  /** The line without its end; of a very long line, the start. */
  async line(): Promise<Raw> {
    const { window } = this;
    let line = '';
    for (;;) {
      const found = window.text.indexOf('\n', window.at);
      const end = found < 0 ? window.bytes.length : found;
      if (line.length < MAX_LINE) line += window.copy(window.at, end);
      window.at = found < 0 ? end : end + 1;
      if (found >= 0) this.noteLineEnd(found);
      if (found >= 0 || !(await window.more())) break;
    }
    let length = line.length;
    while (length > 0 && ' \t\r'.includes(line[length - 1]!)) length--;
    this.padded = line.includes(' ', length);
    return line.slice(0, length);
  }

  /** False if the file ends inside it. */
  async blockComment(): Promise<boolean> {
    const end = new StatementEnd(true);
    while (!end.skipComment(this.window)) if (!(await this.window.more())) return false;
    return true;
  }

  /** A statement that the file ends in is `unclosed` inside a quote or a body, and else `unterminated`. */
  async statement(
    encoding: Encoding,
    standardStrings: boolean,
  ): Promise<{ sql: Raw; end: 'whole' | 'unterminated' | 'unclosed' }> {
    const { window } = this;
    const { offset } = window;
    const end = new StatementEnd(standardStrings);
    const nesting = new Nesting(standardStrings);
    let sql = '';
    let part = '';
    for (;;) {
      const start = window.at;
      const found = end.find(window);
      part += window.copy(start, window.at);
      if (sql.length + part.length > MAX_STATEMENT) throw tooLong(offset, sql || part);
      if (!found && (await window.more())) continue;
      sql += part;
      const nested = nesting.continues(encoding.asciiSafe ? part : decodeRaw(part, encoding));
      if (found && nested) {
        part = '';
        continue;
      }
      if (window.left < LOOKAHEAD) await window.need(LOOKAHEAD);
      this.addedReturns = window.match(LINE_END)?.[1]!.length ?? this.addedReturns;
      sql = withoutAddedReturns(sql, this.addedReturns);
      return { sql, end: found ? 'whole' : nested || end.enclosed ? 'unclosed' : 'unterminated' };
    }
  }

  private noteLineEnd(at: number): void {
    const { bytes } = this.window;
    this.addedReturns = bytes[at - 1] !== CR ? 0 : bytes[at - 2] !== CR ? 1 : 2;
  }
}

function tooLong(offset: number, sql: Raw): DumpError {
  const start = /^\w+(?: \w+)?/.exec(sql)?.[0];
  return new DumpError('limit', `A statement (${start}) is longer than ${formatBytes(MAX_STATEMENT)}.`, {
    offset,
    hint: 'Look there for a quote that is never closed.',
  });
}
