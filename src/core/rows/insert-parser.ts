import { lastIndexOf } from '../base/bytes.ts';
import { SqlReader } from '../sql/reader.ts';
import { LF } from './copy-text.ts';
import { readPlainTuple, readValue, type Dialect, type Value } from './insert-values.ts';
import { CUT_SHORT, type Fault, type Parsed, type ParserState, type RowParser } from './parser.ts';

export interface InsertState extends ParserState {
  /** `rest` is what is left of a statement that cannot be read. */
  expects?: 'statement' | 'tuple' | 'separator' | 'rest';
  /** Characters of the first line that have been read already. */
  skip?: number;
  /** The column list of the current statement, and the one that stands in where there is none. */
  listed?: string[];
  positional?: string[];
  /** Which of the last three characters were LF. */
  tail?: string;
}

/** What the parser makes of the statements: rows of cells, or SQL again. Positions are in the last decoded text. */
export interface InsertOutput {
  decode(lines: Uint8Array): string;
  /** Text that is no row. */
  pass?(part: 'blank' | 'head' | 'comma' | 'end' | 'rest', from: number, to: number): void;
  /** Gives what is wrong with a row that it does not take. `DEFAULT VALUES` has no values. */
  add(state: InsertState, values: readonly Value[], from: number, to: number): Fault | undefined;
  /** The rows since the last call. */
  take(): Pick<Parsed, 'bytes' | 'count' | 'undecoded'>;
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
  /** Nearly every statement starts as the one before did. */
  private lastHead: string | undefined;

  constructor(
    private readonly dialect: Dialect,
    private readonly output: InsertOutput,
    /** Whether the data is pg_dump's own, rather than part of a file that people may have edited. */
    private readonly strict: boolean,
    public state: InsertState,
  ) {}

  parse(lines: Uint8Array): Parsed {
    const text = (this.text = this.output.decode(lines));
    this.state = {
      ...this.state,
      tail: ((this.state.tail ?? '\n') + text.slice(-3).replace(/[^\n]/g, '.')).slice(-3),
    };
    let at = this.state.skip ?? 0;
    let step: Step;
    do {
      BLANKS.lastIndex = at;
      BLANKS.test(text);
      this.output.pass?.('blank', at, BLANKS.lastIndex);
      at = BLANKS.lastIndex;
      step = at < text.length ? this.step(at) : undefined;
      if (typeof step === 'number') at = step;
    } while (typeof step === 'number');

    const rows = { ...this.output.take(), used: this.stopAt(lines, at) };
    // Half a keyword at the very end is a cut, not bad SQL.
    if (!step || !/[\n;]/.test(text.slice(at))) return { ...rows, fault: step && CUT_SHORT };
    if (step.code !== 'corrupt') return { ...rows, fault: { code: step.code, problem: step.problem } };
    this.state.expects = step.resume === undefined ? 'rest' : 'separator';
    return { ...rows, fault: { ...step, resume: this.stopAt(lines, step.resume ?? at) } };
  }

  end(rest: Uint8Array): Fault | undefined {
    const { expects = 'statement', skip = 0, tail } = this.state;
    const unread = this.reader(skip, this.output.decode(rest)).token;
    if (unread || expects !== 'statement') return CUT_SHORT;
    if (!this.strict || tail === '\n\n\n') return undefined;
    return { code: 'truncated', problem: 'or the closing blank lines should come next, but the data ends' };
  }

  /** Has the next parse start at this character, and gives the byte at which its line starts. */
  private stopAt(lines: Uint8Array, at: number): number {
    const { text } = this;
    const done = at >= text.length;
    this.state.skip = done || at === 0 ? 0 : at - (text.lastIndexOf('\n', at - 1) + 1);
    return done ? lines.length : lineStart(lines, text, at);
  }

  private reader(at: number, text = this.text): SqlReader {
    return new SqlReader(text, this.dialect.standardStrings, at);
  }

  private step(at: number): Step {
    const { expects } = this.state;
    if (expects === 'tuple') return this.tuple(at);
    if (expects === 'separator') return this.separator(at);
    return expects === 'rest' ? this.rest(at) : this.head(at);
  }

  private head(at: number): Step {
    if (this.lastHead !== undefined && this.text.startsWith(this.lastHead, at)) {
      return this.pass('head', at, at + this.lastHead.length);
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
    if (defaults) return this.row([], at, sql.consumed);
    this.lastHead = this.text.slice(at, sql.consumed);
    return this.pass('head', at, sql.consumed);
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
    return this.row(values, at, end);
  }

  private row(values: readonly Value[], at: number, end: number): Step {
    const fault = this.output.add(this.state, values, at, end);
    if (fault) return { ...fault, resume: end };
    this.state.expects = 'separator';
    return end;
  }

  private separator(at: number): Step {
    if (this.text[at] === ',') return this.pass('comma', at, at + 1);
    if (this.text[at] === ';') return this.pass('end', at, at + 1);
    const sql = this.reader(at);
    if (sql.accept(',')) return this.pass('comma', at, sql.consumed);
    if (sql.at('on', 'returning')) sql.until();
    if (sql.accept(';')) return this.pass('end', at, sql.consumed);
    return sql.token && corrupt('follows a statement that does not end');
  }

  private rest(at: number): Step {
    const sql = this.reader(at);
    while (sql.token && !sql.at(';')) sql.next();
    return sql.accept(';') ? this.pass('rest', at, sql.consumed) : undefined;
  }

  private pass(part: 'head' | 'comma' | 'end' | 'rest', from: number, to: number): number {
    this.output.pass?.(part, from, to);
    this.state.expects = part === 'head' || part === 'comma' ? 'tuple' : 'statement';
    return to;
  }
}
