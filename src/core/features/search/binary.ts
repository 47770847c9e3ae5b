import type { Archive } from '../../archive/archive.ts';
import { concat, fromUtf8, indexOf, KiB, MiB, toUtf8 } from '../../base/bytes.ts';
import type { ByteStream } from '../../base/streams.ts';
import { catalogOf } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import type { RawBatch } from '../../rows/row.ts';
import { byteaBytes } from '../../sql/bytea.ts';
import type { Match } from './pattern.ts';

// Bytes have no declared encoding, and are read as UTF-8.

const HEX_START = toUtf8('\\\\x');
/** An array doubles the backslash of each element. */
const HEX_ELEMENT = /"\\(\\x[\da-f]*)"/g;

export type Decoders = (((value: string) => string | undefined) | undefined)[];

function textOf(value: string): string | undefined {
  const bytes = byteaBytes(value);
  return bytes && fromUtf8(bytes);
}

/** For each column that holds `bytea`, how to get the text in a value. Undefined if the batch has none. */
export function byteaDecoders(archive: Archive, table: Table, batch: RawBatch): Decoders | undefined {
  // A data-only dump has no types, so there the values tell.
  const hasHex = batch.columns.some(({ type }) => type === undefined) && indexOf(batch.bytes, HEX_START) >= 0;
  const decoders: Decoders = batch.columns.map(({ type }) => {
    if (type === undefined)
      return hasHex ? (value) => (value.startsWith('\\x') ? textOf(value) : undefined) : undefined;
    const { name, dimensions } = catalogOf(archive).baseType(type, table);
    if (name !== 'bytea') return undefined;
    return dimensions > 0
      ? (value) => value.replace(HEX_ELEMENT, (_, hex: string) => textOf(hex) ?? '')
      : textOf;
  });
  return decoders.some(Boolean) ? decoders : undefined;
}

/** A longer object is searched in windows of this size. */
const WINDOW = 16 * MiB;
/** So that a match of up to this length lies whole in one window. */
const OVERLAP = 64 * KiB;

/** The first match in a large object, and the window of text that holds it. */
export async function firstMatchIn(
  stream: ByteStream,
  match: (values: string[]) => Promise<Match[]>,
): Promise<{ value: string; start: number; end: number } | undefined> {
  let first = true;
  for await (const { bytes, last } of windows(stream)) {
    const value = fromUtf8(bytes);
    const [found] = await match([value]);
    // ^ and $ match at a cut too. A true match there shows in the window beside it.
    if (found && (first || found.start > 0) && (last || found.end < value.length))
      return { value, start: found.start, end: found.end };
    first = false;
  }
  return undefined;
}

async function* windows(stream: ByteStream): AsyncGenerator<{ bytes: Uint8Array; last: boolean }> {
  let parts: Uint8Array[] = [];
  let size = 0;
  for await (const piece of stream) {
    if (size >= WINDOW) {
      const bytes = concat(parts);
      yield { bytes, last: false };
      [parts, size] = [[bytes.subarray(-OVERLAP)], OVERLAP];
    }
    parts.push(piece);
    size += piece.length;
  }
  yield { bytes: concat(parts), last: true };
}
