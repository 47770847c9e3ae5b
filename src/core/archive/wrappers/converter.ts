import { concat, copyOf, MiB, NO_BYTES } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { formatBytes } from '../../base/format.ts';
import type { Decoder } from '../../codec/decoder.ts';

const MAX_RUN = 64 * MiB;

/** A change to bytes that needs no memory of what came before, if they are cut at the right places. */
export interface Conversion {
  /** How many of the bytes can be converted without seeing what follows. They start at an even distance from a cut. */
  wholeLength(bytes: Uint8Array): number;
  convert(bytes: Uint8Array): Uint8Array;
}

/** A conversion as a decoder, whose state is the bytes that it holds back. */
export function createConverter(conversion: Conversion, state: Uint8Array = NO_BYTES): Decoder {
  // In parts, and never searched again, so that a long run takes time in proportion to its length.
  let held: Uint8Array[] = [];
  let heldLength = 0;

  function hold(bytes: Uint8Array): void {
    if (bytes.length > 0) held.push(copyOf(bytes));
    heldLength += bytes.length;
    if (heldLength <= MAX_RUN) return;
    throw new DumpError(
      'limit',
      `The re-encoded text goes on for ${formatBytes(MAX_RUN)} without a space or a line end.`,
    );
  }

  // eslint-disable-next-line @typescript-eslint/require-await -- other decoders work in the background
  async function* convert(input: Uint8Array, isLast: boolean): AsyncGenerator<Uint8Array> {
    const unpaired = heldLength % 2 === 1 ? held.at(-1)!.subarray(-1) : NO_BYTES;
    const cut = isLast ? 0 : conversion.wholeLength(concat([unpaired, input])) - unpaired.length;
    let whole: Uint8Array[] = [];
    if (isLast || cut > 0) {
      whole = [...held, input.subarray(0, cut)];
      [held, heldLength] = [[], 0];
    }
    hold(input.subarray(Math.max(cut, 0)));
    yield conversion.convert(concat(whole));
  }

  hold(state);
  return {
    decode: (input) => convert(input, false),
    finish: () => convert(NO_BYTES, true),
    save: () => concat(held),
    close: () => undefined,
  };
}
