import type { BigIntStats } from 'node:fs';
import { rm, stat, type FileHandle } from 'node:fs/promises';
import { endAsRead } from '../core/archive/custom/block.ts';
import { CustomArchive } from '../core/archive/custom/custom-archive.ts';
import { checkLayout } from '../core/archive/custom/layout-check.ts';
import { hasOffsets } from '../core/archive/describe.ts';
import type { Dump } from '../core/archive/dump.ts';
import { MiB } from '../core/base/bytes.ts';
import { DumpError, isDamage } from '../core/base/errors.ts';
import { formatBytes } from '../core/base/format.ts';
import type { Job } from '../core/base/job.ts';
import type { ByteStream } from '../core/base/streams.ts';
import { ArchiveWriter } from '../core/features/repair/archive-writer.ts';
import {
  damageToEntries,
  planSalvage,
  type Loss,
  type SalvagePlan,
} from '../core/features/repair/salvage-plan.ts';
import { verifyDump, type Verification } from '../core/features/verify/verify.ts';
import type { ByteSource } from '../core/io/source.ts';
import { writeScript } from '../core/script/script.ts';
import { encode } from './encoders.ts';
import { FileSource } from './file-source.ts';
import { clone, copyAll, withFile, writeAt } from './large-writes.ts';
import { checkTarget, createFileAtomically, writeToDescriptor, type FileOptions } from './output.ts';

export interface RepairOptions extends Pick<FileOptions, 'onDraft'> {
  overwrite?: boolean;
  chunkSize?: number;
  salvage?: boolean;
}

export interface RepairReport {
  format: 'custom' | 'plain';
  size: number;
  /** What was done, in words. */
  changes: string[];
  losses: Loss[];
  /** Whether every row was checked. A large archive with sound framing is copied without decoding it. */
  verified: boolean;
}

/** Checking this much takes a moment, and is worth it. */
const ALWAYS_VERIFIED = 32 * MiB;

/** Writes a new, sound file from the dump at `source`. It gets the name `target` only when complete and flushed. */
export async function repairDump(
  dump: Dump,
  source: string,
  target: string,
  options: RepairOptions,
  job: Job = {},
): Promise<RepairReport> {
  const { archive } = dump;
  const file: FileOptions = {
    signal: job.signal,
    sources: [source],
    overwrite: !!options.overwrite,
    durable: true,
    onDraft: options.onDraft,
  };
  await checkTarget(target, file);
  if ((await stat(target).catch(() => undefined))?.isFile() === false)
    throw new DumpError('usage', `${target} is a folder, a pipe or a device, and a repair writes a file.`);
  if (archive.header.format === 'plain' && options.chunkSize)
    throw new DumpError('usage', 'Plain SQL has no chunks to join.');

  const stats = await stat(source, { bigint: true });
  // The copy holds the same rows as the dump, so it is no more open to others.
  const mode = (Number(stats.mode) & 0o066) | 0o600;
  const isBare = archive instanceof CustomArchive && dump.wrappers.length === 0;
  const large = isBare && !options.salvage && archive.size! > ALWAYS_VERIFIED ? archive : undefined;
  let verification: Verification | undefined;
  let plan = planSalvage(archive, []);
  const newWriter = (): ArchiveWriter =>
    new ArchiveWriter(archive, plan, { chunkSize: options.chunkSize, encode });

  async function rewrite(draft: string): Promise<void> {
    if (!large || !(await framingIsSound(large, job))) {
      verification = await verifyDump(dump, job);
      plan = planSalvage(archive, [...verification.tables, ...verification.largeObjects]);
      if (!options.salvage) refuseLoss(dump, verification, plan);
    }
    await withFile(draft, 'wx', mode, async (out) => {
      if (archive.header.format === 'plain')
        return writeToDescriptor(out.fd, plainScript(dump, plan, job), job);
      const writer = newWriter();
      await writeToDescriptor(out.fd, writer.write(job), job);
      await writeAt(out, writer.toc(), 0);
    });
  }

  /** Only the TOC changes, so the file is copied in one piece. Leaves no draft if the framing is not sound. */
  async function addOffsets(draft: string, custom: CustomArchive): Promise<boolean> {
    const writer = newWriter();
    if (writer.toc().length !== custom.toc.end) return false;
    const cloned = isStillAt(custom.source, stats) && (await clone(source, draft, mode));
    let isSound = false;
    await withFile(draft, cloned ? 'r+' : 'wx', mode, async (out) => {
      isSound = await (cloned ? framingIsSound(custom, job) : copyWhileChecking(custom, out, job));
      if (!isSound) return;
      await out.truncate(
        custom.locator.map.blocks.reduce((end, block) => Math.max(end, endAsRead(block)!), custom.toc.end),
      );
      writer.keepBlocksInPlace(custom);
      await writeAt(out, writer.toc(), 0);
    });
    if (!isSound) await rm(draft);
    return isSound;
  }

  await createFileAtomically(target, file, async (draft) => {
    if (!large || options.chunkSize || !(await addOffsets(draft, large))) await rewrite(draft);
    const now = await stat(source, { bigint: true });
    if (now.size !== stats.size || now.mtimeNs !== stats.mtimeNs)
      throw new DumpError('io', 'The dump changed while it was being repaired.');
  });

  const format = archive.header.format === 'plain' ? 'plain' : 'custom';
  return {
    format,
    size: (await stat(target)).size,
    changes: changesOf(dump, options, verification),
    losses: plan.losses,
    verified: !!verification,
  };
}

