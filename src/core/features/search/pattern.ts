import { DumpError } from '../../base/errors.ts';

export interface SearchQuery {
  text: string;
  ignoreCase?: boolean;
  /** The match must be the whole cell, or the whole name of an object. */
  exact?: boolean;
  regex?: boolean;
}

export interface Pattern {
  /** Decides whether a decoded value matches. */
  expression: RegExp;
  /** Text that every match holds, in some letter case if that is ignored. Empty when none is known. */
  required: string;
}

/** Where a value matches: its place in the list, and the first match in it. */
export interface Match {
  index: number;
  start: number;
  end: number;
}

/** Runs an expression over values. One that may never return needs a matcher that can be interrupted. */
export type Matcher = (expression: RegExp, values: string[]) => Match[] | Promise<Match[]>;

export function matchValues(expression: RegExp, values: string[]): Match[] {
  const matches: Match[] = [];
  for (let index = 0; index < values.length; index++) {
    const found = expression.exec(values[index]!);
    if (found) matches.push({ index, start: found.index, end: found.index + found[0].length });
  }
  return matches;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}

export function compilePattern(query: SearchQuery): Pattern {
  if (query.text === '' && !query.exact) throw new DumpError('usage', 'There is nothing to search for.');
  const source = query.regex ? query.text : escapeRegExp(query.text);
  const { flags, unicode } = parseExpression(source, query.ignoreCase ? 'i' : '');
  return {
    expression: new RegExp(query.exact ? `^(?:${source})$` : source, flags),
    required: unicode ? requiredText(source) : '',
  };
}

function parseExpression(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, `${flags}u`);
  } catch {
    // Unicode mode refuses needless escapes such as \@ and \-, which people bring from other tools.
  }
  try {
    return new RegExp(source, flags);
  } catch (error) {
    const reason = (error as Error).message.split(': ').at(-1)!;
    throw new DumpError('usage', `The regular expression is not valid: ${reason.toLowerCase()}.`);
  }
}

/** One atom or operator of an expression that is valid in Unicode mode. */
const TOKEN = /\\(?:[pPu]\{[^}]*\}|k<[^>]*>|u[\da-fA-F]{4}|x..|c.|\d+|.)|\[(?:\\.|[^\]\\])*\]|\{[^}]*\}|./gsu;
const LITERAL = /^(?:\\([^\w])|([^\\^$.*+?()[\]{}|]))$/u;

/** The longest run of plain characters outside any group, unless an alternative lets a match avoid it. */
function requiredText(source: string): string {
  const tokens = source.match(TOKEN) ?? [];
  let longest = '';
  let run = '';
  let depth = 0;
  for (const [at, token] of tokens.entries()) {
    if (token === '(') depth++;
    if (token === ')') depth--;
    if (token === '|' && depth === 0) return '';
    const repeated = /^[*+?{]/.test(tokens[at + 1] ?? '');
    const literal = depth === 0 && !repeated && LITERAL.exec(token);
    run = literal ? run + (literal[1] ?? literal[2]!) : '';
    if (run.length > longest.length) longest = run;
  }
  return longest;
}

/** For a search that found nothing. Spaces come along with a pasted value, and cannot be seen. */
export function spacesHint(text: string): string | undefined {
  const trimmed = text.trim();
  if (trimmed === text || trimmed === '') return undefined;
  const ends = [!text.startsWith(trimmed) && 'starts', !text.endsWith(trimmed) && 'ends'].filter(Boolean);
  return `The text ${ends.join(' and ')} with white space, which has to match too.`;
}
