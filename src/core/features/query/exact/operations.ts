import { quoteLiteral } from '../../../base/quoting.ts';
import type { BaseType, TypeCategory } from '../../../catalog/model.ts';
import { isIsoValue } from '../../../rows/iso-values.ts';
import { conversionOf } from '../conversions.ts';

// The types and operations for which DuckDB's answer is PostgreSQL's. Each takes typed operands and gives DuckDB's
// SQL. Where only some values are safe, that SQL fails on the others.

/** Thrown at the first thing in a query that is not on the list. */
export class NotListed extends Error {}

export function check(condition: unknown): asserts condition {
  if (!condition) throw new NotListed();
}

/** What the server's settings allow. */
export interface ExactSettings {
  utc: boolean;
  /** `bytes` is the C collation. `root` is one that orders letters and digits as English does. */
  textOrder: () => 'bytes' | 'root' | 'other';
  /** Whether the dump spells floats as the server would, which it does from version 12. */
  shortestFloats: boolean;
}

type Kind =
  | 'integer'
  | 'numeric'
  | 'text'
  | 'boolean'
  | 'uuid'
  | 'enum'
  | 'date'
  | 'timestamp'
  | 'timestamptz'
  /** These two are shown as the dump spells them, and never compared. */
  | 'jsonb'
  | 'verbatim'
  /** It can only be counted, or tested for NULL. */
  | 'opaque';

export interface Operand {
  sql: string;
  kind: Kind;
  typeName: string;
  category: TypeCategory;
  /** What PostgreSQL would call it in a result. */
  name?: string;
  /** Set for a quoted value, which takes the type of what it is compared with. */
  literal?: string;
  base?: BaseType;
}

const KINDS = new Map<string, Kind>(
  Object.entries({
    smallint: 'integer',
    integer: 'integer',
    bigint: 'integer',
    numeric: 'numeric',
    text: 'text',
    'character varying': 'text',
    boolean: 'boolean',
    uuid: 'uuid',
    date: 'date',
    'timestamp without time zone': 'timestamp',
    'timestamp with time zone': 'timestamptz',
    jsonb: 'jsonb',
    json: 'verbatim',
  } satisfies Record<string, Kind>),
);

const TEXT = { kind: 'text', typeName: 'text', category: 'text' } as const;
const INTEGER = { kind: 'integer', typeName: 'integer', category: 'number' } as const;
const BIGINT = { ...INTEGER, typeName: 'bigint' } as const;
const NUMERIC = { kind: 'numeric', typeName: 'numeric', category: 'number' } as const;
const DATE = { kind: 'date', typeName: 'date', category: 'date' } as const;

function kindOf(base: BaseType, settings: ExactSettings): Kind {
  if (base.dimensions > 0 || base.collation !== undefined) return 'opaque';
  // PostgreSQL has no comparison for a domain over an enum.
  if (base.labels?.length) return base.domain ? 'opaque' : 'enum';
  if (base.name === 'real' || base.name === 'double precision')
    return settings.shortestFloats ? 'verbatim' : 'opaque';
  return KINDS.get(base.name) ?? 'opaque';
}

export function column(sql: string, name: string, base: BaseType, settings: ExactSettings): Operand {
  const modifiers = base.modifiers.length > 0 ? `(${base.modifiers.join()})` : '';
  const typeName = base.name.replace(/(?= with(out)? time zone)|$/, modifiers);
  return { sql, name, base, typeName, kind: kindOf(base, settings), category: base.category };
}

/** Whether a column is used as a value of DuckDB's, and not as the dump's text. */
export function isConverted({ kind }: Operand): boolean {
  return kind !== 'jsonb' && kind !== 'verbatim' && kind !== 'opaque';
}

export function isShowable({ kind }: Operand, { utc }: ExactSettings): boolean {
  return kind !== 'opaque' && (kind !== 'timestamptz' || utc);
}

export function boolean(sql: string): Operand {
  return { sql: `(${sql})`, kind: 'boolean', typeName: 'boolean', category: 'boolean' };
}

export function truth({ kind, sql }: Operand): string {
  check(kind === 'boolean');
  return sql;
}

export function string(literal: string): Operand {
  return { ...TEXT, sql: quoteLiteral(literal), literal };
}

export function number(digits: string): Operand {
  check(/^-?\d{1,18}(\.\d{1,18})?$/.test(digits));
  if (digits.includes('.')) return { ...NUMERIC, sql: `(${digits})` };
  return { ...(Math.abs(Number(digits)) < 2 ** 31 ? INTEGER : BIGINT), sql: `(${digits})::BIGINT` };
}

export function date(literal: string): Operand {
  check(isIsoValue('date', literal));
  return { ...DATE, sql: `DATE '${literal}'`, name: 'date' };
}

/** Reads a quoted value as the type of `other`. */
function coerced(operand: Operand, other: Operand, { utc }: ExactSettings): Operand {
  const { literal, sql } = operand;
  const { kind, base } = other;
  if (literal === undefined || kind === 'text') return operand;
  if (kind === 'enum') {
    check(base!.labels!.includes(literal));
    return { ...other, sql: `CAST(${sql} AS ${conversionOf(base!).type})` };
  }
  check(kind === 'uuid' || kind === 'date' || kind === 'timestamp' || kind === 'timestamptz');
  check(isIsoValue(kind, literal) || (kind === 'timestamptz' && utc && isIsoValue('timestamp', literal)));
  return { ...other, sql: `CAST(${sql} AS ${kind})` };
}

