import { DumpError } from '../../core/base/errors.ts';
import { notSeekable } from '../../core/io/source.ts';
import { serveDump } from '../../node/serve.ts';
import { defineCommand } from '../command.ts';
import { DUMP_OPTIONS, TIME_ZONE_OPTION, wholeNumber } from '../common-options.ts';
import { MEMORY_OPTION } from '../database-options.ts';
import { withDump } from '../with-dump.ts';

const MAX_PORT = 65535;

export const command = defineCommand({
  arguments: ['FILE'],
  description:
    'Lets psql or any other client on this machine connect to the dump as to a read-only database. The first line of output is the URL, with its random password. Tables load when they are first used. Ctrl+C stops it.',
  options: {
    port: { value: 'N', help: 'The port on 127.0.0.1; 0, the default, picks a free one' },
    ...TIME_ZONE_OPTION,
    ...MEMORY_OPTION,
    ...DUMP_OPTIONS,
  },
  async run([path], options, console) {
    const port = wholeNumber('port', options.port ?? '0');
    if (port > MAX_PORT) throw new DumpError('usage', `--port takes a number up to ${MAX_PORT}.`);
    return withDump(path!, options, console, async ({ archive, freshness }) => {
      if (freshness.version === undefined)
        throw notSeekable('Clients read tables in any order, which a pipe does not allow.');
      const onListening = async (url: string): Promise<void> => {
        await console.output(`${url}\n`);
        console.warn('Serving the dump, read-only. Press Ctrl+C to stop.');
      };
      await serveDump(archive, { port, timeZone: options.timezone, onListening }, console.job);
      return 0 as const;
    });
  },
});
