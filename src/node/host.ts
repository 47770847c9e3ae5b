import { createReadStream, realpathSync, statSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import type { Host, Input, Location, UrlLocation } from '../core/archive/source.ts';
import { MiB } from '../core/base/bytes.ts';
import { throwIfCancelled, type Job } from '../core/base/job.ts';
import type { CacheOptions, Keys } from '../core/base/open-options.ts';
import type { Shell } from '../core/base/quoting.ts';
import type { ByteStream } from '../core/base/streams.ts';
import { withoutSecrets } from '../core/base/url.ts';
import type { Decryptor, Filter } from '../core/io/decryptor.ts';
import { NO_STORE, type IndexStore } from '../core/io/index-store.ts';
import { changedOnDisk, type SourceState } from '../core/io/source.ts';
import { StreamSource } from '../core/io/stream-source.ts';
import { createDecoder } from './decoders.ts';
import { DirectoryFolder } from './directory-folder.ts';
import { FileSource } from './file-source.ts';
import { systemError } from './system-error.ts';

/** A file that has not been written for this long counts as finished. */
const QUIET_MS = 1000;
const WATCH_STEP_MS = 50;

/** The shell that a command shown to the user will be pasted into. */
export const LOCAL_SHELL: Shell = process.platform === 'win32' ? 'powershell' : 'posix';

export interface HostOptions extends Keys, CacheOptions {
  /** MiB for each of the query engines. */
  memory?: number;
}

/** Files, URLs, threads and the index cache, as Node has them. Each part is loaded when it is first needed. */
export function nodeHost(options: HostOptions = {}): Host {
  return {
    open: async (location, { revisits = false }, job) =>
      location.kind === 'url'
        ? urlInput(location, options, revisits, job)
        : localInput(location, options, revisits),
    createDecoder,
    decryptor: nodeDecryptor(options),
    spool: async (stream) => (await import('./spool.ts')).spool(stream),
    threads: async (...args) => (await import('./task-threads.ts')).taskThreads(...args),
    startPostgres: async (cluster) =>
      new (await import('./postgres/backend.ts')).ThreadBackend(cluster, options.memory),
  };
}

function nodeDecryptor(keys: Keys): Decryptor {
  const { via } = keys;
  let gpg: Filter | undefined;
  async function* throughCommand(input: () => ByteStream): ByteStream {
    yield* (await import('./encryption/programs.ts')).runCommand(via!, input());
  }
  return {
    age: async (source, job) => (await import('./encryption/age.ts')).openAge(source, keys, job),
    async *gpg(input) {
      yield* (gpg ??= (await import('./encryption/programs.ts')).gpgFilter(keys))(input);
    },
    via: via === undefined ? undefined : throughCommand,
  };
}

async function urlInput(
  location: UrlLocation,
  options: HostOptions,
  revisits: boolean,
  job: Job,
): Promise<Input> {
  const input = await (await import('./remote/open-url.ts')).openUrl(location, revisits, job);
  const { version } = input;
  return {
    ...input,
    indexStore: async (choice) =>
      version === undefined
        ? NO_STORE
        : indexStore(options, withoutSecrets(location.url), choice, () => Promise.resolve(version)),
  };
}

async function indexStore(
  options: HostOptions,
  name: string,
  { member, database, encoding }: Parameters<Input['indexStore']>[0],
  fingerprint: (cache: typeof import('./index-cache.ts')) => Promise<string>,
): Promise<IndexStore> {
  if (options.cache === false) return NO_STORE;
  const cache = await import('./index-cache.ts');
  const directory = options.cacheDirectory ?? cache.defaultCacheDirectory();
  return cache.cacheStore(directory, JSON.stringify([name, member, database, encoding]), () =>
    fingerprint(cache),
  );
}

function localInput(
  location: Exclude<Location, UrlLocation>,
  options: HostOptions,
  revisits: boolean,
): Input {
  if (location.kind === 'stdin') return pipeInput(process.stdin);
  const { path } = location;
  try {
    const stats = statSync(path);
    if (!stats.isFile() && !stats.isDirectory())
      return pipeInput(createReadStream(path, { highWaterMark: MiB }));
    const realPath = realpathSync(path);
    // A file that stays open lets a paused job finish after a rename over it, but Windows would refuse the rename.
    const closing = { closesWhenIdle: revisits || process.platform === 'win32' };
    const content = stats.isFile() ? FileSource.open(path, closing) : new DirectoryFolder(path, closing);
    return diskInput(content, realPath, options);
  } catch (error) {
    throw systemError(error, `open ${path}`);
  }
}

function diskInput(content: FileSource | DirectoryFolder, realPath: string, options: HostOptions): Input {
  const isFile = content instanceof FileSource;
  const seen = isFile ? content.stamp : content;
  const stateNow = (thorough: boolean): SourceState =>
    isFile ? content.stamp.stateAtPath() : content.state(thorough);
  return {
    content,
    version: seen.version,
    modified: seen.modified,
    state: (thorough = false) => Promise.resolve(thorough).then(stateNow),

    async isBeingWritten(job = {}) {
      // The file's clock may be another machine's.
      const age = Math.abs(Date.now() - seen.modified);
      const deadline = performance.now() + QUIET_MS - age;
      for (; stateNow(true) === 'unchanged' && performance.now() < deadline; throwIfCancelled(job))
        await pause(WATCH_STEP_MS);
      return stateNow(true) === 'growing';
    },

    indexStore: (choice) =>
      indexStore(options, realPath, choice, async (cache) => {
        if (isFile) return cache.fingerprintOf(content);
        // This is taken by name, and must not file what is learnt about one dump under another that took its place.
        const taken = await cache.fingerprintOfDirectory(realPath);
        if (stateNow(true) !== 'unchanged') throw changedOnDisk(realPath);
        return taken;
      }),
  };
}

function pipeInput(stream: ByteStream): Input {
  return {
    content: new StreamSource(stream),
    state: () => Promise.resolve('unchanged'),
    isBeingWritten: () => Promise.resolve(false),
    indexStore: () => Promise.resolve(NO_STORE),
  };
}
