import { quoteBody, quoteLiteral, quoteName } from '../base/quoting.ts';
import { AFTER_FROM_LIST } from './names.ts';
import { SqlReader } from './reader.ts';
import { tokenize, type Token } from './tokens.ts';

/** The same length of text, in which only code can be matched: quoted text is `_`, and a comment is blank. */
function masked(sql: string, standardStrings: boolean, masksBrackets: boolean): string {
  let text = '';
  let depth = 0;
  for (const { kind, value, start, end } of tokenize(sql, standardStrings)) {
    const bracket = kind === 'symbol' && masksBrackets ? value : '';
    text += (depth > 0 ? '_' : ' ').repeat(start - text.length);
    if (bracket === ')') depth--;
    const quote = kind === 'string' ? "'" : kind === 'name' ? '"' : '';
    if (depth > 0) text += '_'.repeat(end - start);
    else text += quote ? quote.padEnd(end - start - 1, '_') + quote : sql.slice(start, end);
    if (bracket === '(') depth++;
  }
  return text;
}

export interface CodeOptions {
  standardStrings: boolean;
  /** Also hides what is in brackets, so that `\(_*\)` matches a whole pair. */
  outermost?: boolean;
}

/**
 * Replaces each match of a pattern in the code of `sql`. Case does not count, and a space matches any blanks. A string
 * is matched as `'_*'` and a quoted name as `"_*"`; the groups have the real text.
 */
export function replaceCode(
  sql: string,
  pattern: RegExp,
  replacement: (match: string, ...groups: string[]) => string,
  { standardStrings, outermost = false }: CodeOptions,
): string {
  const expression = new RegExp(pattern.source.replaceAll(' ', '\\s+'), 'dgi');
  let result = '';
  let done = 0;
  for (const match of masked(sql, standardStrings, outermost).matchAll(expression)) {
    const [whole = '', ...groups] = match.indices!.map((span) => (span ? sql.slice(...span) : ''));
    result += sql.slice(done, match.index) + replacement(whole, ...groups);
    done = match.index + whole.length;
  }
  return result + sql.slice(done);
}

export function hasCode(sql: string, pattern: RegExp, options: CodeOptions): boolean {
  return replaceCode(sql, pattern, () => '', options) !== sql;
}

/** Changes each item of the first list in brackets, such as the columns of a table. An empty result removes it. */
export function replaceItems(
  sql: string,
  standardStrings: boolean,
  change: (item: string) => string,
): string {
  const reader = new SqlReader(sql, standardStrings);
  reader.until('(');
  const start = reader.token?.end;
  const items = reader.list(() => reader.until(',')) ?? [];
  const changed = items.map(change);
  if (changed.every((item, at) => item === items[at])) return sql;
  const lines = changed.filter(Boolean).map((item) => `\n    ${item}`);
  return `${sql.slice(0, start)}${lines.join(',')}\n${sql.slice(reader.consumed - 1)}`;
}

/** Runs statements, and undoes them without a word on one of the `conditions`, which are as in PL/pgSQL. */
export function ignoringErrors(sql: string, conditions: string): string {
  const body = `BEGIN EXECUTE ${quoteBody(sql.trim(), '_')};\nEXCEPTION WHEN ${conditions} THEN NULL; END`;
  return `DO ${quoteBody(body, '_')};\n`;
}

/** A name, such as `a.b.c`, where SQL uses it. */
export interface PathUse {
  /** The last part is empty where an operator or `*` follows the dot. */
  path: string[];
  /** The keywords and symbols before it, nearest first. A lone schema has `schema`, and any table of a FROM list `from`. */
  before: string[];
  /** Whether it is called, is the type of a cast, or is spelt in a string. Then it is no column. */
  isObject: boolean;
}

const TAKES_A_NAME = /^(?:(?:next|set|curr)val|pg_get_serial_sequence|to_reg\w+)$/;
const LOOK_BACK = 4;

function isName(token: Token | undefined): boolean {
  return token?.kind === 'word' || token?.kind === 'name';
}

/** Replaces names, also those in strings that a server reads as names. Other strings, as bodies and data, stay. */
export function replacePaths(
  sql: string,
  standardStrings: boolean,
  rename: (use: PathUse) => string[] | undefined,
): string {
  const tokens = [...tokenize(sql, standardStrings)];
  const code = (at: number): string =>
    /^(word|symbol)$/.test(tokens[at]?.kind ?? '') ? tokens[at]!.value : '';
  let result = '';
  let done = 0;
  /** Whether a comma here goes on with a list of schemas. */
  let inSchemas = false;
  /** For each open bracket, whether a comma there goes on with a FROM list. */
  const inFrom = [false];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at]!;
    if (!isName(token) && token.kind !== 'string') {
      inSchemas &&= token.value === ',';
      if (token.value === '(') inFrom.push(inFrom.at(-1)! && /^(?:from|join|[,(])$/.test(code(at - 1)));
      else if (token.value === ')' && inFrom.length > 1) inFrom.pop();
      else if (token.value === ';') inFrom.fill(false);
      continue;
    }
    const before = Array.from({ length: LOOK_BACK }, (_, back) => code(at - 1 - back));
    if (inFrom.at(-1) && /^[,(]$/.test(before[0]!)) before[0] = 'from';
    if (code(at) === 'from' || AFTER_FROM_LIST.has(code(at)))
      inFrom[inFrom.length - 1] = code(at) === 'from' && before[0] !== 'distinct';
    const lead = before.filter((word) => !/^(if|not|exists)$/.test(word))[0];
    inSchemas =
      code(at + 1) !== '.' &&
      (before[0] === ',' ? inSchemas : lead === 'schema' || before[1] === 'search_path');
    let text: string | undefined;
    if (isName(token)) {
      const path = [token.value];
      while (code(at + 1) === '.') path.push(isName(tokens[++at + 1]) ? tokens[++at]!.value : '');
      const isObject = code(at + 1) === '(' || before[0] === '::' || path.at(-1) === '';
      const renamed = rename({ path, before: inSchemas ? ['schema'] : before, isObject });
      text = renamed?.map((part) => part && quoteName(part)).join('.');
    } else {
      const cast = code(at + 1) === '::' ? (tokens[code(at + 3) === '.' ? at + 4 : at + 2]?.value ?? '') : '';
      const called = before[0] === '(' ? tokens[at - (before[1] === '(' ? 3 : 2)]?.value : undefined;
      const isSchema = inSchemas || (before[0] === ',' && /schemaname$/.test(tokens[at - 2]!.value));
      let value: string | undefined;
      if (isSchema) value = rename({ path: [token.value], before: ['schema'], isObject: true })?.[0];
      else if (cast.startsWith('reg') || TAKES_A_NAME.test(called ?? '')) {
        const place = [cast === 'regnamespace' ? 'schema' : 'table'];
        value = replacePaths(token.value, true, (use) => rename({ ...use, before: place, isObject: true }));
      }
      if (value !== undefined && value !== token.value) text = quoteLiteral(value, standardStrings);
    }
    if (text === undefined) continue;
    result += sql.slice(done, token.start) + text;
    done = tokens[at]!.end;
  }
  return result + sql.slice(done);
}
