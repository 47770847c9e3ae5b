import { createReadStream, realpathSync, statSync } from 'node:fs';
import type { Host, Input, Location } from '../core/archive/source.ts';
import { MiB } from '../core/base/bytes.ts';
import type { ByteStream } from '../core/base/streams.ts';
import { NO_STORE } from '../core/io/index-store.ts';
import { StreamSource } from '../core/io/stream-source.ts';
import { createDecoder } from './decoders.ts';
import { DirectoryFolder } from './directory-folder.ts';
import { FileSource } from './file-source.ts';
import { systemError } from './system-error.ts';

export interface HostOptions {
  /** Whether to read and write the index cache. It is on unless this is false. */
  cache?: boolean;
  cacheDirectory?: string;
}

/** Files, threads and the index cache, as Node has them. Each part is loaded when it is first needed. */
export function nodeHost(options: HostOptions = {}): Host {
  return {
    open: (location) => Promise.resolve().then(() => openLocation(location, options)),
    createDecoder,
    spool: async (stream) => (await import('./spool.ts')).spool(stream),
    threads: async (...args) => (await import('./task-threads.ts')).taskThreads(...args),
  };
}

function openLocation(location: Location, options: HostOptions): Input {
  if (location.kind === 'stdin') return pipeInput(process.stdin);
  const { path } = location;
  try {
    const stats = statSync(path);
    if (!stats.isFile() && !stats.isDirectory())
      return pipeInput(createReadStream(path, { highWaterMark: MiB }));
    const realPath = realpathSync(path);
    const content = stats.isFile() ? FileSource.open(path) : new DirectoryFolder(path);
    return {
      content,
      version: content.version,
      async indexStore({ member, database, encoding }) {
        if (options.cache === false) return NO_STORE;
        const cache = await import('./index-cache.ts');
        return cache.cacheStore(
          options.cacheDirectory ?? cache.defaultCacheDirectory(),
          JSON.stringify([realPath, member, database, encoding]),
          () =>
            content instanceof FileSource ? cache.fingerprintOf(content) : cache.fingerprintOfDirectory(path),
        );
      },
    };
  } catch (error) {
    throw systemError(error, `open ${path}`);
  }
}

function pipeInput(stream: ByteStream): Input {
  return { content: new StreamSource(stream), indexStore: () => Promise.resolve(NO_STORE) };
}
