import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import typescript from 'typescript';

const importsByFile = new Map();

function importsOf(file) {
  if (!importsByFile.has(file)) {
    const { importedFiles } = typescript.preProcessFile(existsSync(file) ? readFileSync(file, 'utf8') : '');
    const names = importedFiles.map(({ fileName }) => fileName).filter((name) => /^\..*\.tsx?$/.test(name));
    importsByFile.set(
      file,
      names.map((name) => resolve(dirname(file), name)),
    );
  }
  return importsByFile.get(file);
}

/** The shortest chain of imports from a file back to itself. */
function cycleThrough(file) {
  const chains = new Map(importsOf(file).map((next) => [next, [file, next]]));
  for (const [last, chain] of chains) {
    if (last === file) return chain;
    for (const next of importsOf(last)) if (!chains.has(next)) chains.set(next, [...chain, next]);
  }
  return undefined;
}

/** An ESLint rule. Unlike that of eslint-plugin-import, it also counts imports of types. */
export const noImportCycle = {
  create: (context) => ({
    Program() {
      importsByFile.delete(context.filename);
      const names = cycleThrough(context.filename)?.map((file) => basename(file));
      if (names)
        context.report({ loc: { line: 1, column: 0 }, message: `Import cycle: ${names.join(' → ')}` });
    },
  }),
};
