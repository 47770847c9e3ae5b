import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Job } from '../../core/base/job.ts';
import { createWorkFolder, removeWorkFolder } from '../work-folder.ts';
import { STANDARD_INPUT } from '../open.ts';
import { writeFileAtomically } from '../output.ts';
import { whileThereIsRoom } from '../spool.ts';

/** Tables are read in the other dump's order, which a pipe cannot follow, so a pipe is first copied to a private file. */
export async function withSeekable<T>(path: string, job: Job, use: (path: string) => Promise<T>): Promise<T> {
  const stats = path === STANDARD_INPUT ? undefined : await stat(path).catch(() => undefined);
  if (path !== STANDARD_INPUT && !stats?.isFIFO()) return use(path);
  const folder = await createWorkFolder(tmpdir());
  try {
    const copy = join(folder, 'dump');
    const input = whileThereIsRoom(stats ? createReadStream(path) : process.stdin, tmpdir());
    await writeFileAtomically(copy, input, { signal: job.signal, sources: [], overwrite: false });
    return await use(copy);
  } finally {
    await removeWorkFolder(folder);
  }
}
