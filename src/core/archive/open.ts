import { KiB, startsWith } from '../base/bytes.ts';
import { DumpError, type Notice } from '../base/errors.ts';
import type { Job } from '../base/job.ts';
import type { Folder } from '../io/folder.ts';
import { readAt, type ByteSource } from '../io/source.ts';
import { isTarHeader, TarFolder } from '../io/tar-folder.ts';
import type { Archive, ArchiveContext } from './archive.ts';
import { openCustomArchive } from './custom/custom-archive.ts';
import { openFolderArchive } from './folder/folder-archive.ts';
import { MAGIC } from './header.ts';

export interface Wrapper {
  kind: 'gzip' | 'lz4' | 'zstd' | 'zip' | 'tar';
  /** The file or folder inside a zip or tar that holds the dump. */
  member?: string;
}

/** An archive, with what had to be undone to get at it. */
export interface Dump {
  readonly archive: Archive;
  /** Outermost first. */
  readonly wrappers: readonly Wrapper[];
  /** About the wrapping. The archive has its own. */
  readonly notices: readonly Notice[];
  close(): Promise<void>;
}

export interface DumpChoice {
  /** One dump of a zip or tar that holds several. */
  member?: string;
  /** One database of a pg_dumpall file. */
  database?: string;
}

/** Tells the format by content, never by name. The dump owns `input` from here on. */
export async function openDump(
  input: ByteSource | Folder,
  context: ArchiveContext,
  choice: DumpChoice = {},
  job: Job = {},
): Promise<Dump> {
  try {
    const archive = await openArchive(input, context, choice, job);
    return { archive, wrappers: [], notices: [], close: () => archive.close() };
  } catch (error) {
    await input.close();
    throw error;
  }
}

async function openArchive(
  input: ByteSource | Folder,
  context: ArchiveContext,
  _choice: DumpChoice,
  job: Job,
): Promise<Archive> {
  if ('kind' in input) return openFolderArchive(input, 'directory', context, job);
  const head = await readAt(input, 0, 64 * KiB);
  if (startsWith(head, MAGIC)) return openCustomArchive(input, context, {}, job);
  if (isTarHeader(head)) return openFolderArchive(new TarFolder(input), 'tar', context, job);
  throw new DumpError(
    'not-a-dump',
    head.length === 0 ? 'The file is empty.' : 'This is not a PostgreSQL dump.',
  );
}
