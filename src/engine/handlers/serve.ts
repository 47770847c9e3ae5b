import type { ServeCalls } from '../../protocol/serve.ts';
import type { CallHandlers } from '../handler.ts';

export const serveCalls: CallHandlers<ServeCalls> = {
  async 'serve.run'({ archive }, { port }, job) {
    const { serveDump } = await import('../../node/serve.ts');
    await serveDump(archive, { port, onListening: (url) => job.onPart({ url }) }, job);
    return null;
  },
};
