import { describeError, isCancellation } from '../../protocol/rpc.ts';
import { host } from '../app/host.ts';

/** For an action that has no place on the page to show its failure. */
export function attempt(action: Promise<unknown>): void {
  action.catch((error: unknown) => {
    if (!isCancellation(error)) void host.call('notify', { level: 'error', message: describeError(error) });
  });
}
