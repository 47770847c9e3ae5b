import { endOfQuoted } from '../../core/base/quoting.ts';
import { isJson } from '../../core/rows/spellings.ts';

/** Deeper than this is not indented further, which bounds how much a value can grow. */
const MAX_DEPTH = 24;

/**
 * Lays out JSON by changing only the space between its tokens. Parsing it would round long numbers, drop
 * repeated keys and reorder others. The text must be valid JSON.
 */
export function indentJson(json: string): string {
  const parts: string[] = [];
  let depth = 0;
  const line = (level: number): string => `\n${'  '.repeat(Math.min(level, MAX_DEPTH))}`;
  const next = /"|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;
  for (let match; (match = next.exec(json));) {
    const token = match[0];
    if (token === '"') parts.push(json.slice(match.index, (next.lastIndex = endOfQuoted(json, match.index))));
    else if (token === '{' || token === '[') parts.push(token, line(++depth));
    else if (token === '}' || token === ']') parts.push(line(--depth), token);
    else if (token === ',') parts.push(token, line(depth));
    else parts.push(token === ':' ? ': ' : token.replace(/\s+/, ''));
  }
  return parts.join('');
}

/** Whether text is a JSON object or array: other JSON has no layout. */
export function isJsonDocument(text: string): boolean {
  return /^\s*[{[]/.test(text) && isJson(text);
}