export function compare(left: Operand, operator: string, right: Operand, settings: ExactSettings): Operand {
  const [a, b] = [coerced(left, right, settings), coerced(right, left, settings)];
  const bothNumbers = isNumber(a) && isNumber(b);
  check(
    bothNumbers || (isConverted(a) && a.kind === b.kind && (a.kind !== 'enum' || a.typeName === b.typeName)),
  );
  check(a.kind !== 'text' || operator === '=' || operator === '<>' || settings.textOrder() === 'bytes');
  return boolean(`${a.sql} ${operator} ${b.sql}`);
}

export function isNull(operand: Operand): Operand {
  // A row is NULL when all its fields are.
  check(operand.category !== 'composite' && (operand.kind !== 'opaque' || operand.category === 'array'));
  return boolean(`${operand.sql} IS NULL`);
}

export function like(operand: Operand, { literal, sql }: Operand): Operand {
  check(operand.kind === 'text' && literal?.includes('\\') === false);
  return boolean(`${operand.sql} LIKE ${sql}`);
}

function isNumber({ kind }: Operand): boolean {
  return kind === 'integer' || kind === 'numeric';
}

/** Integers alone are not listed: DuckDB rearranges their sums, and so misses some of PostgreSQL's overflows. */
export function arithmetic(left: Operand, operator: '+' | '-' | '*', right: Operand): Operand {
  check(isNumber(left) && isNumber(right) && (left.kind === 'numeric' || right.kind === 'numeric'));
  return { ...NUMERIC, sql: `(dumpscope_numeric(${left.sql}) ${operator} dumpscope_numeric(${right.sql}))` };
}

/** `json -> 'a' ->> 'b'`, for keys that DuckDB cannot take for a path. */
export function jsonText(json: Operand, keys: readonly string[]): Operand {
  check(json.kind === 'jsonb' && keys.every((key) => /^[a-z_]\w*$/i.test(key)));
  return { ...TEXT, sql: `dumpscope_exact_json_text(${json.sql}, '$.${keys.join('.')}')` };
}

export function toDate({ kind, sql, name }: Operand, { utc }: ExactSettings): Operand {
  check(name !== undefined && (kind === 'timestamp' || (kind === 'timestamptz' && utc)));
  return { ...DATE, sql: `CAST(CAST(${sql} AS TIMESTAMP) AS DATE)`, name };
}

/** SQL to sort by. */
export function sortKey(operand: Operand, sql: string, { textOrder }: ExactSettings): string {
  check(isConverted(operand));
  if (operand.kind !== 'text' || textOrder() === 'bytes') return sql;
  check(textOrder() === 'root');
  return `dumpscope_exact_sort_text(${sql})`;
}

/** `sql` is the whole call, with any DISTINCT and FILTER. */
export function aggregate(
  name: string,
  argument: Operand | undefined,
  sql: string,
  { textOrder }: ExactSettings,
): Operand {
  if (name === 'count') return { ...BIGINT, sql, name };
  check(argument && argument.literal === undefined);
  const { kind, typeName } = argument;
  if (name === 'sum') {
    check(isNumber(argument));
    if (kind === 'numeric') return { ...NUMERIC, sql, name };
    return typeName === 'bigint'
      ? { ...NUMERIC, sql: `CAST(${sql} AS DECIMAL(38,0))`, name }
      : { ...BIGINT, sql: `CAST(${sql} AS BIGINT)`, name };
  }
  check(isConverted(argument) && kind !== 'boolean' && kind !== 'uuid');
  check(kind !== 'text' || textOrder() === 'bytes');
  return { ...argument, sql, name, typeName: kind === 'text' ? 'text' : typeName.replace(/\(.*\)/, '') };
}

export const AGGREGATES = ['count', 'sum', 'min', 'max'];

export function call(name: string, operands: readonly Operand[], { utc }: ExactSettings): Operand {
  const [first, second, third] = operands;
  const sql = `${name}(${operands.map((operand) => operand.sql).join()})`;
  const signature = `${name}(${operands.map(({ kind }) => kind).join()})`;
  switch (signature) {
    case 'length(text)':
      return { ...INTEGER, sql, name };
    case 'coalesce(text,text)':
      check(operands.every(({ typeName }) => typeName === 'text'));
      return { ...TEXT, sql, name };
    case 'split_part(text,text,integer)':
      check(second!.literal && /^\([1-9]\d{0,3}\)/.test(third!.sql));
      return { ...TEXT, sql: `if(${first!.sql} IS NULL, NULL, ${sql})`, name };
    case 'date_trunc(text,timestamp)':
    case 'date_trunc(text,timestamptz)': {
      const { kind, typeName } = second!;
      check(/^(year|quarter|month|week|day|hour|minute)$/.test(first!.literal ?? ''));
      check(kind === 'timestamp' || utc);
      // DuckDB's calendar for zoned times is far slower, and turns Julian before 1582.
      const truncated = `CAST(date_trunc(${first!.sql}, CAST(${second!.sql} AS TIMESTAMP)) AS ${kind})`;
      return { ...second!, sql: truncated, name, typeName: typeName.replace(/\(.*\)/, '') };
    }
    default:
      throw new NotListed();
  }
}
