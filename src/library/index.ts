import { fileURLToPath } from 'node:url';
import { throwIfCancelled } from '../core/base/job.ts';
import { dumpPathOf, openPath } from '../node/open.ts';
import { OpenDump } from './open-dump.ts';
import type { Dump, OpenOptions } from './types.ts';

export { DumpError, type ErrorCode, type ErrorDetails, type Notice } from '../core/base/errors.ts';
export type { Job, Progress } from '../core/base/job.ts';
export type * from './types.ts';

/** Opens a dump of any format by its path or URL. `-` is standard input. */
export async function open(source: string | URL, options: OpenOptions = {}): Promise<Dump> {
  const name = source instanceof URL && source.protocol === 'file:' ? fileURLToPath(source) : String(source);
  const { database, member, encoding, assumeComplete, asWritten, cache, cacheDirectory, ...job } = options;
  throwIfCancelled(job);
  const choice = {
    database,
    member,
    encoding,
    assumeComplete,
    asWritten,
    cache,
    cacheDirectory,
    revisits: true,
  };
  return new OpenDump(await openPath(name, choice, job), dumpPathOf(name));
}
