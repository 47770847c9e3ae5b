import { stat } from 'node:fs/promises';
import { DumpError } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import { isUrl, withoutSecrets } from '../core/base/url.ts';
import type { HistorySource } from '../core/features/history/history.ts';
import { openPath, STANDARD_INPUT, type OpenOptions } from './open.ts';

/** A dump that is open only while it is read, as a history may have hundreds. */
export function historySource(name: string, options: OpenOptions, job: Job): HistorySource {
  let isPipe = false;
  let isFirst = true;
  return {
    file: withoutSecrets(name),
    async open(use) {
      if (isPipe)
        throw new DumpError(
          'not-seekable',
          'A pipe can be searched only by key, as it cannot be read again.',
        );
      const dump = await openPath(name, { ...options, rereads: true }, job);
      isPipe = !isUrl(name) && (name === STANDARD_INPUT || (await stat(name)).isFIFO());
      const aboutScript = [...dump.notices, ...dump.archive.notices].filter(({ code }) =>
        code.startsWith('script-'),
      );
      for (const { code, message } of isFirst ? aboutScript : [])
        job.onNotice?.({ code, message: `${withoutSecrets(name)}: ${message}` });
      isFirst = false;
      try {
        return await use(dump);
      } finally {
        await dump.close();
      }
    },
  };
}
