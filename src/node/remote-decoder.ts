import { throwIfCancelled } from '../core/base/job.ts';
import { adopt, detachable, MAX_PIECE, takeSpare } from '../core/base/spare-memory.ts';
import type { Decoder, StreamCodec } from '../core/codec/decoder.ts';
import { workerPool, type PooledWorker } from './worker-pool.ts';

/** Inputs that the worker has in hand, so that it need not wait while the reader is busy. */
const LEAD = 3;

/** Gives a decoder that takes the place of `decoder`, and closes it in time. Gives nothing if no worker is ready. */
export function moveToWorker(
  decoder: Decoder,
  codec: StreamCodec,
  sharesWork = false,
  pool = workerPool,
): Decoder | undefined {
  const worker = pool.leaseIfReady();
  if (!worker) return undefined;
  const half = sharesWork ? decoder.split?.() : undefined;
  const state = half ?? decoder.save();
  if (!state) return void pool.release(worker);
  worker
    .callInBackground('decoder.start', { codec, state, isSplit: !!half })
    .catch((error: Error) => worker.terminate(error));
  const remote = new RemoteDecoder(worker, () => pool.release(worker));
  if (half) return inSeries(remote, decoder);
  decoder.close();
  return remote;
}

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

class RemoteDecoder implements Decoder {
  readonly lead = LEAD;
  private readonly closing = new AbortController();
  /** How many more pieces' worth of memory has come from the worker than has gone to it. */
  private owed = 0;

  constructor(
    private readonly worker: PooledWorker,
    private readonly release: () => void,
  ) {}

  decode(bytes: Uint8Array): AsyncIterable<Uint8Array> {
    return this.request(detachable(bytes));
  }

  finish(): AsyncIterable<Uint8Array> {
    return this.request(undefined);
  }

  save(): undefined {}

  close(): void {
    if (this.closing.signal.aborted) return;
    this.closing.abort();
    this.worker.callInBackground('decoder.close', null).then(this.release, this.release);
  }

  /** Sends the input at once, and keeps its output until the reader comes for it. */
  private request(input: Uint8Array<ArrayBuffer> | undefined): AsyncIterable<Uint8Array> {
    const output: Output = { pieces: [], isComplete: false };
    const onPart = ({ bytes }: { bytes: Uint8Array }): void => {
      output.pieces.push(bytes);
      output.wake?.();
    };
    const params = { input, transfer: this.handOver(input) };
    void this.worker
      .callInBackground('decoder.decode', params, { signal: this.closing.signal, onPart })
      .catch((error: Error) => (output.failure = error))
      .then(() => {
        output.isComplete = true;
        output.wake?.();
      });
    return this.take(output);
  }

  private async *take(output: Output): AsyncGenerator<Uint8Array> {
    for (;;) {
      throwIfCancelled(this.closing);
      const bytes = output.pieces.shift();
      if (bytes) {
        if (bytes.buffer.byteLength === MAX_PIECE) this.owed++;
        const spare = this.owed > 0 ? takeSpare() : undefined;
        this.worker.emit('taken', { spare, transfer: this.handOver(spare) });
        yield adopt(bytes);
      } else if (output.failure) throw output.failure;
      else if (output.isComplete) return;
      else await this.worker.keepAlive(new Promise<void>((resolve) => (output.wake = resolve)));
    }
  }

  private handOver(bytes: Uint8Array<ArrayBuffer> | undefined): ArrayBuffer[] | undefined {
    if (bytes?.buffer.byteLength === MAX_PIECE) this.owed--;
    return bytes && [bytes.buffer];
  }
}

/** What has come back for one input. A `Readable` in its place slows zstd by a twentieth. */
interface Output {
  pieces: Uint8Array[];
  isComplete: boolean;
  failure?: Error;
  wake?: () => void;
}
