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
