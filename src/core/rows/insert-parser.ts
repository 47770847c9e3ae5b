import { lastIndexOf, toUtf8 } from '../base/bytes.ts';
import { plural } from '../base/format.ts';
import { SqlReader } from '../sql/reader.ts';
import { escapeInvalidBytes } from '../base/encoding.ts';
import { truthOf } from './equality.ts';
import { joinLines, LF } from './copy-text.ts';
import type { InsertColumns } from './insert-columns.ts';
import { DEFAULT, readPlainTuple, readValue, type Dialect, type Value } from './insert-values.ts';
import { CUT_SHORT, type Fault, type Parsed, type ParserState, type RowParser } from './parser.ts';

export interface InsertState extends ParserState {
  expects?: 'statement' | 'tuple' | 'separator';
  /** Characters of the first line that have been read already. */
  skip?: number;
  /** The column list of the current statement, and the one that stands in where there is none. */
  listed?: string[];
  positional?: string[];
  /** Which of the last three characters were LF. */
  tail?: string;
}

/** Where a step ended; nothing if it needs more text. */
type Step = number | Fault | undefined;

const BLANKS = /\s*/y;

function corrupt(problem: string): Fault {
  return { code: 'corrupt', problem };
}

/** Where the line starts in `bytes` that holds character `at` of their `text`. */
function lineStart(bytes: Uint8Array, text: string, at: number): number {
  let end = bytes.length;
  for (let next = text.indexOf('\n', at); next >= 0; next = text.indexOf('\n', next + 1)) {
    end = lastIndexOf(bytes, LF, end - 1);
  }
  return lastIndexOf(bytes, LF, end - 1) + 1;
}

export class InsertParser implements RowParser<InsertState> {
  private text = '';
  private rows: string[] = [];
  /** Nearly every statement starts as the one before did. */
  private lastHead: string | undefined;
  /** For each column of a row, the position of its value in a tuple. */
  private plan:
    | { listed: readonly string[]; sources: number[]; dropped: number[]; booleans: (boolean | undefined)[] }
    | undefined;

  constructor(
    private readonly dialect: Dialect,
    private readonly columns: InsertColumns,
    /** Whether the data is pg_dump's own, rather than part of a file that people may have edited. */
    private readonly strict: boolean,
    public state: InsertState,
  ) {}

  parse(lines: Uint8Array): Parsed {
    const text = (this.text = this.dialect.encoding.decodeExactly(lines));
    this.rows = [];
    this.state = {
      ...this.state,
      tail: ((this.state.tail ?? '\n') + text.slice(-3).replace(/[^\n]/g, '.')).slice(-3),
    };
    let at = this.state.skip ?? 0;
    let step: Step;
    do {
      BLANKS.lastIndex = at;
      if (BLANKS.test(text)) at = BLANKS.lastIndex;
      step = at < text.length ? this.step(at) : undefined;
      if (typeof step === 'number') at = step;
    } while (typeof step === 'number');

    const done = at >= text.length;
    this.state.skip = done || at === 0 ? 0 : at - (text.lastIndexOf('\n', at - 1) + 1);
    const exact = joinLines(this.rows);
    const shown = escapeInvalidBytes(exact);
    return {
      bytes: toUtf8(shown),
      count: this.rows.length,
      undecoded: shown.length !== exact.length,
      used: done ? lines.length : lineStart(lines, text, at),
      // Half a keyword at the very end is a cut, not bad SQL.
      fault: step && !/[\n;]/.test(text.slice(at)) ? CUT_SHORT : step,
    };
  }

  end(rest: Uint8Array): Fault | undefined {
    const { expects = 'statement', skip = 0, tail } = this.state;
    const unread = this.reader(skip, this.dialect.encoding.decodeExactly(rest)).token;
    if (unread || expects !== 'statement') return CUT_SHORT;
    if (!this.strict || tail === '\n\n\n') return undefined;
    return { code: 'truncated', problem: 'or the closing blank lines should come next, but the data ends' };
  }

  private reader(at: number, text = this.text): SqlReader {
    return new SqlReader(text, this.dialect.standardStrings, at);
  }

  private step(at: number): Step {
    const { expects } = this.state;
    return expects === 'tuple'
      ? this.tuple(at)
      : expects === 'separator'
        ? this.separator(at)
        : this.head(at);
  }

