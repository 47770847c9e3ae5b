import type { FramedArchive } from '../../archive/archive.ts';
import { endAsRead } from '../../archive/custom/block.ts';
import { checkLayout } from '../../archive/custom/layout-check.ts';
import { hasOffsets } from '../../archive/describe.ts';
import type { Dump } from '../../archive/dump.ts';
import { MiB } from '../../base/bytes.ts';
import { DumpError, isDamage } from '../../base/errors.ts';
import { formatBytes } from '../../base/format.ts';
import { withSignal, type Job } from '../../base/job.ts';
import type { ByteStream } from '../../base/streams.ts';
import type { ByteSource } from '../../io/source.ts';
import { writeScript } from '../../script/script.ts';
import { verifyDump, type Verification } from '../verify/verify.ts';
import { ArchiveWriter, type ArchiveOutput } from './archive-writer.ts';
import { damageToEntries, planSalvage, type SalvagePlan } from './salvage-plan.ts';

export interface RepairOptions {
  chunkSize?: number;
  salvage?: boolean;
}

export interface RepairOutput extends ArchiveOutput {
  /** Makes the file a copy of `source`. A later `write` starts over. */
  copy(source: ByteSource, job: Job): Promise<void>;
  truncate(size: number): Promise<void>;
}

export interface RepairReport {
  format: 'custom' | 'plain';
  /** What was done, in words. */
  changes: string[];
  /** Whether every row was checked. A large archive with sound framing is copied without decoding it. */
  verified: boolean;
}

/** Checking this much takes a moment, and is worth it. */
const ALWAYS_VERIFIED = 32 * MiB;

/** Writes a new, sound dump. What is lost fails the repair, or with `salvage` is reported as notices. */
export async function repair(
  dump: Dump,
  output: RepairOutput,
  options: RepairOptions,
  job: Job = {},
): Promise<RepairReport> {
  const { archive } = dump;
  const { chunkSize, salvage } = options;
  if (archive.script && chunkSize) throw new DumpError('usage', 'Plain SQL has no chunks to join.');

  const isBare = dump.wrappers.length === 0;
  const large = isBare && !salvage && archive.size! > ALWAYS_VERIFIED ? archive.framed : undefined;
  let verification: Verification | undefined;
  let plan = planSalvage(archive, []);
  if (!large || chunkSize || !(await addOffsets(large, plan, output, job))) {
    if (!large || !(await framingIsSound(large, job))) {
      verification = await verifyDump(dump, job);
      plan = planSalvage(archive, [...verification.tables, ...verification.largeObjects]);
      if (!salvage) refuseLoss(dump, verification, plan);
    }
    if (archive.script) await output.write(plainScript(dump, plan, job), job);
    else await new ArchiveWriter(archive, plan, output, chunkSize).write(job);
  }
  for (const loss of plan.losses) job.onNotice?.(loss);
  const format = archive.script ? 'plain' : 'custom';
  return { format, changes: changesOf(dump, options, verification), verified: !!verification };
}

/** Only the TOC changes, so the file is copied in one piece. Gives false if that is not enough. */
async function addOffsets(
  archive: FramedArchive,
  plan: SalvagePlan,
  output: RepairOutput,
  job: Job,
): Promise<boolean> {
  const writer = new ArchiveWriter(archive, plan, output);
  const { toc, locator } = archive;
  if (writer.toc().length !== toc.end || !(await copyWhileChecking(archive, output, job))) return false;
  await output.truncate(locator.map.blocks.reduce((end, block) => Math.max(end, endAsRead(block)!), toc.end));
  writer.keepBlocksInPlace(archive);
  await output.overwriteStart(writer.toc());
  return true;
}

/** The two share the cores, and what one reads the other finds cached. */
async function copyWhileChecking(archive: FramedArchive, output: RepairOutput, job: Job): Promise<boolean> {
  const stopCopy = new AbortController();
  const copying = output.copy(archive.source, withSignal(job, stopCopy.signal));
  copying.catch(() => undefined); // Raised below, if the copy is wanted.
  try {
    if (!(await framingIsSound(archive, { signal: job.signal }))) return false;
    await copying;
    return true;
  } finally {
    stopCopy.abort();
    await Promise.allSettled([copying]);
  }
}

/** Finds the end of every block, by bisection or a walk, and sees that they fill the file. */
async function framingIsSound(archive: FramedArchive, job: Job): Promise<boolean> {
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
  const damaged = [...tables, ...largeObjects].find(({ status }) => status !== 'whole');
  const cause = damaged?.error ?? damageToEntries(archive) ?? new DumpError('corrupt', losses[0]!.message);
  throw new DumpError(cause.code, cause.message, {
    ...cause.details,
    hint: 'A repair would lose something.',
  });
}

function plainScript({ archive }: Dump, { entries, losses, flawed }: SalvagePlan, job: Job): ByteStream {
  if (losses.length === 0) return writeScript(archive, {}, job);
  const create = archive.entries.some(({ type }) => type === 'DATABASE');
  // The plan has the lost rows already.
  const quiet: Job = { ...job, onNotice: (notice) => notice.code !== 'salvaged' && job.onNotice?.(notice) };
  return writeScript(
    archive,
    {
      list: entries.map(({ id }) => id),
      create,
      salvage: true,
      unwantedRows: ({ id }) => flawed.get(id)?.wrongValues,
    },
    quiet,
  );
}

function changesOf(
  { archive, wrappers }: Dump,
  { chunkSize }: RepairOptions,
  verification: Verification | undefined,
): string[] {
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
    archive.hasToc && !archive.framed && `Turned the ${archive.header.format} archive into a custom one.`,
    hasOffsets(archive) === false && 'Filled in the data offsets.',
    chunkSize !== undefined && `Joined chunks to ${formatBytes(chunkSize)}.`,
    ...faults.map((fault) => `Left behind: ${fault.describe()}`),
  ].filter((change) => change !== false);
}
