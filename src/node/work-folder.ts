import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { errnoOf, systemError } from './system-error.ts';

// Containers can share a temporary folder but not their process ids, so the name tells whose id it holds.
const PREFIX = `dumpscope-work-${createHash('sha256').update(hostname()).digest('hex').slice(0, 8)}-`;
const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

const inUse = new Set<string>();
process.once('exit', () => {
  for (const folder of inUse) {
    try {
      rmSync(folder, REMOVAL);
    } catch {
      // Windows keeps files that are open. The next start removes them.
    }
  }
});

/** A folder that only this user can enter. */
export async function createWorkFolder(parent: string): Promise<string> {
  await removeAbandonedFolders(parent);
  try {
    const folder = await mkdtemp(join(parent, `${PREFIX}${process.pid}-`));
    inUse.add(folder);
    return folder;
  } catch (error) {
    throw systemError(error, `make a working folder in ${parent}`);
  }
}

export async function removeWorkFolder(folder: string): Promise<void> {
  await rm(folder, REMOVAL).catch(() => undefined);
  inUse.delete(folder);
}

/** Removes the rows that a killed process left on the disk. */
export async function removeAbandonedFolders(parent: string): Promise<void> {
  for (const name of await readdir(parent).catch(() => [])) {
    const owner = name.startsWith(PREFIX) ? parseInt(name.slice(PREFIX.length)) : 0;
    if (owner > 0 && !isRunning(owner)) await removeWorkFolder(join(parent, name));
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0); // Signal 0 only asks.
  } catch (error) {
    return errnoOf(error) !== 'ESRCH';
  }
}
