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
