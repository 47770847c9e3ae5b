import { DumpError, type ErrorCode, type ErrorDetails, type Notice } from '../core/base/errors.ts';
import type { Job, Progress } from '../core/base/job.ts';

/**
 * One method. Between processes all three types travel as JSON: no bigint, no bytes, and `undefined` in an array
 * becomes null. Between threads they are cloned.
 */
export interface Call<Params, Result, Part = never> {
  params: Params;
  result: Result;
  /** What the method can send ahead of its result. */
  part: Part;
}

type Field<C, Name extends string> = C extends Record<Name, infer Type> ? Type : never;
export type ParamsOf<C> = Field<C, 'params'>;
export type ResultOf<C> = Field<C, 'result'>;
export type PartOf<C> = Field<C, 'part'>;

/** What one end of a channel answers, and what it announces. */
export interface Side {
  calls: object;
  events: object;
}

/** An end that only makes calls. */
export interface Caller {
  calls: Record<never, never>;
  events: Record<never, never>;
}

export interface CallOptions<Part = never> extends Job {
  onPart?: (part: Part) => void;
}

/** A call as its handler sees it. It can be passed on as a `Job`, or as the options of another call. */
export type CallJob<Part = never> = Required<CallOptions<Part>>;

export type Handlers<Api> = {
  [M in keyof Api]: (
    params: ParamsOf<Api[M]>,
    job: CallJob<PartOf<Api[M]>>,
  ) => ResultOf<Api[M]> | Promise<ResultOf<Api[M]>>;
};

/** An error as JSON. One without a code is a bug of ours. */
export interface Failure {
  code?: ErrorCode;
  message: string;
  details?: ErrorDetails;
}

export function toFailure(error: unknown): Failure {
  if (error instanceof DumpError) return { code: error.code, message: error.message, details: error.details };
  return { message: error instanceof Error ? error.message : String(error) };
}

export function fromFailure({ code, message, details }: Failure): Error {
  return code ? new DumpError(code, message, details) : new Error(message);
}

export function isCancellation(error: unknown): boolean {
  return error instanceof DumpError && error.code === 'cancelled';
}

/** What went wrong and where, for people. */
export function describeError(error: unknown): string {
  return error instanceof DumpError ? error.describe() : `Unexpected error: ${toFailure(error).message}`;
}

export function describeFailure(failure: Failure): string {
  return describeError(fromFailure(failure));
}

/** Finds a handler by a name that the other side chose, so `constructor` and the like are not found. */
export function handlerNamed<Handler>(handlers: object, name: string): Handler {
  if (!Object.hasOwn(handlers, name)) throw new DumpError('usage', `There is no method named "${name}".`);
  return (handlers as Record<string, Handler>)[name] as Handler;
}

export type Message =
  | { kind: 'call'; id: number; method: string; params: unknown }
  | { kind: 'cancel'; id: number }
  | { kind: 'progress'; id: number; progress: Progress }
  | { kind: 'notice'; id: number; notice: Notice }
  | { kind: 'part'; id: number; part: unknown }
  | { kind: 'result'; id: number; result: unknown }
  | { kind: 'failure'; id: number; failure: Failure }
  | { kind: 'event'; name: string; payload: unknown };

interface Pending {
  options: CallOptions<never>;
  resolve: (result: unknown) => void;
  reject: (error: Error) => void;
}

const PROGRESS_INTERVAL = 100;

/** One end of a channel: it answers the calls of `Own` and makes those of `Other`. */
export class Peer<Own extends Side, Other extends Side> {
  private readonly pending = new Map<number, Pending>();
  private readonly serving = new Map<number, AbortController>();
  private readonly listeners = new Map<string, Set<(payload: never) => void>>();
  // A reloaded page must not receive the answers to calls from before the reload.
  private lastId = Math.floor(Math.random() * 2 ** 48);
  private closedBy: Error | undefined;

