/** A match with the text around it. */
export interface Excerpt {
  before: string;
  match: string;
  after: string;
}

const BEFORE = 40;
const MATCH = 200;
const AFTER = 80;

/** Cuts a value down to what fits on a line, with `…` where text was left out. */
export function excerptOf(value: string, start: number, end: number): Excerpt {
  const from = characterEdge(value, Math.max(0, start - BEFORE));
  const matchEnd = characterEdge(value, Math.min(end, start + MATCH));
  const to = matchEnd < end ? matchEnd : characterEdge(value, Math.min(value.length, end + AFTER));
  return {
    before: (from > 0 ? '…' : '') + value.slice(from, start),
    match: value.slice(start, matchEnd),
    after: value.slice(matchEnd, to) + (to < value.length ? '…' : ''),
  };
}

/** For SQL: the same, within the line of the match. */
export function excerptOfLine(sql: string, start: number, end: number): Excerpt {
  const { before, match, after } = excerptOf(sql, start, end);
  return { before: before.split('\n').at(-1)!.trimStart(), match, after: after.split('\n')[0]! };
}

/** Moves past the second half of a surrogate pair. */
function characterEdge(value: string, at: number): number {
  return (value.charCodeAt(at) & 0xfc00) === 0xdc00 ? at + 1 : at;
}
