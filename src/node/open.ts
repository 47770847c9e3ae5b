import { basename, dirname } from 'node:path';
import { openSource, type Location, type SourcedDump, type SourceOptions } from '../core/archive/source.ts';
import { DumpError } from '../core/base/errors.ts';
import type { Job } from '../core/base/job.ts';
import type { ReadingOptions } from '../core/base/open-options.ts';
import { isUrl, withoutSecrets, type S3Access } from '../core/base/url.ts';
import type { HistorySource } from '../core/features/history/history.ts';
import { TOC_NAME } from './directory-folder.ts';
import { statOf } from './file-stamp.ts';
import { nodeHost, type HostOptions } from './host.ts';

export type OpenOptions = ReadingOptions & HostOptions & SourceOptions & { s3?: S3Access };

export const STANDARD_INPUT = '-';

/** The `toc.dat` of a directory dump stands for its folder. A web server has no folders to list. */
function folderIfToc(name: string): string {
  return TOC_NAME.test(basename(name)) && !/^https?:\/\//i.test(name) ? dirname(name) : name;
}

/** What a dump is called, in messages and in the checks of outputs. For a URL that is without its secrets. */
export function dumpPathOf(name: string): string {
  return withoutSecrets(folderIfToc(name));
}

/** Reads what a user typed: a file, a directory dump or its `toc.dat`, a named pipe, a URL, or `-` for standard input. */
export function locationOf(name: string, s3?: S3Access): Location {
  if (name === STANDARD_INPUT) return { kind: 'stdin' };
  return isUrl(name)
    ? { kind: 'url', url: folderIfToc(name), s3 }
    : { kind: 'path', path: folderIfToc(name) };
}

/** Opens what `locationOf` takes, with Node's host. */
export async function openPath(name: string, options: OpenOptions = {}, job: Job = {}): Promise<SourcedDump> {
  const { member, database, encoding, assumeComplete } = options;
  const dump = await openSource(
    { location: locationOf(name, options.s3), member, database, encoding, assumeComplete },
    nodeHost(options),
    options,
    job,
  );
  if (options.asWritten || !dump.archive.script) return dump;
  const { runScript } = await import('../core/features/run-script/run-script.ts');
  return runScript(dump, job).catch(async (error: unknown) => {
    await dump.close();
    throw error;
  });
}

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
      isPipe = !isUrl(name) && (name === STANDARD_INPUT || !!statOf(name)?.isFIFO());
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