  private head(at: number): Step {
    if (this.lastHead !== undefined && this.text.startsWith(this.lastHead, at)) {
      return this.expect('tuple', at + this.lastHead.length);
    }
    const sql = this.reader(at);
    if (sql.accept(';')) return sql.consumed;
    if (!sql.accept('insert') || !sql.accept('into') || !sql.qualifiedName()) {
      return sql.token && corrupt('is not an INSERT statement');
    }
    if (sql.accept('as')) sql.name();
    this.state.listed = sql.nameList();
    this.lastHead = undefined;
    while (sql.at('overriding', 'system', 'user', 'value')) sql.next();
    const defaults = sql.accept('default');
    if (!sql.accept('values'))
      return sql.token && { code: 'unsupported', problem: 'is an INSERT without VALUES' };
    if (defaults) return this.add([], []) ?? this.expect('separator', sql.consumed);
    this.lastHead = this.text.slice(at, sql.consumed);
    return this.expect('tuple', sql.consumed);
  }

  private tuple(at: number): Step {
    let values: Value[] = [];
    let end = readPlainTuple(this.text, at, this.dialect, values);
    if (end === undefined) {
      const sql = this.reader(at);
      if (!sql.accept('(')) return sql.token && corrupt('has no list of values');
      values = [];
      do values.push(readValue(sql, this.dialect.encoding));
      while (sql.accept(','));
      if (!sql.accept(')')) return sql.token && corrupt('has a list of values that is not closed');
      end = sql.consumed;
    }
    const listed = this.state.listed ?? (this.state.positional ??= this.columns.positional(values));
    const mayBeShort = !this.strict && !this.state.listed;
    if (values.length > listed.length || (values.length < listed.length && !mayBeShort)) {
      return corrupt(`has ${plural(values.length, 'value')} where ${listed.length} should be`);
    }
    if (!this.state.listed && !this.columns.allows(listed, values)) {
      return {
        code: 'unsupported',
        problem: 'does not fit the order of columns that the first row suggested, and the dump names none',
      };
    }
    return this.add(listed, values) ?? this.expect('separator', end);
  }

  private separator(at: number): Step {
    if (this.text[at] === ',') return this.expect('tuple', at + 1);
    if (this.text[at] === ';') return this.expect('statement', at + 1);
    const sql = this.reader(at);
    if (sql.accept(',')) return this.expect('tuple', sql.consumed);
    if (sql.at('on', 'returning')) sql.until();
    if (sql.accept(';')) return this.expect('statement', sql.consumed);
    return sql.token && corrupt('follows a statement that does not end');
  }

  private expect(next: InsertState['expects'], at: number): number {
    this.state.expects = next;
    return at;
  }

  private add(listed: readonly string[], values: readonly Value[]): Fault | undefined {
    const names = (this.state.names ??= this.columns.shown(listed, values));
    if (this.plan?.listed !== listed) {
      const dropped = listed.flatMap((name, at) => (names.includes(name) ? [] : at));
      this.plan = {
        listed,
        sources: names.map((name) => listed.indexOf(name)),
        dropped,
        booleans: names.map((name) => this.columns.isBoolean(name)),
      };
    }
    const { sources, dropped, booleans } = this.plan;
    if (dropped.some((at) => (values[at] ?? DEFAULT).kind !== 'default')) {
      return { code: 'unsupported', problem: 'fills a column that the first row left to the server' };
    }
    let row = '';
    for (let at = 0; at < names.length; at++) {
      const { kind, field: written } = values[sources[at]!] ?? DEFAULT;
      let field = kind === 'default' ? this.columns.defaultField(names[at]!) : written;
      if (field === undefined || kind === 'expression') {
        return { code: 'unsupported', problem: `needs a server to work out the value of "${names[at]}"` };
      }
      if (booleans[at] && kind !== 'boolean') field = ['f', 't'][truthOf(field)] ?? field;
      else if (kind === 'boolean' && booleans[at] === false) field = String(field === 't');
      row += at === 0 ? field : `\t${field}`;
    }
    if (row.includes('\0')) return corrupt('holds a zero byte');
    this.rows.push(row);
    return undefined;
  }
}
