import { throwIfCancelled } from '../core/base/job.ts';
import { adopt, detachable, recycle } from '../core/base/spare-memory.ts';
import type { Decoder, StreamCodec } from '../core/codec/decoder.ts';
import { decoderFor } from '../core/codec/factory.ts';
import { wasmToolkit } from '../core/codec/wasm/toolkit.ts';
import { unpackerFor } from '../core/codec/wasm/zstd-unpacker.ts';
import type { Call, CallJob } from '../protocol/rpc.ts';
import type { Transferring } from './worker-peer.ts';

interface DecoderStart {
  codec: StreamCodec;
  state: Uint8Array;
  /** Whether the state is an unpacker's. */
  isSplit: boolean;
}

type DecodedPiece = Transferring & { bytes: Uint8Array };

export interface DecoderCalls {
  'decoder.start': Call<DecoderStart, void>;
  /** No input asks for the end. Calls are served in order. */
  'decoder.decode': Call<Transferring & { input?: Uint8Array }, void, DecodedPiece>;
  'decoder.close': Call<null, void>;
}

/** One input can hold gigabytes, so decoding waits while this many pieces have not been taken. */
const MAX_UNTAKEN = 8;

/** The worker's end of a `RemoteDecoder`. It decodes one stream at a time. */
export class DecoderService {
  private decoder: Decoder | undefined;
  /** Stays rejected after a failure, so that no later input reaches the decoder. */
  private queue = Promise.resolve();
  private untaken = 0;
  private wake: (() => void) | undefined;

  warmUp(): void {
    wasmToolkit();
  }

  start({ codec, state, isSplit }: DecoderStart): void {
    const toolkit = wasmToolkit()!;
    this.decoder = isSplit ? unpackerFor(toolkit, state) : decoderFor(toolkit, codec, state);
    this.queue = Promise.resolve();
    this.untaken = 0;
  }

  decode(input: Uint8Array | undefined, job: CallJob<DecodedPiece>): Promise<void> {
    const decoder = this.decoder!;
    return (this.queue = this.queue.then(async () => {
      throwIfCancelled(job);
      for await (const piece of input ? decoder.decode(adopt(input)) : decoder.finish()) {
        const bytes = detachable(piece);
        job.onPart({ bytes, transfer: [bytes.buffer] });
        if (++this.untaken >= MAX_UNTAKEN) await new Promise<void>((resolve) => (this.wake = resolve));
        throwIfCancelled(job);
      }
    }));
  }

  taken(spare: Uint8Array | undefined): void {
    if (spare) recycle(adopt(spare));
    this.untaken--;
    this.wake?.();
  }

  /** The reader has cancelled its calls by now. */
  async close(): Promise<void> {
    this.wake?.();
    await this.queue.catch(() => undefined);
    this.decoder?.close();
  }
}
