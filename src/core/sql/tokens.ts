import { invalidByte } from '../base/encoding.ts';

/** A `word` is a keyword or a bare name; a `name` was in double quotes. */
export type TokenKind = 'word' | 'name' | 'string' | 'number' | 'symbol';

export interface Token {
  kind: TokenKind;
  /** Words are in lower case; names and strings have lost their quotes and escapes. */
  value: string;
  start: number;
  end: number;
}

const BLANK = /(?:[ \t\n\r\f\v]+|--[^\n\r]*)*/y;
const WORD = /[A-Za-z_\x80-\uffff][\w$\x80-\uffff]*/y;
const ASCII_WORD = /[A-Za-z_]\w*(?![\w$'&\x80-\uffff])/y;
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy;
const QUOTE = /(?:[ebxn]|u&)?'|(?:u&)?"/iy;
const DOLLAR_QUOTE = /\$(?:[A-Za-z_\x80-\uffff][\w\x80-\uffff]*)?\$/y;
const UNICODE_ESCAPE_CLAUSE = /\s*uescape\s*'(.)'/iy;
const CONTROLS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

function matchAt(pattern: RegExp, sql: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.test(sql) ? sql.slice(at, pattern.lastIndex) : undefined;
}

function skipBlanks(sql: string, from: number): number {
  // Most tokens follow one space or none.
  const next = sql[from] === ' ' ? from + 1 : from;
  if (sql.charCodeAt(next) > 0x2f) return next;
  let at = from + matchAt(BLANK, sql, from)!.length;
  while (sql.startsWith('/*', at)) {
    let depth = 0;
    do {
      const change = sql.startsWith('/*', at) ? 1 : sql.startsWith('*/', at) ? -1 : 0;
      depth += change;
      at += change ? 2 : 1;
    } while (depth > 0 && at < sql.length);
    at += matchAt(BLANK, sql, at)?.length ?? 0;
  }
  return at;
}

function closingQuote(sql: string, from: number, quote: string, backslashes: boolean): number {
  for (let at = from; at < sql.length; at++) {
    if (backslashes && sql[at] === '\\') at++;
    else if (sql[at] === quote && sql[++at] !== quote) return at - 1;
  }
  return sql.length;
}

function character(hex: string): string {
  const code = parseInt(hex, 16);
  return code <= 0x10ffff ? String.fromCodePoint(code) : '\ufffd';
}

/** What follows a backslash, in a string or in COPY text. A byte past ASCII is invalid until it is joined to its neighbours. */
export function escaped(escape: string): string {
  const octal = /^[0-7]/.test(escape);
  if (!octal && escape.length === 1) return CONTROLS[escape] ?? escape;
  if (/^u/i.test(escape)) return character(escape.slice(1));
  const byte = octal ? parseInt(escape, 8) & 0xff : parseInt(escape.slice(1), 16);
  return byte < 0x80 ? String.fromCharCode(byte) : invalidByte(byte);
}

function undoBackslashes(body: string): string {
  return body.replace(
    /''|\\([0-7]{1,3}|x[\da-fA-F]{1,2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[^])/g,
    (_, escape?: string) => (escape === undefined ? "'" : escaped(escape)),
  );
}

function undoUnicodeEscapes(body: string, escape: string): string {
  const mark = `\\u${escape.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return body.replace(
    new RegExp(`${mark}(?:${mark}|([\\da-fA-F]{4}|\\+[\\da-fA-F]{6}))`, 'g'),
    (_, hex?: string) => (hex ? character(hex) : escape),
  );
}

function quoted(sql: string, start: number, opening: string, standardStrings: boolean): Token {
  const quote = opening.at(-1)!;
  const prefix = opening.slice(0, -1).toLowerCase();
  const backslashes = prefix === 'e' || (!standardStrings && opening === "'");
  const close = closingQuote(sql, start + opening.length, quote, backslashes);
  const body = sql.slice(start + opening.length, close);
  let value = backslashes ? undoBackslashes(body) : body.replaceAll(quote + quote, quote);
  let end = Math.min(close + 1, sql.length);
  if (prefix === 'u&') {
    const clause = matchAt(UNICODE_ESCAPE_CLAUSE, sql, end);
    value = undoUnicodeEscapes(value, clause?.at(-2) ?? '\\');
    end += clause?.length ?? 0;
  }
  return { kind: quote === '"' ? 'name' : 'string', value, start, end };
}

function token(kind: TokenKind, start: number, value: string): Token {
  return { kind, value, start, end: start + value.length };
}

/** The token at or after `from`. It never fails: a quote that is not closed runs to the end. */
export function tokenAt(sql: string, from: number, standardStrings = true): Token | undefined {
  const start = skipBlanks(sql, from);
  if (start >= sql.length) return undefined;
  const first = sql[start]!;
  if (first === '(' || first === ')' || first === ',' || first === ';') return token('symbol', start, first);
  const ascii = matchAt(ASCII_WORD, sql, start);
  if (ascii) return token('word', start, ascii.toLowerCase());
  const opening = matchAt(QUOTE, sql, start);
  if (opening) return quoted(sql, start, opening, standardStrings);
  const word = matchAt(WORD, sql, start);
  // PostgreSQL folds only ASCII letters.
  if (word)
    return token(
      'word',
      start,
      word.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()),
    );
  const number = matchAt(NUMBER, sql, start);
  if (number) return token('number', start, number);
  const tag = matchAt(DOLLAR_QUOTE, sql, start);
  if (!tag) return token('symbol', start, sql.startsWith('::', start) ? '::' : first);
  const close = sql.indexOf(tag, start + tag.length);
  const value = sql.slice(start + tag.length, close < 0 ? undefined : close);
  return { kind: 'string', value, start, end: close < 0 ? sql.length : close + tag.length };
}

/** Skips comments. Operators come one character at a time, but for `::`. */
export function* tokenize(sql: string, standardStrings = true): Generator<Token> {
  let next = tokenAt(sql, 0, standardStrings);
  for (; next; next = tokenAt(sql, next.end, standardStrings)) yield next;
}
