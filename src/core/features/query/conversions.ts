import { quoteLiteral } from '../../base/quoting.ts';
import type { BaseType } from '../../catalog/model.ts';

/** The most digits that a decimal of DuckDB's has. */
const MAX_DIGITS = 38;

/** How the text of a PostgreSQL type becomes a value of DuckDB's. Both functions take and give SQL. */
export interface Conversion {
  /** DuckDB's type. */
  type: string;
  value: (text: string) => string;
  /** True for text that is not NULL and that `value` would refuse or change. */
  fails?: (text: string) => string;
}

const AS_TEXT: Conversion = { type: 'VARCHAR', value: (text) => text };

function cast(type: string, fails?: (text: string) => string): Conversion {
  return {
    type,
    value: (text) => `CAST(${text} AS ${type})`,
    fails: (text) => `(TRY_CAST(${text} AS ${type}) IS NULL${fails ? ` OR ${fails(text)}` : ''})`,
  };
}

// DuckDB rounds "1.5" to an integer, and takes "BC" for the name of a time zone.
const integer = (type: string): Conversion => cast(type, (text) => `contains(${text}, '.')`);
const moment = (type: string): Conversion => cast(type, (text) => `suffix(${text}, 'BC')`);
const interval = (text: string): string => `TRY_CAST(replace(${text}, '+', '') AS INTERVAL)`;

const BUILT_IN = new Map<string, Conversion>(
  Object.entries({
    smallint: integer('SMALLINT'),
    integer: integer('INTEGER'),
    bigint: integer('BIGINT'),
    oid: integer('BIGINT'),
    real: cast('FLOAT'),
    'double precision': cast('DOUBLE'),
    boolean: cast('BOOLEAN'),
    uuid: cast('UUID'),
    date: moment('DATE'),
    'timestamp without time zone': moment('TIMESTAMP'),
    'timestamp with time zone': moment('TIMESTAMPTZ'),
    'time without time zone': cast('TIME'),
    'time with time zone': cast('TIMETZ'),
    json: cast('JSON'),
    // PostgreSQL writes this type from a parsed value, so it is spared the check.
    jsonb: { type: 'JSON', value: (text) => `CAST(${text} AS JSON)` },
    interval: {
      type: 'INTERVAL',
      value: interval,
      fails: (text) => `dumpscope_interval(${interval(text)}) IS DISTINCT FROM ${text}`,
    },
    bytea: {
      type: 'BLOB',
      value: (text) => `unhex(${text}[3:])`,
      fails: (text) => `(strlen(${text}) % 2 = 1 OR NOT regexp_full_match(${text}, '\\\\x[0-9a-f]*'))`,
    },
    // PostgreSQL compares, measures and joins this type without its padding.
    character: { type: 'VARCHAR', value: (text) => `rtrim(${text}, ' ')` },
  } satisfies Record<string, Conversion>),
);

const CASELESS: Conversion = { type: 'VARCHAR', value: (text) => `(${text} COLLATE NOCASE)` };

/** SQL for how many digits follow the point. */
export function scaleOf(text: string): string {
  return `coalesce(strlen(${text}) - nullif(strpos(${text}, '.'), 0), 0)`;
}

function decimal(precision: number, scale: number): Conversion {
  return cast(`DECIMAL(${precision},${scale})`, (text) => `${scaleOf(text)} > ${scale}`);
}

function list(element: Conversion): Conversion {
  const each = (text: string, item: string): string =>
    `list_transform(dumpscope_elements(${text}), lambda item: ${item})`;
  return {
    type: `${element.type}[]`,
    value: (text) => each(text, element.value('item')),
    fails(text) {
      // A list has one dimension, and starts at 1.
      const shape = `prefix(${text}, '{{') OR NOT prefix(${text}, '{')`;
      if (!element.fails) return `(${shape})`;
      return `(${shape} OR list_contains(${each(text, `item IS NOT NULL AND ${element.fails('item')}`)}, true))`;
    },
  };
}

/** Whether only its values can tell which decimal holds a type. */
export function isOpenNumeric({ name, modifiers: [precision = Infinity, scale = 0] }: BaseType): boolean {
  return name === 'numeric' && (precision > MAX_DIGITS || scale < 0 || scale > precision);
}

/** `scale` is for an open numeric. A type that DuckDB does not have is text. */
export function conversionOf(type: BaseType, scale = 0): Conversion {
  const { name, modifiers, labels, dimensions } = type;
  if (dimensions > 0) {
    if (type.delimiter !== undefined) return AS_TEXT;
    return list(name === 'character' ? AS_TEXT : conversionOf({ ...type, dimensions: 0 }, scale));
  }
  if (labels?.length) return cast(`ENUM(${labels.map((label) => quoteLiteral(label)).join()})`);
  if (isOpenNumeric(type)) return decimal(MAX_DIGITS, Math.min(scale, MAX_DIGITS));
  if (name === 'numeric') return decimal(modifiers[0]!, modifiers[1] ?? 0);
  if (/(^|\.)citext$/.test(name)) return CASELESS;
  // An interval's name can go on with its fields, as in "interval day to second".
  return BUILT_IN.get(name.startsWith('interval ') ? 'interval' : name) ?? AS_TEXT;
}
