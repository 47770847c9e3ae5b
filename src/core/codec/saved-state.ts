import { concat, fromUtf8, toUtf8 } from '../base/bytes.ts';
import { DumpError } from '../base/errors.ts';
import type { StreamCodec } from './decoder.ts';
import type { Toolkit } from './toolkit.ts';

const VERSION = 1;
const LINE_FEED = 0x0a;

export interface SavedState<Place> {
  /** Where the frame reader stands: plain data. */
  place: Place;
  /** Input that has arrived and is not yet decoded. */
  pending: Uint8Array;
  /** The window and tables of the inflater or block decoder, if one is at work. */
  inner?: Uint8Array;
}

interface Heading<Place> {
  format: string;
  place: Place;
  pendingLength: number;
  innerLength?: number;
}

function formatOf(codec: StreamCodec, toolkit: Toolkit): string {
  return `${VERSION} ${codec} ${toolkit.name}`;
}

/** One line of JSON, the pending input, then the packed inner state. */
export function writeState<Place>(
  state: SavedState<Place>,
  codec: StreamCodec,
  toolkit: Toolkit,
): Uint8Array {
  const { place, pending, inner } = state;
  const heading: Heading<Place> = {
    format: formatOf(codec, toolkit),
    place,
    pendingLength: pending.length,
    innerLength: inner?.length,
  };
  return concat([toUtf8(`${JSON.stringify(heading)}\n`), pending, ...(inner ? [toolkit.pack(inner)] : [])]);
}

export function readState<Place>(bytes: Uint8Array, codec: StreamCodec, toolkit: Toolkit): SavedState<Place> {
  const start = bytes.indexOf(LINE_FEED) + 1;
  const line = fromUtf8(bytes, 0, start);
  if (!line.startsWith(`{"format":"${formatOf(codec, toolkit)}"`)) {
    throw new DumpError('unsupported', 'The checkpoint was saved by another decoder.');
  }
  const { place, pendingLength, innerLength } = JSON.parse(line) as Heading<Place>;
  const packed = bytes.subarray(start + pendingLength);
  return {
    place,
    pending: bytes.subarray(start, start + pendingLength),
    inner: innerLength === undefined ? undefined : toolkit.unpack(packed, innerLength),
  };
}
