import { formatBytes } from '../../core/base/format.ts';
import { notify } from '../messages.ts';
import { cacheSettings } from '../settings.ts';
import type { Commands } from '../workbench.ts';

export const cacheCommands: Commands = {
  async clearIndexCache({ engines }) {
    const engine = engines.take();
    const { files, bytes } = await engine.peer
      .call('cache.clear', { directory: cacheSettings().cacheDirectory })
      .finally(() => engine.stop());
    void notify(
      'info',
      files === 0 ? 'The index cache is empty.' : `Cleared the index cache (${formatBytes(bytes)}).`,
    );
  },
};
