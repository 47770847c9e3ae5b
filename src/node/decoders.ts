import type { Decoder, DecoderFactory, StreamCodec } from '../core/codec/decoder.ts';
import type { DecoderThread } from './decoder-thread.ts';
import { MovingDecoder } from './moving-decoder.ts';

/** The others decode in about the time that it takes to hand their bytes from one thread to another. */
const SLOW_CODECS: readonly StreamCodec[] = ['zlib', 'gzip', 'deflate', 'zstd'];

let loading: Promise<DecoderFactory> | undefined;
let loadingThread: Promise<unknown> | undefined;
let thread: DecoderThread | undefined;

/** Loaded on first use, so that commands that read no data do not wait for it. */
async function load(): Promise<DecoderFactory> {
  const [{ decoderFor }, { wasmToolkit }] = await Promise.all([
    import('../core/codec/factory.ts'),
    import('../core/codec/wasm/toolkit.ts'),
  ]);
  const kernels = wasmToolkit();
  const toolkit = kernels ?? (await import('../core/codec/portable/toolkit.ts')).portableToolkit;
  return (codec, { state, resumable, ahead, sharesWork } = {}) => {
    const decoder = decoderFor(toolkit, codec, state);
    const mayMove = ahead && !resumable && kernels && SLOW_CODECS.includes(codec);
    return Promise.resolve(
      mayMove ? new MovingDecoder(decoder, (local) => takeOver(local, codec, sharesWork)) : decoder,
    );
  };
}

function takeOver(decoder: Decoder, codec: StreamCodec, sharesWork?: boolean): Decoder | undefined {
  loadingThread ??= import('./decoder-thread.ts').then(
    ({ DecoderThread }) => (thread = new DecoderThread(new URL('./decoder.cjs', import.meta.url))),
  );
  return thread?.takeOver(decoder, codec, sharesWork);
}

/** Gives the fastest decoder that this machine can run. docs/decoders.md says why node:zlib is not among them. */
export const createDecoder: DecoderFactory = async (codec, options) =>
  (await (loading ??= load()))(codec, options);
