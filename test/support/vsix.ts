import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, ROOT } from '../../scripts/lib/paths.js';
import { STAGED, writeVsix } from '../../scripts/lib/vsix.js';

const FOLDER = join(CACHE, 'vsix');
const MAX_AGE_MS = 30 * 60_000;

/** The path of this platform's package of dist/. It is made once for each build, as that takes many seconds. */
export async function packagedExtension(): Promise<string> {
  const path = join(FOLDER, `${hashOf([...STAGED, 'package-lock.json', 'scripts/lib'])}.vsix`);
  if (existsSync(path)) return path;

  mkdirSync(FOLDER, { recursive: true });
  for (const old of readdirSync(FOLDER).map((name) => join(FOLDER, name))) {
    if (Date.now() - statSync(old).mtimeMs > MAX_AGE_MS) rmSync(old, { force: true });
  }
  const partial = `${path}.${process.pid}`;
  await writeVsix(partial);
  renameSync(partial, path);
  return path;
}

function hashOf(names: string[]): string {
  const hash = createHash('sha256');
  const add = (name: string): void => {
    const path = join(ROOT, name);
    if (statSync(path).isFile()) hash.update(name).update(readFileSync(path));
    else for (const child of readdirSync(path).sort()) add(join(name, child));
  };
  names.forEach(add);
  return hash.digest('hex').slice(0, 16);
}
