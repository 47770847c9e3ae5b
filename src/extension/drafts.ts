import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';

/** As `createFileAtomically` names them. The number is the id of the writing process. */
const DRAFT = /^\..*\.(\d+)-[a-z\d]+\.partial$/s;

/** Removes the unfinished files of a process that has ended: they are hidden, may be huge, and hold rows. */
export async function removeDrafts(folder: string, pid: number | undefined): Promise<void> {
  for (const name of await readdir(folder)) {
    if (DRAFT.exec(name)?.[1] === String(pid)) await rm(join(folder, name), { force: true });
  }
}
