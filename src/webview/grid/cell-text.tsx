import type { JSX } from 'preact';
import '../../../media/styles/cell-text.css';
import type { Cell } from '../../protocol/rows.ts';

export function Runs({ runs }: { runs: readonly Run[] }): JSX.Element {
  return <>{runs.map(({ text, sign }) => (sign ? <span class="sign">{text}</span> : text))}</>;
}

/** One value on one line. Markers such as NULL and ↵ are styled apart from the text. */
export function CellText({ cell }: { cell: Cell }): JSX.Element {
  if (cell === null) return <span class="no-text null">NULL</span>;
  if (cell === '') return <span class="no-text">empty</span>;
  if (typeof cell === 'string') return <Runs runs={lineRuns(cell)} />;
  return <Runs runs={[...lineRuns(cell.start), { text: '…', sign: true }]} />;
}

/** A stretch of a value, or a sign that stands for a character which would not show. */
export interface Run {
  text: string;
  sign?: boolean;
}

// Controls, line separators, and the format characters that hide or reorder text. The joiners U+200C and
// U+200D are left alone: emoji and several scripts need them.
const INVISIBLE = String.raw`[\p{Cc}\p{Zl}\p{Zp}\u00ad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb]`;
const IN_A_LINE = new RegExp(`${INVISIBLE}|^ +|(?<! ) +$`, 'gu');
const IN_A_BLOCK = new RegExp(`(?![\\n\\t])${INVISIBLE}`, 'gu');
const SIGNS: Record<string, string> = { '\n': '↵', '\t': '→', '\r': 'CR' };

/** For one line, where line ends, tabs and spaces at either end need a sign too. */
export function lineRuns(text: string): Run[] {
  return runs(text, IN_A_LINE);
}

export function blockRuns(text: string): Run[] {
  return runs(text, IN_A_BLOCK);
}

function runs(text: string, unseen: RegExp): Run[] {
  const found: Run[] = [];
  let at = 0;
  for (const { 0: match, index } of text.matchAll(unseen)) {
    if (index > at) found.push({ text: text.slice(at, index) });
    found.push({ text: signFor(match), sign: true });
    at = index + match.length;
  }
  if (at < text.length) found.push({ text: text.slice(at) });
  return found;
}

function signFor(match: string): string {
  if (match.startsWith(' ')) return '·'.repeat(match.length);
  return SIGNS[match] ?? `U+${match.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
}
