import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DIST, ROOT } from './paths.js';

/** All that the library's declarations may refer to. */
const PUBLIC = ['library/index', 'library/types', 'core/base/errors', 'core/base/job'];

/** Writes dist/types. TypeScript takes a second to load, so this is skipped while that is up to date. */
export async function writeDeclarations() {
  for (const name of PUBLIC) {
    const [source, target] = [join(ROOT, 'src', `${name}.ts`), join(DIST, 'types', `${name}.d.ts`)];
    if (existsSync(target) && statSync(target).mtimeMs > statSync(source).mtimeMs) continue;
    const { default: typescript } = await import('typescript');
    const { outputText, diagnostics } = typescript.transpileDeclaration(readFileSync(source, 'utf8'), {
      fileName: source,
      reportDiagnostics: true,
    });
    if (diagnostics.length > 0)
      throw new Error(
        `${source}: ${typescript.flattenDiagnosticMessageText(diagnostics[0].messageText, ' ')}`,
      );
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, outputText.replaceAll(".ts';", ".js';"));
  }
}
