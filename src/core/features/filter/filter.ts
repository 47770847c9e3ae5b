import type { Archive } from '../../archive/archive.ts';
import { fromRaw, type Raw } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { withoutRepeats, type Job } from '../../base/job.ts';
import { quoteLiteral, quoteName } from '../../base/quoting.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { BaseType, Column, Table } from '../../catalog/model.ts';
import { collationNotice, DEFAULT_ZONE_NOTICE } from '../../postgres/answer.ts';
import { typeOf, untypedNotice } from '../../postgres/column-types.ts';
import { PostgresError } from '../../postgres/connection.ts';
import type { SessionOptions } from '../../postgres/database.ts';
import { settingsOf } from '../../postgres/settings.ts';
import { findColumn } from '../../rows/columns.ts';
import { joinLines, rawSlices, rawToCell, splitLines } from '../../rows/copy-text.ts';
import type { ColumnTest, Condition, RowFilter } from '../../rows/filter.ts';
import { isIsoValue } from '../../rows/iso-values.ts';
import type { Cell } from '../../rows/row.ts';
import { exactComparison, textComparison, untypedComparison, type CellComparison } from './comparisons.ts';
import { generatedColumns, serverTest, type FilterContext, type RowTest } from './on-server.ts';
import { isText, shortForm, type ColumnLookup } from './short-form.ts';

export interface FilterOptions extends SessionOptions {
  /** A row must pass all of them. */
  where?: readonly Condition[];
}

