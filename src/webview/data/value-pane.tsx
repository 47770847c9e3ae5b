import type { ComponentChildren, JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import '../../../media/styles/value-pane.css';
import { formatBytes, formatCount } from '../../core/base/format.ts';
import type { Cell, Column, ValueForm, ValuePiece } from '../../protocol/rows.ts';
import { useCall } from '../app/calls.ts';
import { useSaved } from '../app/saved-state.ts';
import { ErrorBanner } from '../components/banner.tsx';
import { Button, IconButton } from '../components/button.tsx';
import { ProgressBar } from '../components/progress-bar.tsx';
import { blockRuns, CellText, Runs } from '../grid/cell-text.tsx';
import { HexDump } from '../grid/hex-dump.tsx';
import { drag } from '../grid/input.ts';
import { deliverValue } from './row-output.ts';
import type { Rows } from './use-rows.ts';

const FORM_NAMES: Record<ValueForm, string> = { image: 'Image', hex: 'Hex', json: 'JSON', text: 'Text' };
const MIN_WIDTH = 220;
/** The width that a hex dump of sixteen bytes a line needs. */
const WIDE_HEX = 600;

interface ValuePaneProps {
  rows: Rows;
  onClose: () => void;
  children?: ComponentChildren;
}

/** The whole value of the active cell. */
export function ValuePane({ rows, onClose, children }: ValuePaneProps): JSX.Element {
  const { grid, set } = rows;
  const { row, column } = grid.selection.active;
  const { name, type } = grid.columns[column]!;
  const [width, setWidth] = useSaved('rows.paneWidth', 360);
  const [choice, setChoice] = useState<{ row: number; column: number; form?: ValueForm; piece: number }>();
  // The chosen form is kept for the whole column, and the piece only for one cell.
  const form = choice?.column === column ? choice.form : undefined;
  const piece = choice?.column === column && choice.row === row ? choice.piece : 0;

  const known = plainValue(grid.pages.cell(row, column), grid.columns[column]!);
  const fetched = useCall('rows.value', known === undefined ? { set, row, column, form, piece } : undefined);
  const value = known === undefined ? fetched.value : known;
  const turnTo = (to: number): void => setChoice({ row, column, form, piece: to });

  return (
    <aside
      class="value-pane"
      aria-label="Value"
      style={{ width }}
      onKeyDown={(event) => event.key === 'Escape' && onClose()}
    >
      <div
        class="value-sash"
        onPointerDown={(press) => {
          press.preventDefault();
          const before = press.currentTarget.parentElement!.offsetWidth;
          drag((event) => setWidth(Math.max(MIN_WIDTH, before + press.clientX - event.clientX)));
        }}
      />
      <div class="value-title">
        <h2 class="ellipsis">
          <CellText cell={name} />
        </h2>
        <IconButton
          icon="copy"
          label="Copy Value"
          disabled={!value}
          onClick={() => void deliverValue(rows, 'clipboard')}
        />
        <IconButton
          icon="save"
          label="Save Value to File…"
          disabled={!value}
          onClick={() => void deliverValue(rows, 'file', value?.extension)}
        />
        <IconButton icon="close" label="Close Value Pane" onClick={onClose} />
      </div>
      <div class="value-facts">
        <span class="muted ellipsis">
          {[type, `row ${formatCount(grid.rowNumber(row) ?? row + 1)}`, value && formatBytes(value.size)]
            .filter(Boolean)
            .join(' · ')}
        </span>
        {value &&
          value.forms.length > 1 &&
          value.forms.map((other) => (
            <Button
              key={other}
              kind="quiet"
              aria-pressed={other === value.form}
              onClick={() => setChoice({ row, column, form: other, piece: 0 })}
            >
              {FORM_NAMES[other]}
            </Button>
          ))}
      </div>
      {fetched.error && <ErrorBanner error={fetched.error} onRetry={fetched.retry} />}
      <div class="value-content" role="region" aria-label={`Value of ${name}`} tabIndex={0}>
        {fetched.status === 'running' && <ProgressBar task="Reading" progress={fetched.progress} />}
        {value !== undefined && <ValueContent value={value} hexPerLine={width < WIDE_HEX ? 8 : 16} />}
      </div>
      {(piece > 0 || (value && value.pieces > 1)) && (
        <div class="value-pieces">
          <IconButton
            icon="chevron-left"
            label="Previous Piece"
            onClick={() => turnTo(Math.max(0, piece - 1))}
          />
          <span class="muted">
            Piece {formatCount(piece + 1)} {value && `of ${formatCount(value.pieces)}`}
          </span>
          <IconButton
            icon="chevron-right"
            label="Next Piece"
            onClick={() => value && turnTo(Math.min(value.pieces - 1, piece + 1))}
          />
        </div>
      )}
      {children}
    </aside>
  );
}

/** Most values are in the page already and have one form, so the pane keeps up with the arrow keys. */
function plainValue(cell: Cell | undefined, { kind }: Column): ValuePiece | null | undefined {
  if (cell === null) return null;
  if (typeof cell !== 'string' || kind === 'bytes' || /^\s*[{[]/.test(cell)) return undefined;
  const size = new TextEncoder().encode(cell).length;
  return { forms: ['text'], form: 'text', content: cell, offset: 0, pieces: 1, size, extension: 'txt' };
}

const JSON_TOKENS =
  /(?<key>"(?:[^"\\]|\\.)*"(?=:))|(?<string>"(?:[^"\\]|\\.)*")|(?<number>-?\d[\d.eE+-]*)|(?<word>[a-z]+)|[^"\da-z-]+/g;

function ValueContent({ value, hexPerLine }: { value: ValuePiece | null; hexPerLine: number }): JSX.Element {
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