  constructor(
    private readonly send: (message: Message) => void,
    private readonly handlers: Handlers<Own['calls']>,
  ) {}

  /** Rejects at once when the signal fires, without waiting for the other side to stop. */
  call<M extends keyof Other['calls'] & string>(
    method: M,
    params: ParamsOf<Other['calls'][M]>,
    options: CallOptions<PartOf<Other['calls'][M]>> = {},
  ): Promise<ResultOf<Other['calls'][M]>> {
    const { signal } = options;
    if (this.closedBy) return Promise.reject(this.closedBy);
    if (signal?.aborted) return Promise.reject(new DumpError('cancelled', 'Stopped.'));
    const id = ++this.lastId;
    const cancel = (): void => {
      this.post({ kind: 'cancel', id });
      this.pending.get(id)?.reject(new DumpError('cancelled', 'Stopped.'));
    };
    return new Promise<unknown>((resolve, reject) => {
      this.pending.set(id, { options, resolve, reject });
      signal?.addEventListener('abort', cancel);
      this.post({ kind: 'call', id, method, params });
    }).finally(() => {
      this.pending.delete(id);
      signal?.removeEventListener('abort', cancel);
    }) as Promise<ResultOf<Other['calls'][M]>>;
  }

  emit<E extends keyof Own['events'] & string>(name: E, payload: Own['events'][E]): void {
    this.post({ kind: 'event', name, payload });
  }

  /** Returns the function that stops listening. */
  on<E extends keyof Other['events'] & string>(
    name: E,
    listener: (payload: Other['events'][E]) => void,
  ): () => void {
    const listeners = this.listeners.get(name) ?? new Set();
    this.listeners.set(name, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  receive(message: Message): void {
    if (this.closedBy) return;
    switch (message.kind) {
      case 'call':
        return void this.serve(message.id, message.method, message.params);
      case 'cancel':
        return this.serving.get(message.id)?.abort();
      case 'progress':
        return this.pending.get(message.id)?.options.onProgress?.(message.progress);
      case 'notice':
        return this.pending.get(message.id)?.options.onNotice?.(message.notice);
      case 'part':
        return this.pending.get(message.id)?.options.onPart?.(message.part as never);
      case 'result':
        return this.pending.get(message.id)?.resolve(message.result);
      case 'failure':
        return this.pending.get(message.id)?.reject(fromFailure(message.failure));
      case 'event':
        return this.listeners.get(message.name)?.forEach((listener) => listener(message.payload as never));
    }
  }

  /** The other side is gone: our calls reject with `reason`, and the work done for it stops. */
  close(reason: Error): void {
    this.closedBy ??= reason;
    for (const { reject } of this.pending.values()) reject(reason);
    for (const controller of this.serving.values()) controller.abort();
  }

  private post(message: Message): void {
    if (!this.closedBy) this.send(message);
  }

  private async serve(id: number, method: string, params: unknown): Promise<void> {
    const controller = new AbortController();
    this.serving.set(id, controller);
    let reportedAt = 0;
    const job: CallJob<unknown> = {
      signal: controller.signal,
      onPart: (part) => this.post({ kind: 'part', id, part }),
      onNotice: (notice) => this.post({ kind: 'notice', id, notice }),
      onProgress: (progress) => {
        if (Date.now() - reportedAt < PROGRESS_INTERVAL) return;
        reportedAt = Date.now();
        this.post({ kind: 'progress', id, progress });
      },
    };
    try {
      const handler = handlerNamed<(params: unknown, job: CallJob<unknown>) => unknown>(
        this.handlers,
        method,
      );
      this.post({ kind: 'result', id, result: await handler(params, job) });
    } catch (error) {
      if (!(error instanceof DumpError) && !controller.signal.aborted) console.error(error);
      this.post({ kind: 'failure', id, failure: toFailure(error) });
    } finally {
      this.serving.delete(id);
    }
  }
}
