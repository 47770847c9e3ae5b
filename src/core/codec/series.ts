import type { Decoder } from './decoder.ts';

/** The output of `first` is the input of `second`. */
export function inSeries(first: Decoder, second: Decoder): Decoder {
  async function* through(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const piece of pieces) yield* second.decode(piece);
  }
  return {
    lead: first.lead,
    decode: (input) => through(first.decode(input)),
    async *finish() {
      yield* through(first.finish());
      yield* second.finish();
    },
    save: () => undefined,
    close() {
      first.close();
      second.close();
    },
  };
}
