import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const ROOT = join(import.meta.dirname, '..');
const SOURCES = join(ROOT, 'src', 'kernels');
const FLAGS = ['-O3', '--runtime', 'stub', '--enable', 'simd', '--noAssert'];

/** Compiles src/kernels to src/kernels/compiled.js, which core imports. The compiler is slow, so it is cached. */
export async function buildKernels() {
  const cached = join(ROOT, '.cache', 'kernels', `${await hashOfSources()}.wasm`);
  if (!existsSync(cached)) await replaceFile(cached, await compile());

  const target = join(SOURCES, 'compiled.js');
  const text = `// Written by scripts/kernels.js.\nexport const compiled =\n  '${await readFile(cached, 'base64')}';\n`;
  if (!existsSync(target) || (await readFile(target, 'utf8')) !== text) await replaceFile(target, text);
}

async function hashOfSources() {
  const { version } = createRequire(import.meta.url)('assemblyscript/package.json');
  const hash = createHash('sha256').update([version, ...FLAGS].join(' '));
  for (const name of (await readdir(SOURCES)).filter((file) => file.endsWith('.ts')).sort()) {
    hash.update(name).update(await readFile(join(SOURCES, name)));
  }
  return hash.digest('hex').slice(0, 16);
}

async function compile() {
  const { default: asc } = await import('assemblyscript/asc');
  let binary;
  const { error, stderr } = await asc.main(['index.ts', '--baseDir', SOURCES, '-o', 'out.wasm', ...FLAGS], {
    writeFile: (_name, contents) => void (binary = contents),
  });
  if (error) throw new Error(`The kernels do not compile.\n${stderr.toString()}`);
  return binary;
}

/** A build and a test run may be at work together, and neither should see half a file. */
async function replaceFile(path, contents) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.${process.pid}`, contents);
  await rename(`${path}.${process.pid}`, path);
}
