import { printable } from '../core/base/printable.ts';

const WORD_JOINER = '\u2060';

/** Keeps text from a dump as text where VS Code would draw `$(icon)` or follow `[link](command:…)`. */
export function inert(text: string): string {
  return printable(text).replace(/([$\]])\(/g, `$1${WORD_JOINER}(`);
}
