import type { Decoder, DecoderFactory, StreamCodec } from '../core/codec/decoder.ts';

type Create = (codec: StreamCodec, state?: Uint8Array) => Decoder;

let loading: Promise<Create> | undefined;

/** Loaded on first use, so that commands that read no data do not wait for it. */
async function load(): Promise<Create> {
  const [{ decoderFor }, { wasmToolkit }] = await Promise.all([
    import('../core/codec/factory.ts'),
    import('../core/codec/wasm/toolkit.ts'),
  ]);
  const toolkit = wasmToolkit() ?? (await import('../core/codec/portable/toolkit.ts')).portableToolkit;
  return (codec, state) => decoderFor(toolkit, codec, state);
}

/** Gives the fastest decoder that this machine can run. docs/decoders.md says why node:zlib is not among them. */
export const createDecoder: DecoderFactory = async (codec, options) =>
  (await (loading ??= load()))(codec, options?.state);
