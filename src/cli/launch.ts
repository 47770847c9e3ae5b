// dist/cli.js. It runs dist/commands.cjs, with the bytecode that the build saved for this version of Node.

// An `import` of one of these would load every part of it, used or not.
const { existsSync, readFileSync, writeFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { Script } = process.getBuiltinModule('node:vm');

const source = readFileSync(new URL('commands.cjs', import.meta.url), 'utf8');
const bytecode = new URL(`commands-${process.version}.bytecode`, import.meta.url);
const script = new Script(`(function (require, bundleUrl) {${source}\n})`, {
  filename: 'commands.cjs',
  cachedData: existsSync(bytecode) ? readFileSync(bytecode) : undefined,
});

// Set by the build. V8 saves only the functions that have run.
const draft = process.env.DUMPSCOPE_SAVE_BYTECODE;
if (draft) process.once('exit', () => writeFileSync(draft, script.createCachedData()));

const run = script.runInThisContext() as (require: NodeJS.Require, bundleUrl: string) => void;
run(createRequire(import.meta.url), import.meta.url);
