import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Job, Progress } from '../../core/base/job.ts';
import type { Calls } from '../../protocol/api.ts';
import { isCancellation, type ParamsOf, type PartOf, type ResultOf } from '../../protocol/rpc.ts';
import { call } from './host.ts';

interface CallState<Result> {
  status: 'idle' | 'running' | 'done' | 'stopped' | 'failed';
  value?: Result;
  error?: Error;
  progress?: Progress;
}

interface UseOptions<M extends keyof Calls> {
  onPart?: (part: PartOf<Calls[M]>) => void;
  background?: boolean;
}

interface StartOptions {
  /** Leaves the earlier value in place meanwhile. */
  keep?: boolean;
  /** It starts with its view, and so is stopped before it has fetched much of a dump behind a URL. */
  unasked?: boolean;
}

export interface JobHandle<M extends keyof Calls> extends CallState<ResultOf<Calls[M]>> {
  /** Stops an earlier run. */
  start: (params: ParamsOf<Calls[M]>, how?: StartOptions) => void;
  stop: () => void;
}

export interface Task<Result> extends CallState<Result> {
  /** Stops an earlier run. With `keep`, its value stays in place meanwhile. */
  run: (work: (job: Job) => Promise<Result>, keep?: boolean) => void;
  stop: () => void;
}

/** The state of work that can be stopped. It ends with the component. */
export function useTask<Result>(): Task<Result> {
  const [state, setState] = useState<CallState<Result>>({ status: 'idle' });
  const running = useRef<AbortController>();
  const stop = (): void => running.current?.abort();
  const run: Task<Result>['run'] = (work, keep) => {
    stop();
    const controller = (running.current = new AbortController());
    const update = (change: Partial<typeof state>): void => {
      if (running.current === controller)
        setState((before) => ({ ...before, progress: undefined, ...change }));
    };
    setState((before) => ({ status: 'running', value: keep ? before.value : undefined }));
    work({ signal: controller.signal, onProgress: (progress) => update({ progress }) }).then(
      (value) => update({ status: 'done', value }),
      (error: Error) => update(isCancellation(error) ? { status: 'stopped' } : { status: 'failed', error }),
    );
  };
  useEffect(() => stop, []);
  return { ...state, run, stop };
}

/** Long work of the engine's, which the user starts and can stop. It runs in the background. */
export function useJob<M extends keyof Calls>(method: M, options: UseOptions<M> = {}): JobHandle<M> {
  const { run, ...task } = useTask<ResultOf<Calls[M]>>();
  const latest = useRef(options);
  latest.current = options;
  const start: JobHandle<M>['start'] = (params, { keep, unasked } = {}) => {
    const { background = true } = latest.current;
    const onPart = (part: PartOf<Calls[M]>): void => latest.current.onPart?.(part);
    run((job) => call(method, params, { ...job, background, unasked, onPart }), keep);
  };
  return { ...task, start };
}

export interface CallHandle<M extends keyof Calls> extends CallState<ResultOf<Calls[M]>> {
  stop: () => void;
  retry: () => void;
}

/**
 * Calls whenever `params` change, and not while they are undefined. A value never outlives its params.
 * When only `refresh` changes, the old value stays until the new one comes.
 */
export function useCall<M extends keyof Calls>(
  method: M,
  params: ParamsOf<Calls[M]> | undefined,
  options: UseOptions<M> & Pick<StartOptions, 'unasked'> & { refresh?: unknown } = {},
): CallHandle<M> {
  const { start, stop, ...state } = useJob(method, { background: false, ...options });
  const key = JSON.stringify(params);
  const startedFor = useRef<string>();
  const run = (unasked?: boolean): void => {
    if (params === undefined) stop();
    else start(params, { keep: startedFor.current === key, unasked });
    startedFor.current = key;
  };
  const retry = (): void => run();
  // A plain effect would wait for the next frame, at each step of a view that asks in steps.
  useLayoutEffect(() => run(options.unasked), [method, key, options.refresh]);
  if (params === undefined) return { status: 'idle', stop, retry };
  return startedFor.current === key ? { ...state, stop, retry } : { status: 'running', stop, retry };
}
