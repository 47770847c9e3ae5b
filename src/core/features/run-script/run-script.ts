import type { ScriptArchive } from '../../archive/archive.ts';
import type { Dump } from '../../archive/dump.ts';
import { KiB, MiB, NO_BYTES, toRaw } from '../../base/bytes.ts';
import { DumpError, onDamage } from '../../base/errors.ts';
import { formatBytes } from '../../base/format.ts';
import { throwIfCancelled, type Job } from '../../base/job.ts';
import { readAt, type ByteSource } from '../../io/source.ts';
import { KEPT_BEHIND } from '../../io/stream-source.ts';
import { notRunNotice } from './notices.ts';

/** The whole script runs before its first row shows. */
const MAX_SCRIPT = 16 * MiB;
/** Telling that pg_dump's output was edited takes a pass over it, which must keep nobody waiting. */
const MAX_EDITED_DUMP = 1 * MiB;
/** The first line of pg_dump or a fork of it, the comment before an object, or the settings that it starts with. */
const BY_PG_DUMP =
  /^--\s*PostgreSQL database (?:cluster )?dump\s*$|^-- Dumped (?:from|by) |^-- (?:Data for )?Name: .*; Type: |^SET client_encoding = '\w+';\s+SET standard_conforming_strings = /m;

/**
 * For plain SQL that is not pg_dump's own output: the same dump, with the tables that running it leaves. Where it
 * cannot be run, it has a notice instead. Any other dump comes back as it is.
 */
export async function runScript<T extends Dump>(dump: T, job: Job): Promise<T> {
  const written = dump.archive.script;
  if (!written) return dump;
  const { source } = written;
  const notRun = (reason: string): T => ({ ...dump, notices: [...dump.notices, notRunNotice(reason)] });

  const byPgDump = BY_PG_DUMP.test(toRaw(await readAt(source, 0, 64 * KiB)));
  const limit = byPgDump ? MAX_EDITED_DUMP : source.access === 'once' ? KEPT_BEHIND : MAX_SCRIPT;
  if (await isLarger(source, limit))
    return byPgDump ? dump : notRun(`It is larger than ${formatBytes(limit)}.`);
  await written.load(job);
  if (byPgDump && (written.isCluster || written.problems.length > 0 || !wasEdited(written))) return dump;
  if (written.problems.length > 0) return notRun('It is damaged.');
  if (written.entries.every(({ section }) => section === 'data'))
    return hasTypedRows(written) ? notRun('It holds rows, but does not create their tables.') : dump;

  try {
    const archive = await (await import('./execute.ts')).executeScript(written, job);
    return { ...dump, archive, written: dump, close: () => archive.memo.dispose().then(() => dump.close()) };
  } catch (error) {
    throwIfCancelled(job);
    if (!(error instanceof DumpError)) throw error;
    return notRun(error.message.replace(/(?<!\.)$/, '.'));
  }
}

async function isLarger(source: ByteSource, limit: number): Promise<boolean> {
  if (source.size !== undefined) return source.size > limit;
  // The pass meets any damage again, and reports it.
  return (await readAt(source, limit, 1).catch(onDamage(() => NO_BYTES))).length > 0;
}

function hasTypedRows({ entries }: ScriptArchive): boolean {
  return entries.some(({ type, headed, copySql }) => type === 'TABLE DATA' && !headed && !copySql);
}

function wasEdited(archive: ScriptArchive): boolean {
  return hasTypedRows(archive) || archive.notices.some(({ code }) => code === 'rows-changed');
}
