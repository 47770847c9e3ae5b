import { concat, copyOf, MiB, NO_BYTES } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import { formatBytes } from '../../base/format.ts';
import type { Decoder } from '../../codec/decoder.ts';

const LONGEST_RUN = 64 * MiB;

/** A change to bytes that needs no memory of what came before, if they are cut at the right places. */
export interface Conversion {
  /** How many of the bytes can be converted without seeing what follows. */
  wholeLength(bytes: Uint8Array): number;
  convert(bytes: Uint8Array): Uint8Array;
}

/** A conversion as a decoder, whose state is the bytes that it holds back. */
export function createConverter(conversion: Conversion, held: Uint8Array = NO_BYTES): Decoder {
  // eslint-disable-next-line @typescript-eslint/require-await -- other decoders work in the background
  async function* convert(bytes: Uint8Array, length: number): AsyncGenerator<Uint8Array> {
    held = copyOf(bytes.subarray(length));
    if (held.length > LONGEST_RUN) {
      throw new DumpError(
        'limit',
        `The re-encoded text goes on for ${formatBytes(LONGEST_RUN)} without a space or a line end.`,
      );
    }
    yield conversion.convert(bytes.subarray(0, length));
  }
  return {
    decode(input) {
      const bytes = held.length > 0 ? concat([held, input]) : input;
      return convert(bytes, conversion.wholeLength(bytes));
    },
    finish: () => convert(held, held.length),
    save: () => held,
    close: () => undefined,
  };
}
