import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatBytes } from '../../core/base/format.ts';
import { printable } from '../../core/base/printable.ts';
import type { BlockFigures, ArchiveStats } from '../../protocol/statistics.ts';
import { EntryName, qualifiedName } from '../components/entry-name.tsx';
import { blockName, describeBlock } from './block-text.ts';
import { blockAt, piecesOf, placeBlocks, segmentsOf, type Piece, type Span } from './map-layout.ts';

interface FileMapProps {
  blocks: readonly BlockFigures[];
  /** Of the file, when blocks have places in one. */
  size: number | undefined;
  totals: ArchiveStats | undefined;
  /** What lies between the blocks, if that has a name. */
  filler: string | undefined;
  /** An entry id. */
  chosen: number | undefined;
  onChoose: (block: BlockFigures) => void;
  onOpen: (block: BlockFigures) => void;
}

const LINE_HEIGHT = 28;
const SHAPES_IN_A_LINE = 200;
const COLOURS = 4;
/** A name needs this much of a line. */
const NAMED_WIDTH = 0.04;
const NAMED_AGAIN_WIDTH = 0.12;

function placeOf({ line, left, width }: Piece): JSX.CSSProperties {
  return { top: line * LINE_HEIGHT, left: `min(${left * 100}%, 100% - 4px)`, width: `${width * 100}%` };
}

/** The pieces of one span, with its name on the widest and on any other that is wide. */
function Shape(props: {
  span: Span;
  lines: number;
  kind: string;
  name?: string;
  segment?: number;
}): JSX.Element {
  const pieces = piecesOf(props.span, props.lines);
  const widest = pieces.reduce((best, piece) => (piece.width > best.width ? piece : best));
  return (
    <>
      {pieces.map((piece) => (
        <div class={`map-piece ${props.kind}`} style={placeOf(piece)} data-segment={props.segment}>
          {piece.width >= (piece === widest ? NAMED_WIDTH : NAMED_AGAIN_WIDTH) && (
            <span class="ellipsis">{props.name}</span>
          )}
        </div>
      ))}
    </>
  );
}

/** The file from its first byte to its last, wrapped over a few lines, with each block to scale. */
export function FileMap({
  blocks,
  size,
  totals,
  filler,
  chosen,
  onChoose,
  onOpen,
}: FileMapProps): JSX.Element {
  const lines = blocks.length > 200 ? 8 : 4;
  const { spans, bytes } = useMemo(() => placeBlocks(blocks, size), [blocks, size]);
  const segments = useMemo(() => segmentsOf(blocks, spans, 1 / (lines * SHAPES_IN_A_LINE)), [spans]);
  const shapes = useMemo(
    () =>
      segments.map((segment, at) => {
        const { first, last, damaged } = segment;
        const kind = damaged ? 'damaged' : first < last ? `run run-${at % 2}` : `colour-${at % COLOURS}`;
        const name = first === last ? printable(blockName(blocks[first]!).name) : undefined;
        return <Shape span={segment} lines={lines} kind={kind} name={name} segment={at} />;
      }),
    [segments],
  );

  const [hovered, setHovered] = useState<number>();
  const cursor = blocks.findIndex((block) => block.id === chosen);
  const current = hovered ?? cursor;
  const block = blocks[current];

  const under = (event: JSX.TargetedMouseEvent<HTMLElement>): number | undefined => {
    const segment = segments[Number((event.target as HTMLElement).dataset.segment)];
    const { left, top, width } = event.currentTarget.getBoundingClientRect();
    const position =
      (Math.floor((event.clientY - top) / LINE_HEIGHT) + (event.clientX - left) / width) / lines;
    return segment && blockAt(segment, blocks, spans, position);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const lineAway = (direction: number): number => {
      const position = (spans[cursor]?.start ?? 0) + direction / lines;
      const found = spans.findLastIndex((span) => span.start <= position);
      return found === cursor ? cursor + direction : found;
    };
    const moves: Record<string, () => number> = {
      ArrowLeft: () => cursor - 1,
      ArrowRight: () => cursor + 1,
      ArrowUp: () => lineAway(-1),
      ArrowDown: () => lineAway(1),
      Home: () => 0,
      End: () => blocks.length,
    };
    const move = event.altKey ? undefined : moves[event.key];
    if (move) onChoose(blocks[Math.max(0, Math.min(blocks.length - 1, move()))]!);
    else if (event.key === 'Enter' && block) onOpen(block);
    else return;
    setHovered(undefined);
    event.preventDefault();
  };

  const { tocBytes, secondTocOffset } = (size !== undefined && totals) || {};
  return (
    <div class="file-map">
      <div class="map-scale" aria-hidden="true">
        {Array.from({ length: lines }, (_, line) => (
          <div>{formatBytes((bytes * line) / lines)}</div>
        ))}
      </div>
      <div
        class="map"
        style={{ height: lines * LINE_HEIGHT }}
        tabIndex={0}
        role="slider"
        aria-label="Map of the file by block"
        aria-valuemin={1}
        aria-valuemax={blocks.length}
        aria-valuenow={Math.max(cursor, 0) + 1}
        aria-valuetext={block && `${qualifiedName(blockName(block))}, ${describeBlock(block)}`}
        onKeyDown={onKeyDown}
        onMouseMove={(event) => setHovered(under(event))}
        onMouseLeave={() => setHovered(undefined)}
        onClick={(event) => {
          const clicked = blocks[under(event) ?? -1];
          if (clicked) onOpen(clicked);
        }}
      >
        <Shape span={{ start: 0, end: 1 }} lines={lines} kind="unknown" name={filler} />
        {tocBytes !== undefined && (
          <Shape
            span={{ start: 0, end: tocBytes / bytes }}
            lines={lines}
            kind="toc"
            name="Table of contents"
          />
        )}
        {secondTocOffset !== undefined && (
          <Shape
            span={{ start: secondTocOffset / bytes, end: 1 }}
            lines={lines}
            kind="toc"
            name="Second table of contents"
          />
        )}
        {shapes}
        {block && <Shape span={spans[current]!} lines={lines} kind="current" />}
      </div>
      <div class="map-caption">
        {block && <EntryName of={blockName(block)} />}
        <span class="muted ellipsis">
          {block ? describeBlock(block) : 'Point at a block for its figures. Click it to see its rows.'}
        </span>
      </div>
    </div>
  );
}