const LIKE_A_PATTERN = /^\^|\$$|[*|\\]|[\w.)][+?]|\[.+]|\{\d|\(\?/;

const HOLDS = {
  '=': (sign: number) => sign === 0,
  '!=': (sign: number) => sign !== 0,
  '<': (sign: number) => sign < 0,
  '<=': (sign: number) => sign <= 0,
  '>': (sign: number) => sign > 0,
  '>=': (sign: number) => sign >= 0,
};

/**
 * Keeps the rows that pass every condition, as PostgreSQL would; nothing if there are none. A wrong condition fails
 * here, before a row is read, and the job gets a notice of whatever is not compared as on the dumped server.
 */
export async function createFilter(
  archive: Archive,
  table: Table,
  columns: readonly Column[],
  { where = [], ...session }: FilterOptions,
  job: Job,
): Promise<RowFilter | undefined> {
  if (where.length === 0) return undefined;
  const compiler = new ConditionCompiler({ archive, table, columns, session }, withoutRepeats(job));
  const tests: RowTest[] = [];
  for (const condition of where) tests.push(await compiler.compile(condition));

  return async (bytes, batchJob) => {
    const lines: Raw[] = [];
    for (const text of rawSlices(bytes)) lines.push(...splitLines(text));
    const field = (row: number, position: number): string => {
      const line = lines[row]!;
      let at = 0;
      for (let skipped = 0; skipped < position; skipped++) at = line.indexOf('\t', at) + 1;
      return line.slice(at, position === columns.length - 1 ? undefined : line.indexOf('\t', at));
    };
    let positions = lines.map((_, row) => row);
    for (const test of tests) positions = await test(positions, field, batchJob);
    return { bytes: fromRaw(joinLines(positions.map((row) => lines[row]!))), positions };
  };
}

/** Whether a filter may read a column. It errs towards yes. */
export function mayRead(table: Table, where: readonly Condition[], name: string): boolean {
  const text = where
    .map((condition) => (typeof condition === 'string' ? condition : condition.column))
    .join();
  const users = [table, ...table.columns.filter(({ generated }) => generated?.includes(name)), { name }];
  return users.some((user) => text.toLowerCase().replaceAll('""', '"').includes(user.name.toLowerCase()));
}

class ConditionCompiler {
  /** The stored columns, and then the generated ones. */
  private readonly columns: Column[];

  constructor(
    private readonly context: FilterContext,
    private readonly job: Job,
  ) {
    this.columns = [...context.columns, ...generatedColumns(context.table, context.columns)];
  }

  async compile(condition: Condition): Promise<RowTest> {
    if (typeof condition !== 'string') return this.columnTest(condition, 'choose "contains"');
    const find: ColumnLookup = (name) => {
      const column =
        this.columns.find((column) => column.name === name) ??
        this.columns.find((column) => column.name.toLowerCase() === name.toLowerCase());
      return column && { type: this.typeOf(column) };
    };
    const short = shortForm(condition, this.context.table.name, find);
    if (!short) return this.sqlTest(condition, find);
    if (short.operator === '~' && LIKE_A_PATTERN.test(short.value!)) {
      const message = `"${condition}" looks for that very text. For a regular expression, put the condition in parentheses.`;
      this.job.onNotice?.({ code: 'contains', message });
    }
    return this.columnTest(short, 'use ~');
  }

  private async sqlTest(condition: string, find: ColumnLookup): Promise<RowTest> {
    const { table } = this.context;
    const [, left = '', right = ''] = /^\s*(\w+)\s*[<>!=]+\s*(\w+)\s*$/.exec(condition) ?? [];
    const leftType = find(left)?.type;
    if (find(left) && find(right) && (!leftType || isText(leftType))) {
      const message = `"${condition}" compares two columns. For the text, write '${right}' in quotes.`;
      this.job.onNotice?.({ code: 'two-columns', message });
    }
    try {
      return await serverTest(this.context, condition, this.job);
    } catch (error) {
      if (!(error instanceof DumpError) || error.code !== 'query') throw error;
      const state = error instanceof PostgresError ? error.sqlState : '42601';
      const quotes = 'Put text in single quotes, and a name with capitals or spaces in double quotes.';
      const hints: Record<string, string | undefined> = {
        42601: quotes,
        42703: `${quotes} The columns are: ${this.columns.map(({ name }) => name).join(', ')}.`,
        42883: table.definition ? undefined : `${untypedNotice(table).message} Cast one, as in id::integer.`,
      };
      const message = `"${condition}" is not a condition on ${table.qualifiedName}: ${error.message}.`;
      throw new DumpError('usage', message, { hint: hints[state] ?? error.details.hint });
    }
  }

  /** As in SQL, NULL passes no comparison. `contains` says how the user asks for that operator. */
  private async columnTest(test: ColumnTest, contains: string): Promise<RowTest> {
    const { context, job } = this;
    const { operator } = test;
    const position = findColumn(context.table, this.columns, test.column);
    const column = this.columns[position]!;
    const type = this.typeOf(column);
    const value = fullValue(test, type);
    const sql = sqlOf(column, type, operator, value);
    const local = (passes: (cell: Cell) => boolean | undefined): RowTest =>
      this.localTest(position, passes, sql);
    const isStored = position < context.columns.length;

    if (operator === 'is null' || operator === 'is not null' || operator === '~') {
      if (!isStored) return serverTest(context, sql, job);
      if (operator === '~') return local((cell) => cell?.includes(value) ?? false);
      return local((cell) => (cell === null) === (operator === 'is null'));
    }
    const holds = HOLDS[operator];
    const compared = (compare: CellComparison): RowTest =>
      local((cell) => {
        const sign = cell === null ? null : compare(cell);
        return sign === undefined ? undefined : sign !== null && holds(sign);
      });
    if (!type) {
      const message = `The dump does not give the type of ${column.name}, so it is compared as text, but two numbers as numbers.`;
      job.onNotice?.({ code: 'untyped', message });
      return compared(untypedComparison(value));
    }
    const exact = isStored && this.exactComparison(value, type, operator === '=' || operator === '!=');
    if (exact) return compared(exact);

    const notAValue = (hint = `To look for part of a value, ${contains}.`): DumpError =>
      new DumpError('usage', `"${value}" is not a value of ${column.name}, whose type is ${column.type}.`, {
        hint,
      });
    // The box of Extract Related Rows checks each keystroke, and these need no server.
    if (type.category === 'number' && !/\d|nan|inf/i.test(value)) throw notAValue();
    try {
      return await serverTest(context, sql, job);
    } catch (error) {
      const reason = isStored ? whyText(error, type, value) : undefined;
      if (reason === undefined) {
        if (!(error instanceof PostgresError) || !error.sqlState.startsWith('22')) throw error;
        throw notAValue(type.category === 'enum' ? `Its values are: ${type.labels!.join(', ')}.` : undefined);
      }
      job.onNotice?.({ code: 'as-text', message: `${column.name} is compared as text. ${reason}` });
      return compared(textComparison(value));
    }
  }

  private exactComparison(value: string, type: BaseType, equality: boolean): CellComparison | undefined {
    const { archive, table, session } = this.context;
    const settings = settingsOf(archive, { ...session, database: table.database });
    const comparison = exactComparison(value, type, equality, settings);
    const usesZone = type.name === 'timestamp with time zone' && !isIsoValue('timestamptz', value);
    const notice =
      usesZone && !settings.hasTimeZone
        ? DEFAULT_ZONE_NOTICE
        : isText(type) && !equality && collationNotice(settings);
    if (comparison && notice) this.job.onNotice?.(notice);
    return comparison;
  }

  /** PostgreSQL is asked about the cells for which `passes` gives nothing, such as NaN or a date before Christ. */
  private localTest(position: number, passes: (cell: Cell) => boolean | undefined, sql: string): RowTest {
    let onServer: RowTest | undefined;
    return async (rows, field, job) => {
      const passed: number[] = [];
      const open: number[] = [];
      for (const row of rows) {
        const verdict = passes(rawToCell(field(row, position)));
        if (verdict !== false) (verdict ? passed : open).push(row);
      }
      if (open.length === 0) return passed;
      onServer ??= await serverTest(this.context, sql, { signal: job.signal });
      return [...passed, ...(await onServer(open, field, job))].sort((a, b) => a - b);
    };
  }

  private typeOf(column: Column): BaseType | undefined {
    return column.type === undefined
      ? undefined
      : typeOf(catalogOf(this.context.archive), this.context.table, column);
  }
}

/** A month stands for its first day. */
function fullValue({ operator, value = '' }: ColumnTest, type: BaseType | undefined): string {
  const isTime = type?.category === 'date' || type?.category === 'timestamp';
  if (operator === '~' || !(isTime || type?.category === 'number')) return value;
  return isTime ? value.trim().replace(/^\d{4}-\d\d?$/, '$&-01') : value.trim();
}

function sqlOf(
  declared: Column,
  type: BaseType | undefined,
  operator: ColumnTest['operator'],
  value: string,
): string {
  const column = quoteName(declared.name);
  if (operator === '~') return `strpos(${column}::text, ${quoteLiteral(value)}) > 0`;
  if (operator.startsWith('is ')) return `${column} ${operator}`;
  // A quoted value does not take the type of a row beside it.
  const cast = type?.category === 'composite' ? `::${declared.type}` : '';
  return `${column} ${operator} ${quoteLiteral(value)}${cast}`;
}

/** Why a column can be compared only as text, if that is what an error means. */
function whyText(error: unknown, type: BaseType, value: string): string | undefined {
  if (error instanceof DumpError && error.code === 'unavailable') return error.message;
  if (!(error instanceof PostgresError)) return undefined;
  if (/^(42883|42725|42704)$/.test(error.sqlState)) return 'PostgreSQL has no such comparison for its type.';
  const isOtherCurrency = type.name === 'money' && /\d/.test(value);
  return isOtherCurrency ? 'The dump does not say how its currency is written.' : undefined;
}
