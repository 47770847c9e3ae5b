import { concat, indexOf, KiB, lastIndexOf } from '../../base/bytes.ts';
import { countByte } from '../../codec/byte-sums.ts';
import { decodeRows, LF } from '../../rows/copy-text.ts';
import type { RawBatch } from '../../rows/row.ts';
import type { Decoders } from './binary.ts';
import type { Match } from './pattern.ts';
import type { Prefilter } from './prefilter.ts';

export interface CellHit {
  /** From 0, among the table's own rows. */
  row: number;
  column: string;
  /** For a match inside a `bytea`, its bytes as text. */
  value: string;
  /** The first match in the value. */
  start: number;
  end: number;
}

/** Rows that are worth decoding, and their numbers in the table. */
interface Candidates {
  bytes: Uint8Array;
  numbers: number[];
}

/** Decoded cells take many times the room of their bytes, so few are held at once. */
const DECODED_AT_ONCE = 256 * KiB;

function* candidates(batch: RawBatch, prefilter: Prefilter | undefined): Generator<Candidates> {
  const { bytes } = batch;
  // A byte that is not text has a spelling of its own, which the prefilter does not know.
  const find = prefilter && !batch.undecoded ? prefilter(bytes) : (from: number): number => from;
  let parts: Uint8Array[] = [];
  let numbers: number[] = [];
  let size = 0;
  let row = batch.firstRow;
  for (let at = 0; at < bytes.length; row++) {
    const found = find(at);
    if (found < 0) break;
    const start = found === at ? at : lastIndexOf(bytes, LF, found - 1) + 1;
    row += countByte(bytes.subarray(at, start), LF);
    at = indexOf(bytes, LF, found) + 1;
    parts.push(bytes.subarray(start, at));
    numbers.push(row);
    size += at - start;
    if (size < DECODED_AT_ONCE) continue;
    yield { bytes: concat(parts), numbers };
    [parts, numbers, size] = [[], [], 0];
  }
  if (parts.length > 0) yield { bytes: concat(parts), numbers };
}

/** The matching cells of a batch, in order. NULL matches nothing. With `decoders`, text inside `bytea` counts too. */
export async function* matchingCells(
  batch: RawBatch,
  prefilter: Prefilter | undefined,
  match: (values: string[]) => Match[] | Promise<Match[]>,
  decoders?: Decoders,
): AsyncGenerator<CellHit[]> {
  const width = batch.columns.length;
  for (const { bytes, numbers } of candidates(batch, decoders ? undefined : prefilter)) {
    const values: string[] = [];
    const places: number[] = [];
    decodeRows(bytes, width).forEach((cells, row) => {
      for (let column = 0; column < width; column++) {
        const value = cells[column];
        if (typeof value !== 'string') continue;
        const inside = decoders?.[column]?.(value);
        if (inside !== undefined) {
          values.push(inside);
          places.push(row * width + column);
        }
        values.push(value);
        places.push(row * width + column);
      }
    });
    const matches = (await match(values)).filter(
      ({ index }, at, all) => at === 0 || places[index] !== places[all[at - 1]!.index],
    );
    const hits = matches.map(({ index, start, end }) => ({
      row: numbers[Math.floor(places[index]! / width)]!,
      column: batch.columns[places[index]! % width]!.name,
      value: values[index]!,
      start,
      end,
    }));
    if (hits.length > 0) yield hits;
  }
}
