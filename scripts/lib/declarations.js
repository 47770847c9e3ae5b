import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DIST, ROOT } from './paths.js';

/** Writes dist/types: the declarations of the library, and of all that they import. */
export async function writeDeclarations() {
  const names = new Set([join('library', 'index')]);
  for (const name of names) {
    const text = await declarationsOf(name);
    for (const [, imported] of text.matchAll(/(?:from |import\()['"](\.[^'"]*)\.js['"]/g))
      names.add(join(dirname(name), imported));
  }
}

/** TypeScript takes a second to load, so a file that is up to date is only read. */
async function declarationsOf(name) {
  const [source, target] = [join(ROOT, 'src', `${name}.ts`), join(DIST, 'types', `${name}.d.ts`)];
  if (existsSync(target) && statSync(target).mtimeMs > statSync(source).mtimeMs)
    return readFileSync(target, 'utf8');
  const { default: typescript } = await import('typescript');
  const { outputText, diagnostics } = typescript.transpileDeclaration(readFileSync(source, 'utf8'), {
    fileName: source,
    reportDiagnostics: true,
  });
  if (diagnostics.length > 0)
    throw new Error(`${source}: ${typescript.flattenDiagnosticMessageText(diagnostics[0].messageText, ' ')}`);
  const text = outputText.replaceAll(".ts';", ".js';");
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, text);
  return text;
}
