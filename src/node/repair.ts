import type { BigIntStats } from 'node:fs';
import { stat } from 'node:fs/promises';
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
import { clone, copyStart, withFile, writeAt, writeFlushing } from './large-writes.ts';
import { checkTarget, createFileAtomically, type FileOptions } from './output.ts';

export interface RepairOptions {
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
  };
  await checkTarget(target, file);
  if ((await stat(target).catch(() => undefined))?.isFile() === false)
    throw new DumpError('usage', `${target} is a folder, a pipe or a device, and a repair writes a file.`);
  if (archive.header.format === 'plain' && options.chunkSize)
    throw new DumpError('usage', 'Plain SQL has no chunks to join.');

  const stats = await stat(source, { bigint: true });
  const bare = archive instanceof CustomArchive && dump.wrappers.length === 0 ? archive : undefined;
  const trusted =
    !options.salvage && !!bare && bare.size! > ALWAYS_VERIFIED && (await framingIsSound(bare, job));
  const verification = trusted ? undefined : await verifyDump(dump, job);
  const plan = planSalvage(
    archive,
    verification ? [...verification.tables, ...verification.largeObjects] : [],
  );
  if (verification && !options.salvage) refuseLoss(dump, verification, plan);

  // The copy holds the same rows as the dump, so it is no more open to others.
  const mode = (Number(stats.mode) & 0o066) | 0o600;
  await createFileAtomically(target, file, async (draft) => {
    if (archive.header.format === 'plain')
      return withFile(draft, 'wx', mode, (out) => writeFlushing(out, plainScript(dump, plan, job), job));
    const writer = new ArchiveWriter(archive, plan, { chunkSize: options.chunkSize, encode });
    const inPlace =
      bare &&
      !options.chunkSize &&
      (verification?.problems.length ?? 0) === 0 &&
      bare.locator.map.blocks.every((block) => endAsRead(block) !== undefined) &&
      writer.toc().length === bare.toc.end;
    const cloned = inPlace && isStillAt(bare.source, stats) && (await clone(source, draft, mode));
    await withFile(draft, cloned ? 'r+' : 'wx', mode, async (out) => {
      if (inPlace) {
        const end = bare.locator.map.blocks.reduce(
          (last, block) => Math.max(last, endAsRead(block)!),
          bare.toc.end,
        );
        await (cloned ? out.truncate(end) : copyStart(bare.source, end, out, job));
        writer.keepBlocksInPlace(bare);
      } else await writeFlushing(out, writer.write(job), job);
      await writeAt(out, writer.toc(), 0);
    });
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
    verified: !trusted,
  };
}

/** A clone is made by path, and another file may have taken that since the dump was opened. */
function isStillAt(source: ByteSource, { ino, mtimeNs }: BigIntStats): boolean {
  return source instanceof FileSource && source.stats.ino === ino && source.stats.mtimeNs === mtimeNs;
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
    hint: 'A repair would lose something. Salvage saves what survives: --salvage.',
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
