import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MANIFEST, ROOT } from './paths.js';
import { npm } from './processes.js';

const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined);

/** Runs `npm ci` unless the locked versions are there. Import whatever needs a package only after this. */
export function installDependencies() {
  // A linked node_modules belongs to another checkout, and `npm ci` would empty it.
  if (lstatSync(join(ROOT, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) return;
  const { packages } = readJson(join(ROOT, 'package-lock.json'));
  const isCurrent = (name) =>
    readJson(join(ROOT, 'node_modules', name, 'package.json'))?.version ===
    packages[`node_modules/${name}`]?.version;
  if (Object.keys(MANIFEST.devDependencies).every(isCurrent)) return;
  npm(['ci', '--include=dev', '--ignore-scripts'], { cwd: ROOT });
}
