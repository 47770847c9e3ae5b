/** Lower case in which a sigma is the same letter wherever it stands in a word. */
export function lowerCase(text: string): string {
  return text.toLowerCase().replaceAll('ς', 'σ');
}

/** A regular expression would take quadratic time on long runs that are not at the end. */
export function trimEnd(text: string, character: string): string {
  let end = text.length;
  while (text[end - 1] === character) end--;
  return text.slice(0, end);
}

/** For sorting by `<`, which does not depend on the locale. */
export function order<T>(a: T, b: T): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** A stretch of text, in UTF-16 code units. */
export interface Span {
  start: number;
  end: number;
}

/** Both count from 1, and a column counts characters. */
export function lineAndColumn(text: string, position: number): { line: number; column: number } {
  const lines = text.slice(0, position).split('\n');
  return { line: lines.length, column: [...lines.at(-1)!].length + 1 };
}
