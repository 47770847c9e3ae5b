import type { BlockFigures } from '../../protocol/statistics.ts';

/** A stretch of the file, from 0 to 1. */
export interface Span {
  start: number;
  end: number;
}

/** Blocks that are drawn as one: a single block, or a run of those too small to see. */
interface Segment extends Span {
  first: number;
  last: number;
  damaged: boolean;
}

/** The part of a span that lies on one line of the map. `left` and `width` are fractions of the line. */
export interface Piece {
  line: number;
  left: number;
  width: number;
}

/**
 * Where each block lies. With a `size`, that is its place in the file; without, blocks are put end to end.
 * A damaged block of unknown length takes the room up to the next block that has a place.
 */
export function placeBlocks(
  blocks: readonly BlockFigures[],
  size: number | undefined,
): { spans: Span[]; bytes: number } {
  const nextStarts: number[] = [];
  for (let at = blocks.length - 1, next = size ?? 0; at >= 0; at--) {
    nextStarts[at] = next;
    next = blocks[at]!.offset ?? next;
  }
  let reached = 0;
  const places = blocks.map(({ offset, storedBytes, failure }, at) => {
    const start = size === undefined ? reached : (offset ?? reached);
    const unknown = failure && !storedBytes && size !== undefined;
    reached = unknown ? Math.max(start, nextStarts[at]!) : start + (storedBytes ?? 0);
    return { start, end: reached };
  });
  const bytes = Math.max(size ?? reached, 1);
  const fraction = (position: number): number => Math.min(position / bytes, 1);
  return { spans: places.map(({ start, end }) => ({ start: fraction(start), end: fraction(end) })), bytes };
}

/** Joins neighbours narrower than `finest`, so that the number of shapes does not grow with the number of blocks. */
export function segmentsOf(
  blocks: readonly BlockFigures[],
  spans: readonly Span[],
  finest: number,
): Segment[] {
  const segments: Segment[] = [];
  const isFine = ({ start, end }: Span): boolean => end - start < finest;
  for (const [at, span] of spans.entries()) {
    const { failure, storedBytes } = blocks[at]!;
    if (storedBytes === undefined && !failure) continue;
    const last = segments.at(-1);
    if (last && isFine(last) && isFine(span) && Math.abs(span.start - last.end) < finest) {
      Object.assign(last, {
        end: Math.max(last.end, span.end),
        last: at,
        damaged: last.damaged || !!failure,
      });
    } else segments.push({ ...span, first: at, last: at, damaged: !!failure });
  }
  return segments;
}

/** The map wraps like text. Even an empty span has a piece. */
export function piecesOf({ start, end }: Span, lines: number): Piece[] {
  const first = Math.min(Math.floor(start * lines), lines - 1);
  const last = Math.max(first, Math.ceil(end * lines) - 1);
  return Array.from({ length: last - first + 1 }, (_, at) => {
    const line = first + at;
    const left = Math.max(0, start * lines - line);
    return { line, left, width: Math.min(1, end * lines - line) - left };
  });
}

/** The block of a segment that a pointer at `position` means: a damaged one if there is any. */
export function blockAt(
  segment: Segment,
  blocks: readonly BlockFigures[],
  spans: readonly Span[],
  position: number,
): number {
  let found = segment.first;
  for (let at = segment.first; at <= segment.last; at++) {
    if (blocks[at]!.failure) return at;
    if (spans[at]!.start <= position) found = at;
  }
  return found;
}
