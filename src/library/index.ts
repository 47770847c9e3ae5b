import { fileURLToPath } from 'node:url';
import { throwIfCancelled } from '../core/base/job.ts';
import { dumpPathOf, openPath } from '../node/open.ts';
import { eventsOf, historyOf } from './history.ts';
import { OpenDump } from './open-dump.ts';
import type { Dump, HistoryOptions, OpenOptions, RowEvent } from './types.ts';

export { DumpError, type ErrorCode, type ErrorDetails, type Notice } from '../core/base/errors.ts';
export type { Job, Progress } from '../core/base/job.ts';
export type * from './types.ts';

function nameOf(source: string | URL): string {
  return source instanceof URL && source.protocol === 'file:' ? fileURLToPath(source) : String(source);
}

/** In which of these dumps the rows of a table appeared, changed or vanished. A dump that cannot tell is a notice. */
export async function history(
  sources: readonly (string | URL)[],
  table: string,
  options: HistoryOptions = {},
): Promise<RowEvent[]> {
  return eventsOf(await historyOf(sources.map(nameOf), table, options));
}

/** Opens a dump of any format by its path or URL. `-` is standard input. */
export async function open(source: string | URL, options: OpenOptions = {}): Promise<Dump> {
  const name = nameOf(source);
  const { signal, onProgress, onNotice, ...choice } = options;
  const job = { signal, onProgress, onNotice };
  throwIfCancelled(job);
  return new OpenDump(await openPath(name, { ...choice, revisits: true }, job), dumpPathOf(name));
}
