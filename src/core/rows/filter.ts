import { fromRaw, toRaw } from '../base/bytes.ts';
import { DumpError } from '../base/errors.ts';
import type { Catalog } from '../catalog/catalog.ts';
import type { Column, Table } from '../catalog/model.ts';
import { findColumn } from './columns.ts';
import { comparisonWith } from './equality.ts';
import { joinLines, rawToCell } from './copy-text.ts';
import type { Cell } from './row.ts';

export type Operator = '=' | '!=' | '<' | '<=' | '>' | '>=' | '~' | 'is null' | 'is not null';

export interface Condition {
  column: string;
  operator: Operator;
  value?: string;
}

/** The rows of a raw batch that passed, and their positions in it. */
export interface Matches {
  bytes: Uint8Array;
  positions: number[];
}

export type RowFilter = (bytes: Uint8Array) => Matches;

const COLUMN = /^\s*("(?:[^"]|"")+"|[^"=!<>~\s][^=!<>~]*?)/.source;
const NULL_TEST = new RegExp(`${COLUMN}\\s+is\\s+(not\\s+)?null\\s*$`, 'i');
const COMPARISON = new RegExp(`${COLUMN}\\s*(<=|>=|!=|<>|==?|<|>|~)(.*)$`, 's');

const HOLDS = {
  '=': (sign: number) => sign === 0,
  '!=': (sign: number) => sign !== 0,
  '<': (sign: number) => sign < 0,
  '<=': (sign: number) => sign <= 0,
  '>': (sign: number) => sign > 0,
  '>=': (sign: number) => sign >= 0,
};

export function unquote(text: string, quote: string): string {
  const quoted = text.length > 1 && text.startsWith(quote) && text.endsWith(quote);
  return quoted ? text.slice(1, -1).replaceAll(quote + quote, quote) : text;
}

/** Reads `column OP value` or `column is [not] null`. Quotes, as in SQL, are needed only to keep odd text whole. */
export function parseCondition(text: string): Condition {
  const nullTest = NULL_TEST.exec(text);
  if (nullTest)
    return { column: unquote(nullTest[1]!, '"'), operator: nullTest[2] ? 'is not null' : 'is null' };
  const [, column, symbol = '', value = ''] = COMPARISON.exec(text) ?? [];
  if (column === undefined) {
    throw new DumpError('usage', `"${text}" is not a condition.`, {
      hint: 'Write "column OP value" with =, !=, <, <=, >, >= or ~, or "column is [not] null".',
    });
  }
  const operator = ({ '<>': '!=', '==': '=' }[symbol] ?? symbol) as Operator;
  return { column: unquote(column, '"'), operator, value: unquote(value.trim(), "'") };
}

/** As in SQL, NULL passes no comparison. */
function cellTest(
  catalog: Catalog,
  table: Table,
  column: Column,
  condition: Condition,
): (cell: Cell) => boolean {
  const { operator, value = '' } = condition;
  if (operator === 'is null') return (cell) => cell === null;
  if (operator === 'is not null') return (cell) => cell !== null;
  if (operator === '~') return (cell) => cell !== null && cell.includes(value);
  const type = column.type === undefined ? undefined : catalog.baseType(column.type, table);
  const compare = comparisonWith(value, type);
  if (!compare) {
    throw new DumpError(
      'usage',
      `"${value}" is not a value of ${column.name}, whose type is ${column.type}.`,
      {
        hint: type?.labels
          ? `Its values are: ${type.labels.join(', ')}.`
          : 'To look for part of a value, use ~.',
      },
    );
  }
  const holds = HOLDS[operator];
  return (cell) => cell !== null && holds(compare(cell));
}

/** Keeps the rows that pass every condition. It makes strings only of the cells that it tests. */
export function createFilter(
  catalog: Catalog,
  table: Table,
  columns: readonly Column[],
  conditions: readonly Condition[],
): RowFilter {
  const tests = conditions.map((condition) => {
    const position = findColumn(table, columns, condition.column);
    return { position, passes: cellTest(catalog, table, columns[position]!, condition) };
  });
  const lastColumn = columns.length - 1;

  return (bytes) => {
    const text = toRaw(bytes);
    const lines: string[] = [];
    const positions: number[] = [];
    for (let row = 0, start = 0; start < text.length; row++) {
      const end = text.indexOf('\n', start);
      const passed = tests.every(({ position, passes }) => {
        let at = start;
        for (let skipped = 0; skipped < position; skipped++) at = text.indexOf('\t', at) + 1;
        return passes(rawToCell(text.slice(at, position === lastColumn ? end : text.indexOf('\t', at))));
      });
      if (passed) {
        lines.push(text.slice(start, end));
        positions.push(row);
      }
      start = end + 1;
    }
    return { bytes: fromRaw(joinLines(lines)), positions };
  };
}
