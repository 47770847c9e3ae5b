import { createReadStream, realpathSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { ArchiveContext } from '../core/archive/archive.ts';
import { openDump, type Dump, type DumpChoice } from '../core/archive/open.ts';
import { MiB } from '../core/base/bytes.ts';
import type { Job } from '../core/base/job.ts';
import type { Folder } from '../core/io/folder.ts';
import { NO_STORE, type IndexStore } from '../core/io/index-store.ts';
import type { ByteSource } from '../core/io/source.ts';
import { StreamSource } from '../core/io/stream-source.ts';
import { createDecoder } from './decoders.ts';
import { DirectoryFolder } from './directory-folder.ts';
import { FileSource } from './file-source.ts';
import { systemError } from './system-error.ts';

export interface OpenOptions extends DumpChoice {
  /** Overrides the encoding that the dump declares. */
  encoding?: string;
  /** Whether to read and write the index cache. It is on unless this is false. */
  cache?: boolean;
  cacheDirectory?: string;
  /** Whether the caller will jump about in the dump, as an editor does. */
  revisits?: boolean;
}

export const STANDARD_INPUT = '-';

/** The `toc.dat` of a directory dump stands for its folder. */
export function dumpPathOf(path: string): string {
  return /^toc\.dat(\.(gz|lz4|zst))?$/i.test(basename(path)) ? dirname(path) : path;
}

/** Opens a file, a directory dump or its `toc.dat`, a named pipe, or `-` for standard input. */
export async function openPath(path: string, options: OpenOptions = {}, job: Job = {}): Promise<Dump> {
  const input = openInput(dumpPathOf(path));
  const store = options.cache === false ? NO_STORE : await storeFor(input, dumpPathOf(path), options);
  const { encoding, revisits } = options;
  const spool: ArchiveContext['spool'] = async (stream) => (await import('./spool.ts')).spool(stream);
  const context: ArchiveContext = { createDecoder, store, encoding, revisits, spool };
  const dump = await openDump(input, context, options, job);
  // Another thread would have to decode a wrapper, or index plain SQL, all over again.
  if (
    !(input instanceof StreamSource) &&
    dump.wrappers.length === 0 &&
    dump.archive.header.format !== 'plain'
  ) {
    context.threads = async (archive) => (await import('./threads.ts')).threadsFor(archive, path);
  }
  return dump;
}

function openInput(path: string): ByteSource | Folder {
  if (path === STANDARD_INPUT) return new StreamSource(process.stdin);
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) return new DirectoryFolder(path);
    return stats.isFile()
      ? FileSource.open(path)
      : new StreamSource(createReadStream(path, { highWaterMark: MiB }));
  } catch (error) {
    throw systemError(error, `open ${path}`);
  }
}

async function storeFor(input: ByteSource | Folder, path: string, options: OpenOptions): Promise<IndexStore> {
  if (input instanceof StreamSource) return NO_STORE;
  const cache = await import('./index-cache.ts');
  const { member, database, encoding } = options;
  return cache.cacheStore(
    options.cacheDirectory ?? cache.defaultCacheDirectory(),
    JSON.stringify([realpathSync(path), member, database, encoding]),
    () => (input instanceof FileSource ? cache.fingerprintOf(input) : cache.fingerprintOfDirectory(path)),
  );
}
