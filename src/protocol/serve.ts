import type { Call } from './rpc.ts';

export interface ServeCalls {
  /** Sends the URL once clients can connect, and serves them until it is cancelled. */
  'serve.run': Call<{ port: number }, null, { url: string }>;
}
