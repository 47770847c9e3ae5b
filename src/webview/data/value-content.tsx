import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { ValuePiece } from '../../protocol/rows.ts';
import { CellText, Runs } from '../grid/cell-text.tsx';
import { HexDump } from '../grid/hex-dump.tsx';
import { blockRuns } from '../grid/visible-text.ts';

const JSON_TOKENS =
  /(?<key>"(?:[^"\\]|\\.)*"(?=:))|(?<string>"(?:[^"\\]|\\.)*")|(?<number>-?\d[\d.eE+-]*)|(?<word>[a-z]+)|[^"\da-z-]+/g;

export function ValueContent({
  value,
  hexPerLine,
}: {
  value: ValuePiece | null;
  hexPerLine: number;
}): JSX.Element {
  // The pane is drawn again with every scroll of the grid, and a piece can be large.
  return useMemo(() => {
    if (!value?.content) return <CellText cell={value && ''} />;
    const { form, content, offset, pieces } = value;
    if (form === 'image') return <img src={content} alt="The value as a picture" />;
    if (form === 'hex') return <HexDump base64={content} offset={offset} perLine={hexPerLine} />;
    // A piece of a longer value can begin inside a string, where colours would mislead.
    return (
      <pre class="value-text">
        {form === 'json' && pieces === 1 ? colour(content) : <Runs runs={blockRuns(content)} />}
      </pre>
    );
  }, [value?.form, value?.content, value?.offset, hexPerLine]);
}

function colour(json: string): JSX.Element[] {
  return Array.from(json.matchAll(JSON_TOKENS), ({ 0: token, groups = {} }) => {
    const kind = Object.keys(groups).find((name) => groups[name]);
    return (
      <span class={kind && `json-${kind}`}>
        <Runs runs={blockRuns(token)} />
      </span>
    );
  });
}
