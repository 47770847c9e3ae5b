import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { KiB, MiB } from '../core/base/bytes.ts';
import type { IndexStore } from '../core/io/index-store.ts';
import { readAt } from '../core/io/source.ts';
import type { FileSource } from './file-source.ts';

const FORMAT = 'dumpscope-index 1';
const MAX_CACHE = 128 * MiB;
const SAMPLE = 64 * KiB;
/** A directory has a file for each large object, and asking about a million at once would fill the memory. */
const FILES_AT_ONCE = 256;
/** Only files named like this are ever removed, whatever folder the cache was pointed at. */
const CACHE_FILE = /^[0-9a-f]{40}\.index(\.[0-9a-f-]{36})?$/;

export function defaultCacheDirectory(): string {
  const { DUMPSCOPE_CACHE_DIR, LOCALAPPDATA, XDG_CACHE_HOME } = process.env;
  if (DUMPSCOPE_CACHE_DIR) return DUMPSCOPE_CACHE_DIR;
  if (process.platform === 'win32' && LOCALAPPDATA) return join(LOCALAPPDATA, 'dumpscope', 'Cache');
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Caches', 'dumpscope');
  return join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'dumpscope');
}

function digest(...parts: (string | Uint8Array)[]): string {
  return parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');
}

/** Changes when the file is written, replaced or touched, and with its first and last bytes. */
export async function fingerprintOf(file: FileSource): Promise<string> {
  const samples = [
    await readAt(file, 0, SAMPLE),
    await readAt(file, Math.max(0, file.size - SAMPLE), SAMPLE),
  ];
  return digest(file.stamp.version, ...samples);
}

/** For a directory dump: any of its files can change without the folder's own times doing so. */
export async function fingerprintOfDirectory(path: string): Promise<string> {
  const names = (await readdir(path)).sort();
  const markOf = async (name: string): Promise<string> => {
    const { ino, size, mtimeMs, ctimeMs } = await stat(join(path, name));
    return `${[name, ino, size, mtimeMs, ctimeMs].join()}\n`;
  };
  let fingerprint = '';
  for (let at = 0; at < names.length; at += FILES_AT_ONCE)
    fingerprint = digest(
      fingerprint,
      ...(await Promise.all(names.slice(at, at + FILES_AT_ONCE).map(markOf))),
    );
  return fingerprint;
}

/**
 * One file for each section of each dump: a line with the format, the dump's fingerprint and a checksum, then JSON.
 * A cache is only ever a help, so its failures are misses.
 */
export function cacheStore(
  directory: string,
  dumpPath: string,
  fingerprint: () => Promise<string>,
): IndexStore {
  let known: Promise<string> | undefined;
  const pathOf = (section: string): string =>
    join(directory, `${digest(dumpPath, '\0', section).slice(0, 40)}.index`);
  const firstLine = async (json: string): Promise<string> =>
    `${FORMAT} ${await (known ??= fingerprint())} ${digest(json)}`;

  async function load(section: string): Promise<unknown> {
    const path = pathOf(section);
    await (known ??= fingerprint());
    const [line, json = ''] = (await readFile(path, 'utf8')).split('\n');
    if (line !== (await firstLine(json))) return rm(path);
    await utimes(path, new Date(), new Date());
    return JSON.parse(json);
  }

  async function save(section: string, value: unknown): Promise<void> {
    const json = JSON.stringify(value);
    if (json.length > MAX_CACHE / 2) return;
    const path = pathOf(section);
    const draft = `${path}.${randomUUID()}`;
    await mkdir(directory, { recursive: true, mode: 0o700 });
    try {
      await writeFile(draft, `${await firstLine(json)}\n${json}`, { mode: 0o600, flag: 'wx' });
      await rename(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
    await trimCache(directory, MAX_CACHE);
  }

  return {
    load: (section) => load(section).catch(() => undefined),
    save: (section, value) => save(section, value).catch(() => undefined),
  };
}

/** Removes the files used longest ago until the rest fit, and gives what was removed. */
export async function trimCache(directory: string, limit: number): Promise<{ files: number; bytes: number }> {
  const names = (await readdir(directory).catch(() => [])).filter((name) => CACHE_FILE.test(name));
  const files = await Promise.all(
    names.map(async (name) => ({ name, stats: await stat(join(directory, name)).catch(() => undefined) })),
  );
  const removed = { files: 0, bytes: 0 };
  let kept = 0;
  for (const { name, stats } of files.sort((a, b) => (b.stats?.mtimeMs ?? 0) - (a.stats?.mtimeMs ?? 0))) {
    // Counting a disk block for each file bounds their number too.
    kept += (stats?.size ?? 0) + 4 * KiB;
    if (kept <= limit) continue;
    await rm(join(directory, name), { force: true });
    removed.files++;
    removed.bytes += stats?.size ?? 0;
  }
  return removed;
}

export function clearCache(directory = defaultCacheDirectory()): Promise<{ files: number; bytes: number }> {
  return trimCache(directory, 0);
}
