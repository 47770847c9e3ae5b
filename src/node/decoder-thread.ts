import { availableParallelism } from 'node:os';
import { isMainThread, MessageChannel, Worker, type MessagePort } from 'node:worker_threads';
import { DumpError, type ErrorCode, type ErrorDetails } from '../core/base/errors.ts';
import { adopt, detachable, MAX_PIECE, takeSpare } from '../core/base/spare-memory.ts';
import type { Decoder, StreamCodec } from '../core/codec/decoder.ts';
import { inSeries } from '../core/codec/series.ts';

export interface DecoderStart {
  codec: StreamCodec;
  state: Uint8Array;
  /** Whether the state is an unpacker's. */
  isSplit: boolean;
  port: MessagePort;
}

/** No input asks for the end. `taken` makes room for another piece, and may bring memory for it. */
export type DecoderRequest = { type: 'decode'; input?: Uint8Array } | { type: 'taken'; spare?: Uint8Array };

/** With neither field, all the output of one input has been sent. */
export interface DecoderReply {
  bytes?: Uint8Array;
  error?: { code: ErrorCode; message: string; details: ErrorDetails };
}

const IDLE_MS = 5000;
/** Inputs that the thread has in hand, so that it need not wait while the reader is busy. */
const LEAD = 3;

/** One thread that decodes one stream at a time. It starts when first asked for, and ends when left idle. */
export class DecoderThread {
  private worker: Worker | undefined;
  private status: 'absent' | 'starting' | 'free' | 'busy' | 'unavailable' =
    // Other threads exist to keep the other cores busy already.
    isMainThread && availableParallelism() > 1 ? 'absent' : 'unavailable';
  private idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly program: URL) {}

  /** Gives a decoder that takes the place of `decoder`, and closes it in time. Gives nothing if the thread is not free. */
  takeOver(decoder: Decoder, codec: StreamCodec, sharesWork = false): Decoder | undefined {
    if (this.status === 'absent') this.start();
    if (this.status !== 'free') return undefined;
    const half = sharesWork ? decoder.split?.() : undefined;
    const state = half ?? decoder.save();
    if (!state) return undefined;
    this.status = 'busy';
    clearTimeout(this.idleTimer);
    const { port1, port2 } = new MessageChannel();
    this.worker!.postMessage({ codec, state, isSplit: !!half, port: port2 } satisfies DecoderStart, [port2]);
    const remote = new RemoteDecoder(port1, () => this.rest());
    if (half) return inSeries(remote, decoder);
    decoder.close();
    return remote;
  }

  private start(): void {
    this.status = 'starting';
    try {
      this.worker = new Worker(this.program, {
        execArgv: [],
        resourceLimits: { maxYoungGenerationSizeMb: 4 },
      });
      this.worker.once('message', () => this.rest()).on('error', () => (this.status = 'unavailable'));
      this.worker.unref();
    } catch {
      this.status = 'unavailable';
    }
  }

  private rest(): void {
    if (this.status === 'unavailable') return;
    this.status = 'free';
    this.idleTimer = setTimeout(() => {
      this.status = 'absent';
      void this.worker!.terminate();
    }, IDLE_MS).unref();
  }
}

class RemoteDecoder implements Decoder {
  readonly lead = LEAD;
  private readonly replies: DecoderReply[] = [];
  private wake: (() => void) | undefined;
  /** How many more pieces' worth of memory has come from the thread than has gone to it. */
  private owed = 0;
  private ending: DumpError | undefined;

  constructor(
    private readonly port: MessagePort,
    private onClose: (() => void) | undefined,
  ) {
    port.on('message', (reply: DecoderReply) => {
      this.replies.push(reply);
      this.wake?.();
    });
    port.once('close', () => {
      this.ending ??= new DumpError('io', 'The thread that was decoding the data has failed.');
      this.wake?.();
    });
    port.unref();
  }

  decode(bytes: Uint8Array): AsyncIterable<Uint8Array> {
    const input = detachable(bytes);
    this.send({ type: 'decode', input }, input);
    return this.output();
  }

  finish(): AsyncIterable<Uint8Array> {
    this.send({ type: 'decode' });
    return this.output();
  }

  save(): undefined {}

  close(): void {
    this.ending ??= new DumpError('cancelled', 'Stopped.');
    this.port.close();
    this.onClose?.();
    this.onClose = undefined;
  }

  private async *output(): AsyncGenerator<Uint8Array> {
    for (;;) {
      const { bytes, error } = await this.nextReply();
      if (error) throw new DumpError(error.code, error.message, error.details);
      if (!bytes) return;
      if (bytes.buffer.byteLength === MAX_PIECE) this.owed++;
      const spare = this.owed > 0 ? takeSpare() : undefined;
      this.send({ type: 'taken', spare }, spare);
      yield adopt(bytes);
    }
  }

  private async nextReply(): Promise<DecoderReply> {
    while (this.replies.length === 0) {
      if (this.ending) throw this.ending;
      // Only a reader that waits keeps the process alive.
      this.port.ref();
      await new Promise<void>((resolve) => (this.wake = resolve));
      this.port.unref();
    }
    return this.replies.shift()!;
  }

  private send(request: DecoderRequest, transfer?: Uint8Array<ArrayBuffer>): void {
    if (transfer?.buffer.byteLength === MAX_PIECE) this.owed--;
    this.port.postMessage(request, transfer && [transfer.buffer]);
  }
}
