import { joinInvalidBytes, type Encoding } from '../base/encoding.ts';
import { SqlReader } from '../sql/reader.ts';
import { NULL_FIELD, toCell, toField } from './copy-text.ts';

/** One item of `VALUES`. */
export interface Value {
  /** How it was written, which hints at its type. An `expression` needs a server. */
  kind: 'string' | 'number' | 'boolean' | 'null' | 'default' | 'expression';
  /** As COPY would spell it. */
  field: string;
}

export interface Dialect {
  encoding: Encoding;
  standardStrings: boolean;
}

export const DEFAULT: Value = { kind: 'default', field: '' };
const EXPRESSION: Value = { kind: 'expression', field: '' };
const KEYWORDS = new Map<string, Value>([
  ['null', { kind: 'null', field: NULL_FIELD }],
  ['true', { kind: 'boolean', field: 't' }],
  ['false', { kind: 'boolean', field: 'f' }],
  ['default', DEFAULT],
]);
const TYPE_WORDS = ['varying', 'precision', 'with', 'without', 'time', 'zone'];
const TYPED_LITERALS = ['date', 'time', 'timestamp', 'timestamptz', 'interval', 'uuid', 'json', 'jsonb'];
const BARE = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|NULL|true|false|DEFAULT/y;

function skipType(sql: SqlReader): void {
  sql.qualifiedName();
  while (sql.at('(', '[', ...TYPE_WORDS)) sql.skip();
}

function hexToBits(hex: string): string {
  return hex.replace(/./g, (digit) => parseInt(digit, 16).toString(2).padStart(4, '0'));
}

function arrayElement({ kind, field }: Value): string {
  if (kind === 'null') return 'NULL';
  const text = toCell(field)!;
  return /^$|^null$|[\s{},"\\]/i.test(text) ? `"${text.replace(/["\\]/g, '\\$&')}"` : text;
}

/** The few calls that tools write in place of a literal. */
function call(name: string, sql: SqlReader, encoding: Encoding): Value {
  if (!['array', 'chr', 'decode'].includes(name) || !sql.at(name === 'array' ? '[' : '(')) return EXPRESSION;
  const inner = new SqlReader(sql.skip().slice(1, -1), sql.standardStrings);
  // Nesting is left to a server, which keeps the recursion shallow.
  if (/\b(?:array|chr|decode)\s*[[(]/i.test(inner.sql)) return EXPRESSION;
  const values: Value[] = [];
  if (inner.token) {
    do values.push(readValue(inner, encoding));
    while (inner.accept(','));
  }
  if (inner.token || values.some(({ kind }) => kind === 'expression' || kind === 'default'))
    return EXPRESSION;
  const [first = '', second] = values.map(({ field }) => field);
  const text = (cell: string): Value => ({ kind: 'string', field: toField(cell) });
  if (name === 'array') return text(`{${values.map(arrayElement).join(',')}}`);
  if (name === 'chr')
    return /^\d+$/.test(first) && Number(first) < 128 ? text(String.fromCharCode(Number(first))) : EXPRESSION;
  const isHex = second?.toLowerCase() === 'hex' && first.length % 2 === 0 && !/[^\da-f]/i.test(first);
  return isHex ? text(`\\x${first.toLowerCase()}`) : EXPRESSION;
}

/** `||` of other types than text, such as arrays and JSON, needs a server. */
function joined(left: Value, right: Value): Value {
  const isText = ({ kind, field }: Value): boolean => kind === 'string' && !/^(?:[{[]|\\\\x)/.test(field);
  return isText(left) && isText(right) ? { kind: 'string', field: left.field + right.field } : EXPRESSION;
}

function literal(sql: SqlReader, encoding: Encoding): Value {
  if (sql.at(...TYPED_LITERALS)) skipType(sql);
  const sign = sql.accept('-') ? '-' : '';
  sql.accept('+');
  const { token } = sql;
  if (!token || token.kind === 'symbol') return EXPRESSION;
  sql.next();
  if (token.kind === 'number') return { kind: 'number', field: sign + token.value };
  if (sign || token.kind === 'name') return EXPRESSION;
  if (token.kind === 'word') return KEYWORDS.get(token.value) ?? call(token.value, sql, encoding);
  let text = /x/i.test(sql.sql[token.start]!) ? hexToBits(token.value) : token.value;
  while (sql.token?.kind === 'string') text += sql.next()!.value;
  return { kind: 'string', field: toField(joinInvalidBytes(text, encoding)) };
}

/** A literal in any spelling, with the casts and brackets that people and other tools put around it. */
export function readValue(sql: SqlReader, encoding: Encoding): Value {
  let open = 0;
  while (sql.accept('(') || sql.accept('cast', '(')) open++;
  let value = literal(sql, encoding);
  for (;;) {
    if (sql.accept('::') || (open > 0 && sql.accept('as'))) skipType(sql);
    else if (open > 0 && sql.accept(')')) open--;
    else if (sql.accept('|', '|')) value = joined(value, literal(sql, encoding));
    else if (open > 0 ? sql.until() : sql.until(',')) value = EXPRESSION;
    else return open > 0 ? EXPRESSION : value;
  }
}

/** Reads a tuple spelled as pg_dump spells it, much faster than the tokenizer would, and gives its end. */
export function readPlainTuple(
  text: string,
  from: number,
  dialect: Dialect,
  values: Value[],
): number | undefined {
  if (text[from] !== '(') return undefined;
  for (let at = from + 1; ; at += 2) {
    if (text[at] === "'") {
      let close = text.indexOf("'", at + 1);
      while (close >= 0 && text[close + 1] === "'") close = text.indexOf("'", close + 2);
      if (close < 0) return undefined;
      const body = text.slice(at + 1, close);
      if (!dialect.standardStrings && body.includes('\\')) return undefined;
      values.push({ kind: 'string', field: toField(body.replaceAll("''", "'")) });
      at = close + 1;
    } else {
      BARE.lastIndex = at;
      if (!BARE.test(text)) return undefined;
      const field = text.slice(at, (at = BARE.lastIndex));
      values.push(field > '@' ? KEYWORDS.get(field.toLowerCase())! : { kind: 'number', field });
    }
    if (text[at] === ')') return at + 1;
    if (text[at] !== ',' || text[at + 1] !== ' ') return undefined;
  }
}

export function parseValue(expression: string, dialect: Dialect): Value {
  return readValue(new SqlReader(expression, dialect.standardStrings), dialect.encoding);
}
