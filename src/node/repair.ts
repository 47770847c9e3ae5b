import { stat } from 'node:fs/promises';
import type { Dump } from '../core/archive/dump.ts';
import type { Job } from '../core/base/job.ts';
import { repair, type RepairOptions, type RepairReport } from '../core/features/repair/repair.ts';
import { createArchiveFile } from './archive-file.ts';
import type { FileOptions } from './output.ts';

/** Repairs the dump at `source` into a file, which gets the name `target` only when complete and flushed. */
export async function repairDump(
  dump: Dump,
  source: string,
  target: string,
  {
    overwrite = false,
    onDraft,
    ...options
  }: RepairOptions & Partial<Pick<FileOptions, 'overwrite' | 'onDraft'>>,
  job: Job = {},
): Promise<RepairReport & { size: number }> {
  const report = await createArchiveFile(source, target, { signal: job.signal, overwrite, onDraft }, (file) =>
    repair(dump.written ?? dump, file, options, job),
  );
  return { ...report, size: (await stat(target)).size };
}