/** A clone is made by path, and another file may have taken that since the dump was opened. */
function isStillAt(source: ByteSource, { ino, mtimeNs }: BigIntStats): boolean {
  return source instanceof FileSource && source.stats.ino === ino && source.stats.mtimeNs === mtimeNs;
}

/** The two share the cores, and what one reads the other finds cached. */
async function copyWhileChecking(archive: CustomArchive, out: FileHandle, job: Job): Promise<boolean> {
  const useless = new AbortController();
  const signal = AbortSignal.any([useless.signal, ...(job.signal ? [job.signal] : [])]);
  const copying = copyAll(archive.source, out, { ...job, signal });
  copying.catch(() => undefined); // Raised below, if the copy is wanted.
  try {
    if (!(await framingIsSound(archive, { signal: job.signal }))) return false;
    await copying;
    return true;
  } finally {
    useless.abort();
    await Promise.allSettled([copying]);
  }
}

/** Finds the end of every block, by bisection or a walk, and sees that they fill the file. */
async function framingIsSound(archive: CustomArchive, job: Job): Promise<boolean> {
  const { locator } = archive;
  try {
    if (archive.problems.length > 0 || (await archive.quickCheck(job)).length > 0) return false;
    for (const block of locator.map.blocks) {
      await locator.end(block, job);
      if (endAsRead(block) === undefined) await locator.tally(block, job);
      if (block.failure) return false;
    }
  } catch (error) {
    if (isDamage(error)) return false;
    throw error;
  }
  return (await checkLayout(archive)).length === 0;
}

function refuseLoss(
  { archive }: Dump,
  { tables, largeObjects }: Verification,
  { losses }: SalvagePlan,
): void {
  if (losses.length === 0) return;
  const harmed = [...tables, ...largeObjects].find(({ status }) => status !== 'whole');
  const cause = harmed?.error ?? damageToEntries(archive) ?? new DumpError('corrupt', losses[0]!.message);
  throw new DumpError(cause.code, cause.message, {
    ...cause.details,
    hint: 'A repair would lose something.',
  });
}

function plainScript({ archive }: Dump, { entries, losses }: SalvagePlan, job: Job): ByteStream {
  if (losses.length === 0) return writeScript(archive, {}, job);
  const create = archive.entries.some(({ type }) => type === 'DATABASE');
  return writeScript(archive, { list: entries.map(({ id }) => id), create, salvage: true }, job);
}

function changesOf(
  { archive, wrappers }: Dump,
  { chunkSize }: RepairOptions,
  verification: Verification | undefined,
): string[] {
  const { format } = archive.header;
  const ofTables = new Set(
    [...(verification?.tables ?? []), ...(verification?.largeObjects ?? [])].flatMap(({ status, error }) =>
      status === 'whole' ? [] : error,
    ),
  );
  const faults = (verification?.problems ?? []).filter(
    (problem) =>
      !ofTables.has(problem) && problem !== damageToEntries(archive) && problem.details.offset !== undefined,
  );
  return [
    wrappers.length > 0 && `Undid the wrapping: ${wrappers.map(({ kind }) => kind).join(', ')}.`,
    (format === 'directory' || format === 'tar') && `Turned the ${format} archive into a custom one.`,
    hasOffsets(archive) === false && 'Filled in the data offsets.',
    chunkSize !== undefined && `Joined chunks to ${formatBytes(chunkSize)}.`,
    ...faults.map((fault) => `Left behind: ${fault.describe()}`),
  ].filter((change) => change !== false);
}
