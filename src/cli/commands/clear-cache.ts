import { formatBytes, plural } from '../../core/base/format.ts';
import { clearCache } from '../../node/index-cache.ts';
import { defineCommand } from '../command.ts';

export const command = defineCommand({
  arguments: [],
  description:
    'Removes the block positions and row counts kept from earlier visits. They are rebuilt when needed.',
  options: {},
  async run(_args, _options, console) {
    const { files, bytes } = await clearCache();
    await console.output(`Removed ${plural(files, 'file')}, ${formatBytes(bytes)}.\n`);
    return 0;
  },
});
