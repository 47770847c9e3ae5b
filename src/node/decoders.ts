import { MiB } from '../core/base/bytes.ts';
import type { Decoder, DecoderFactory, StreamCodec } from '../core/codec/decoder.ts';
import type { moveToWorker } from './remote-decoder.ts';

/** The others decode in about the time that it takes to hand their bytes from one thread to another. */
const SLOW_CODECS: readonly StreamCodec[] = ['zlib', 'gzip', 'deflate', 'zstd'];
/** Stored bytes. A shorter stream is over before a thread has started. */
const WORTH_A_THREAD = 4 * MiB;

let loading: Promise<DecoderFactory> | undefined;
let loadingMove: Promise<unknown> | undefined;
let move: typeof moveToWorker | undefined;

/** Loaded on first use, so that commands that read no data do not wait for it. */
async function load(): Promise<DecoderFactory> {
  const [{ decoderFor }, { wasmToolkit }] = await Promise.all([
    import('../core/codec/factory.ts'),
    import('../core/codec/wasm/toolkit.ts'),
  ]);
  const kernels = wasmToolkit();
  const toolkit = kernels ?? (await import('../core/codec/portable/toolkit.ts')).portableToolkit;
  return (codec, { state, resumable, ahead, sharesWork, inBackground } = {}) => {
    const decoder = decoderFor(toolkit, codec, state);
    const mayMove = ahead && !resumable && kernels && (inBackground || SLOW_CODECS.includes(codec));
    const movesAfter = inBackground ? 0 : WORTH_A_THREAD;
    return Promise.resolve(
      mayMove
        ? new MovingDecoder(decoder, (local) => takeOver(local, codec, sharesWork), movesAfter)
        : decoder,
    );
  };
}

function takeOver(decoder: Decoder, codec: StreamCodec, sharesWork?: boolean): Decoder | undefined {
  loadingMove ??= import('./remote-decoder.ts').then(({ moveToWorker }) => (move = moveToWorker));
  return move?.(decoder, codec, sharesWork);
}

/** Gives the fastest decoder that this machine can run. docs/architecture.md#decoders says why node:zlib is not among them. */
export const createDecoder: DecoderFactory = async (codec, options) =>
  (await (loading ??= load()))(codec, options);

/** Starts in this thread, so that the first rows come at once, and moves a long stream to another when it can. */
export class MovingDecoder implements Decoder {
  private stored = 0;
  private hasMoved = false;

  constructor(
    private decoder: Decoder,
    private readonly takeOver: (decoder: Decoder) => Decoder | undefined,
    private readonly movesAfter = WORTH_A_THREAD,
  ) {}

  get lead(): number | undefined {
    return this.decoder.lead;
  }

  decode(input: Uint8Array): AsyncIterable<Uint8Array> {
    const remote = !this.hasMoved && this.stored >= this.movesAfter && this.takeOver(this.decoder);
    if (remote) {
      this.decoder = remote;
      this.hasMoved = true;
    }
    this.stored += input.length;
    return this.decoder.decode(input);
  }

  finish(): AsyncIterable<Uint8Array> {
    return this.decoder.finish();
  }

  save(): undefined {}

  close(): void {
    this.decoder.close();
  }
}
