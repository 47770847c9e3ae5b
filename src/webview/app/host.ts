import { DumpError } from '../../core/base/errors.ts';
import type { Calls } from '../../protocol/api.ts';
import type { HostSide, WebviewSide } from '../../protocol/editor.ts';
import {
  describeError,
  isCancellation,
  Peer,
  type CallOptions,
  type Message,
  type ParamsOf,
  type PartOf,
  type ResultOf,
} from '../../protocol/rpc.ts';

interface VsCodeApi {
  postMessage(message: unknown): void;
  getState(): unknown;
  setState(state: unknown): void;
}
declare function acquireVsCodeApi(): VsCodeApi;

export const vscode = acquireVsCodeApi();

/** The extension: the clipboard, dialogs and the tree. */
export const host = new Peer<WebviewSide, HostSide>((message) => vscode.postMessage(message), {});
window.addEventListener('message', (event: MessageEvent<Message>) => host.receive(event.data));

interface EngineOptions<M extends keyof Calls> extends CallOptions<PartOf<Calls[M]>> {
  /** Has lower priority than calls for what is on screen. */
  background?: boolean;
  unasked?: boolean;
}

/** Asks the engine about this editor's dump. */
export function call<M extends keyof Calls>(
  method: M,
  params: ParamsOf<Calls[M]>,
  { background, unasked, ...options }: EngineOptions<M> = {},
): Promise<ResultOf<Calls[M]>> {
  const answer = host.call('relay', { method, params, background, unasked }, options as CallOptions<unknown>);
  return answer as Promise<ResultOf<Calls[M]>>;
}

/** Asks the user to choose one of `options`. Gives nothing if they leave. */
export async function pick<T>(
  title: string,
  options: readonly T[],
  describe: (option: T) => { label: string; description?: string },
): Promise<T | undefined> {
  const index = await host.call('pick', { title, items: options.map(describe) });
  return index === null ? undefined : options[index];
}

/** Shows a notification if the action fails. */
export function notifyOnError(action: Promise<unknown>): void {
  action.catch((error: unknown) => {
    if (isCancellation(error)) return;
    const hint = error instanceof DumpError ? error.details.hint : undefined;
    void host.call('notify', { level: 'error', message: [describeError(error), hint].join(' ').trim() });
  });
}
