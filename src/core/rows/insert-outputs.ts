import { fromRaw, toRaw, toUtf8, type Raw } from '../base/bytes.ts';
import { escapeInvalidBytes, type Encoding } from '../base/encoding.ts';
import { plural } from '../base/format.ts';
import { joinLines } from './copy-text.ts';
import type { InsertColumns } from './insert-columns.ts';
import type { InsertOutput, InsertState } from './insert-parser.ts';
import { DEFAULT, type Value } from './insert-values.ts';
import { ZERO_BYTE, type Fault } from './parser.ts';

type Taken = ReturnType<InsertOutput['take']>;

/** People leave out the last values of a row when they list no columns. pg_dump never does. */
function countFault(count: number, width: number, mayBeShort: boolean): Fault | undefined {
  if (count === width || (count < width && mayBeShort)) return undefined;
  return { code: 'corrupt', problem: `has ${plural(count, 'value')} where ${width} should be` };
}

/** Makes rows of cells, as a raw batch spells them. */
export class InsertRows implements InsertOutput {
  private rows: string[] = [];
  /** For each column of a row, the position of its value in a tuple. */
  private plan:
    | { listed: readonly string[]; sources: number[]; dropped: number[]; booleans: (boolean | undefined)[] }
    | undefined;

  constructor(
    private readonly encoding: Encoding,
    private readonly columns: InsertColumns,
    private readonly strict: boolean,
  ) {}

  decode(lines: Uint8Array): string {
    return this.encoding.decodeExactly(lines);
  }

  take(): Taken {
    const rows = this.rows.splice(0);
    const exact = joinLines(rows);
    const shown = escapeInvalidBytes(exact);
    return { bytes: toUtf8(shown), count: rows.length, undecoded: shown.length !== exact.length };
  }

  add(state: InsertState, values: readonly Value[]): Fault | undefined {
    if (values.length === 0) return this.addRow(state, [], []);
    const listed = state.listed ?? (state.positional ??= this.columns.positional(values));
    const fault = countFault(values.length, listed.length, !this.strict && !state.listed);
    if (fault) return fault;
    if (!state.listed && !this.columns.allows(listed, values)) {
      return {
        code: 'unsupported',
        problem: 'does not fit the order of columns that the first row suggested, and the dump names none',
      };
    }
    return this.addRow(state, listed, values);
  }

  private addRow(state: InsertState, listed: readonly string[], values: readonly Value[]): Fault | undefined {
    const names = (state.names ??= this.columns.shown(listed, values));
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
      if (booleans[at] && kind !== 'boolean') field = booleanField(field);
      else if (kind === 'boolean' && booleans[at] === false) field = String(field === 't');
      row += at === 0 ? field : `\t${field}`;
    }
    if (row.includes('\0')) return { code: 'corrupt', problem: ZERO_BYTE };
    this.rows.push(row);
    return undefined;
  }
}

/** Gives the statements back in their own bytes, without their bad rows. */
export class InsertStatements implements InsertOutput {
  /** Whether the last row given out lacks the end of its statement. */
  isOpen = false;
  private raw: Raw = '';
  private out: Raw = '';
  /** What is written only if a good row or, after one, the end of its statement follows. */
  private held: Raw = '';
  private dropsComma = false;
  private count = 0;
  private number = 0;

  constructor(
    private readonly encoding: Encoding,
    /** How many columns the table has, if that is known. */
    private width: number | undefined,
    private readonly strict: boolean,
    /** The numbers of further rows to leave out. */
    private readonly unwanted: ReadonlySet<number>,
    private readonly editHead?: (head: Raw) => Raw,
  ) {}

  /** One character for each byte, and none of a longer character left to pass for ASCII. */
  decode(lines: Uint8Array): string {
    const { asciiSafe, character } = this.encoding;
    this.raw = toRaw(lines);
    return asciiSafe ? this.raw : this.raw.replace(character, (code) => '\x80'.repeat(code.length));
  }

  pass(part: Parameters<Required<InsertOutput>['pass']>[0], from: number, to: number): void {
    const text = this.raw.slice(from, to);
    if (part === 'comma' && this.dropsComma) this.dropsComma = false;
    else if (part === 'head') this.held += this.editHead?.(text) ?? text;
    else if (part !== 'end' && part !== 'rest') this.held += text;
    else {
      if (this.isOpen) this.out += part === 'end' ? this.held + text : ';';
      if (part === 'rest') this.number++;
      this.held = '';
      this.isOpen = this.dropsComma = false;
    }
  }

  add({ listed }: InsertState, values: readonly Value[], from: number, to: number): Fault | undefined {
    const text = this.raw.slice(from, to);
    const width = values.length === 0 ? 0 : (listed?.length ?? (this.width ??= values.length));
    const fault: Fault | undefined = text.includes('\0')
      ? { code: 'corrupt', problem: ZERO_BYTE }
      : countFault(values.length, width, !this.strict && !listed);
    if (!this.unwanted.has(++this.number) && !fault) {
      this.out += this.held + ((values.length === 0 && this.editHead?.(text)) || text);
      this.isOpen = true;
    }
    if (this.isOpen) this.held = '';
    else this.dropsComma = true;
    if (!fault) this.count++;
    return fault;
  }

  take(): Taken {
    const taken = { bytes: fromRaw(this.out), count: this.count, undecoded: false };
    [this.out, this.count] = ['', 0];
    return taken;
  }
}

function booleanField(text: string): string {
  return /^(t|true|y|yes|on|1)$/i.test(text) ? 't' : /^(f|false|n|no|off|0)$/i.test(text) ? 'f' : text;
}
