import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DIST, ROOT } from './paths.js';

/** Read by src/cli/launch.ts. */
const BYTECODE = join(DIST, `commands-${process.version}.bytecode`);
const REHEARSALS = ['list', 'sql', 'stats'];

/** V8 checks only the length of the source that bytecode came from, so it must go before that changes. */
export function removeBytecode() {
  const names = existsSync(DIST) ? readdirSync(DIST) : [];
  for (const name of names) if (name.endsWith('.bytecode')) rmSync(join(DIST, name), { force: true });
}

/** Runs the commands whose start-up counts most. Each adds what it compiled to what the last one saved. */
export function saveBytecode() {
  if (existsSync(BYTECODE)) return;
  const draft = `${BYTECODE}.${process.pid}`;
  const env = { ...process.env, DUMPSCOPE_SAVE_BYTECODE: draft };
  for (const command of REHEARSALS) {
    const args = [join(DIST, 'cli.js'), command, '--no-cache', join(ROOT, 'media/sample/bookshop.dump')];
    spawnSync(process.execPath, args, { env, stdio: 'ignore' });
    // The commands work without it.
    if (existsSync(draft)) renameSync(draft, BYTECODE);
  }
}
