import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { movePicturesToManual, writePages } from './extension-page.js';
import { MANIFEST, ROOT } from './paths.js';
import { npm } from './processes.js';

/** For each platform, as VS Code names it, the end of the name of its DuckDB package. */
export const TARGETS = {
  'linux-x64': 'linux-x64',
  'linux-arm64': 'linux-arm64',
  'alpine-x64': 'linux-x64-musl',
  'alpine-arm64': 'linux-arm64-musl',
  'darwin-x64': 'darwin-x64',
  'darwin-arm64': 'darwin-arm64',
  'win32-x64': 'win32-x64',
  'win32-arm64': 'win32-arm64',
};
/** The package for every other platform has no DuckDB. */
export const UNIVERSAL = 'universal';

export const STAGED = [
  '.vscodeignore',
  'package.json',
  'README.md',
  'CHANGELOG.md',
  'LICENSE',
  'dist',
  'docs',
  'media',
];
const DUCKDB_SCRIPTS = ['@duckdb/node-api', '@duckdb/node-bindings', 'detect-libc'];

export function thisTarget() {
  const musl = process.platform === 'linux' && !process.report.getReport().header.glibcVersionRuntime;
  const target = `${musl ? 'alpine' : process.platform}-${process.arch}`;
  return target in TARGETS ? target : UNIVERSAL;
}

export function vsixName(target) {
  return `${MANIFEST.name}-${MANIFEST.version}-${target}.vsix`;
}

/** Packages what is in dist/. It works on a copy, so that another platform's DuckDB never shadows this one's. */
export async function writeVsix(path, target = thisTarget()) {
  const scratch = mkdtempSync(join(tmpdir(), 'dumpscope-vsix-'));
  try {
    const stage = join(scratch, 'extension');
    for (const name of STAGED.filter((name) => existsSync(join(ROOT, name)))) {
      cpSync(join(ROOT, name), join(stage, name), { recursive: true });
    }
    if (target !== UNIVERSAL) stageDuckDb(join(stage, 'dist/node_modules'), target, scratch);
    movePicturesToManual(stage);
    if (!MANIFEST.repository) writePages(stage);
    await createVSIX({
      cwd: stage,
      packagePath: path,
      target: target === UNIVERSAL ? undefined : target,
      dependencies: false,
      allowMissingRepository: true,
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function stageDuckDb(modules, target, scratch) {
  const binding = `@duckdb/node-bindings-${TARGETS[target]}`;
  for (const name of [...DUCKDB_SCRIPTS, binding]) {
    const installed = join(ROOT, 'node_modules', name);
    cpSync(
      realpathSync(existsSync(installed) ? installed : fetchLocked(name, scratch)),
      join(modules, name),
      {
        recursive: true,
        filter: (path) => !/\.(d\.ts|map|md)$/.test(path),
      },
    );
  }
}

/** Installs the locked version of a package that npm left out as meant for another platform. */
function fetchLocked(name, scratch) {
  const { packages } = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'));
  const { version, integrity } = packages[`node_modules/${name}`];
  const project = join(scratch, 'fetched', name);
  const root = { dependencies: { [name]: version } };
  // This lock file keeps the checksum, and drops the platform that would make npm refuse.
  const lock = {
    lockfileVersion: 3,
    packages: { '': root, [`node_modules/${name}`]: { version, integrity } },
  };
  mkdirSync(project, { recursive: true });
  writeFileSync(join(project, 'package.json'), JSON.stringify(root));
  writeFileSync(join(project, 'package-lock.json'), JSON.stringify(lock));
  npm(['ci', '--prefix', project, '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: project });
  return join(project, 'node_modules', name);
}
