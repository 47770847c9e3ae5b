import { concat, fromRaw, fromUtf8, indexOf, lastIndexOf, NO_BYTES, toRaw, toUtf8 } from '../base/bytes.ts';
import { escapeInvalidBytes, joinInvalidBytes, type Encoding } from '../base/encoding.ts';
import { plural } from '../base/format.ts';
import { escaped } from '../sql/tokens.ts';
import { checkRows } from './copy-check.ts';
import { LF, NULL_FIELD, skipLines, toField } from './copy-text.ts';
import {
  CUT_SHORT,
  placeholderNames,
  ZERO_BYTE,
  type Fault,
  type Parsed,
  type ParserState,
  type RowParser,
} from './parser.ts';

export interface CopyState extends ParserState {
  /** Whether the end marker has been passed. */
  ended?: boolean;
}

const END_MARKER = /^\\\.\r*\n?$/;
const ESCAPED_BREAK = fromRaw('\\\n');
const NOTHING = { bytes: NO_BYTES, count: 0, undecoded: false };
// `\.` and a backslash at the end of a line are left alone, to be found wrong.
const ESCAPE_OR_CONTROL = /\\([0-7]{1,3}|x[\da-fA-F]{1,2}|[^.\n])|[\b\f\v]/g;

function firstLine(bytes: Uint8Array): Uint8Array {
  return bytes.subarray(0, skipLines(bytes, 1));
}

function isEndMarker(line: Uint8Array): boolean {
  return line.length < 8 && END_MARKER.test(toRaw(line));
}

/** Rewrites what a server would read, but pg_dump would not write in UTF-8. */
function respell(lines: Uint8Array, encoding: Encoding): string {
  let text = encoding.decodeExactly(lines);
  if (text.includes('\r')) text = text.replace(/\r+(\n?)/g, (all, end: string) => end || all);
  let spelledBytes = false;
  text = text.replace(ESCAPE_OR_CONTROL, (match, escape: string | undefined, at: number, all: string) => {
    if (escape === undefined) return toField(match);
    if (match === NULL_FIELD && /^[\t\n]{2}$/.test((all[at - 1] ?? '\n') + all[at + 2])) return match;
    spelledBytes ||= escape.length > 1;
    return toField(escaped(escape));
  });
  return spelledBytes ? joinInvalidBytes(text, encoding) : text;
}

function faultIn(line: Uint8Array, width: number): Fault {
  const corrupt = (problem: string): Fault => ({ code: 'corrupt', problem });
  if (line.at(-1) !== LF) return CUT_SHORT;
  const text = fromUtf8(line);
  const cells = text.split('\t').length;
  if (text.includes('\0')) return corrupt(ZERO_BYTE);
  if (cells !== width && !/\S/.test(text)) return corrupt('is a blank line, which an editor may have added');
  if (cells === 1 && width > 1 && text.trim().includes(' '))
    return corrupt(`has no tabs between its ${width} cells: an editor may have turned them into spaces`);
  if (cells !== width) return corrupt(`has ${plural(cells, 'cell')} where ${width} should be`);
  return corrupt(text.includes('\r') ? 'holds a bare carriage return' : 'holds a misplaced backslash');
}

/** Before 7.3, a line break in a value is a backslash and the break itself. `\n` takes as many bytes. */
function withEscapedBreaks(lines: Uint8Array): Uint8Array {
  const joined = fromRaw(toRaw(lines).replace(/\\[^]/g, (escape) => (escape === '\\\n' ? '\\n' : escape)));
  return joined.at(-1) === LF ? joined : joined.subarray(0, lastIndexOf(joined, LF) + 1);
}

export class CopyParser implements RowParser<CopyState> {
  constructor(
    private readonly encoding: Encoding,
    /** Whether the data is from an archive, all of which are younger than line breaks within a row. */
    private readonly strict: boolean,
    public state: CopyState,
  ) {}

  parse(lines: Uint8Array): Parsed {
    const parsed = this.parseLines(lines);
    if (!parsed.fault || this.strict || !this.encoding.asciiSafe) return parsed;
    const rest = lines.subarray(parsed.used);
    if (indexOf(firstLine(rest), ESCAPED_BREAK) < 0) return parsed;
    const joined = withEscapedBreaks(rest);
    const more: Parsed = joined.length > 0 ? this.parseLines(joined) : { ...NOTHING, used: 0 };
    return {
      ...more,
      bytes: concat([parsed.bytes, more.bytes]),
      count: parsed.count + more.count,
      undecoded: parsed.undecoded || more.undecoded,
      used: parsed.used + more.used,
      fault: more.fault?.resume ? { ...more.fault, resume: parsed.used + more.fault.resume } : more.fault,
    };
  }

  private parseLines(lines: Uint8Array): Parsed {
    if (this.state.ended || isEndMarker(firstLine(lines))) return this.close(lines, NOTHING, 0);
    const width = this.widthOf(lines);
    const utf8 = ['UTF8', 'SQL_ASCII'].includes(this.encoding.name);
    const clean = checkRows(lines, { width, utf8, invalidBytes: false });
    let rows = { bytes: lines.subarray(0, clean.end), count: clean.count, undecoded: false };
    let used = clean.end;
    if (used === lines.length) return { ...rows, used };
    if (isEndMarker(firstLine(lines.subarray(used)))) return this.close(lines, rows, used);

    const text = respell(lines.subarray(used), this.encoding);
    const shown = escapeInvalidBytes(text);
    const respelled = toUtf8(shown);
    const more = checkRows(respelled, { width, utf8: true, invalidBytes: true });
    rows = {
      bytes: concat([rows.bytes, respelled.subarray(0, more.end)]),
      count: rows.count + more.count,
      undecoded: shown.length !== text.length,
    };
    if (more.end === respelled.length) return { ...rows, used: lines.length };
    used = skipLines(lines, more.count, used);
    const line = firstLine(respelled.subarray(more.end));
    if (isEndMarker(line)) return this.close(lines, rows, used);
    const fault = faultIn(line, width);
    return {
      ...rows,
      used,
      fault: fault === CUT_SHORT ? fault : { ...fault, resume: skipLines(lines, 1, used) },
    };
  }

  end(): Fault | undefined {
    if (this.state.ended) return undefined;
    return { code: 'truncated', problem: 'or the end marker should come next, but the data ends' };
  }

  private widthOf(lines: Uint8Array): number {
    if (!this.state.names) {
      // pg_dump lists no columns for a table that has none, and writes an empty line for each row.
      const line = toRaw(firstLine(lines));
      this.state = { names: placeholderNames(/^\r*\n/.test(line) ? 0 : line.split('\t').length) };
    }
    return this.state.names!.length;
  }

  /** Passes the end marker at `at`, unless that is done already. Only blank lines may follow it, and openGauss's `;`. */
  private close(lines: Uint8Array, rows: Omit<Parsed, 'used'>, at: number): Parsed {
    const after = this.state.ended ? at : skipLines(lines, 1, at);
    this.state = { ...this.state, ended: true };
    if (/^\s*(?:;\s*)?$/.test(toRaw(lines, after))) return { ...rows, used: lines.length };
    return { ...rows, used: after, fault: { code: 'corrupt', problem: 'comes after the end marker' } };
  }
}
