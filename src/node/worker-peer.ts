import {
  parentPort,
  Worker,
  type MessagePort,
  type TransferListItem,
  type WorkerOptions,
} from 'node:worker_threads';
import { DumpError } from '../core/base/errors.ts';
import {
  Peer,
  type CallOptions,
  type Handlers,
  type Message,
  type ParamsOf,
  type PartOf,
  type ResultOf,
  type Side,
} from '../protocol/rpc.ts';

/** Parameters, a part, a result or an event with this field have these buffers moved to the other thread, not copied. */
export interface Transferring {
  transfer?: TransferListItem[];
}

/** A worker thread, as the other end of a `Peer`. It keeps the process alive only while a call waits for it. */
export class WorkerPeer<Own extends Side, Other extends Side> extends Peer<Own, Other> {
  /** False once the thread has failed or was terminated. Its calls have been rejected then. */
  isRunning = true;
  private readonly worker: Worker;
  private waiters = 0;

  constructor(program: URL, handlers: Handlers<Own['calls']>, options: WorkerOptions = {}) {
    const worker = new Worker(program, { execArgv: [], ...options });
    super((message) => post(worker, message), handlers);
    this.worker = worker;
    worker.on('message', (message: Message) => this.receive(message));
    worker.on('error', (error) =>
      this.close(new DumpError('io', `A worker thread failed: ${error.message}`)),
    );
    worker.on('exit', () => this.close(new DumpError('io', 'A worker thread has ended unexpectedly.')));
    worker.unref();
  }

  override call<M extends keyof Other['calls'] & string>(
    method: M,
    params: ParamsOf<Other['calls'][M]>,
    options?: CallOptions<PartOf<Other['calls'][M]>>,
  ): Promise<ResultOf<Other['calls'][M]>> {
    return this.keepAlive(super.call(method, params, options));
  }

  /** A call that lets the process end, for work that nobody may come back for. */
  readonly callInBackground: Peer<Own, Other>['call'] = (...args) => super.call(...args);

  /** Keeps the process alive while waiting for something that the worker will bring about. */
  keepAlive<T>(awaited: Promise<T>): Promise<T> {
    if (this.waiters++ === 0) this.worker.ref();
    return awaited.finally(() => {
      if (--this.waiters === 0 && this.isRunning) this.worker.unref();
    });
  }

  override close(reason: Error): void {
    this.isRunning = false;
    super.close(reason);
  }

  /** Ends the thread even in the middle of a loop that never yields, which a cancelled call cannot. */
  async terminate(reason: Error = new DumpError('cancelled', 'Stopped.')): Promise<void> {
    this.close(reason);
    this.worker.ref();
    await this.worker.terminate();
  }
}

/** In a worker's program: its end of the `WorkerPeer` that started it. */
export function connectToParent<Own extends Side, Other extends Side>(
  handlers: Handlers<Own['calls']>,
): Peer<Own, Other> {
  const port = parentPort!;
  const peer = new Peer<Own, Other>((message) => post(port, message), handlers);
  port.on('message', (message: Message) => peer.receive(message));
  return peer;
}

function post(port: Worker | MessagePort, message: Message): void {
  const { params, part, result, payload } = message as object as Record<string, Transferring | undefined>;
  port.postMessage(message, (params ?? part ?? result ?? payload)?.transfer);
}
