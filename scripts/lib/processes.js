import { spawnSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

export const WINDOWS = process.platform === 'win32';

/** Every program called `name` in the given folders and then on the PATH. */
export function findPrograms(name, folders = []) {
  const endings = WINDOWS ? ['.exe', '.cmd'] : [''];
  return [...folders, ...(process.env.PATH ?? '').split(delimiter).filter(Boolean)]
    .flatMap((folder) => endings.map((ending) => join(folder, name + ending)))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

/** Runs a program to its end and throws if it fails. Returns its output when `stdio` captures it. */
export function run(program, args, options = {}) {
  // Windows starts a batch file only through a shell, which takes the command as one string.
  const result = program.endsWith('.cmd')
    ? spawnSync([program, ...args].map((word) => `"${word}"`).join(' '), {
        stdio: 'inherit',
        shell: true,
        ...options,
      })
    : spawnSync(program, args, { stdio: 'inherit', maxBuffer: Infinity, ...options });
  if (result.error) throw result.error;
  if (result.status !== 0) {
    const ending = result.signal ?? `status ${result.status}`;
    throw new Error(`${program} ${args.join(' ')} ended with ${ending}\n${result.stderr ?? ''}`.trim());
  }
  return result.stdout?.toString() ?? '';
}

/** Runs a program and returns what it printed. */
export function capture(program, args, options = {}) {
  return run(program, args, { stdio: 'pipe', ...options });
}

/** The program and arguments that run npm: the one that started this script, if one did. */
export function npmCommand(args) {
  const script = process.env.npm_execpath;
  if (script?.endsWith('npm-cli.js') && existsSync(script)) return [process.execPath, [script, ...args]];
  return [findPrograms('npm', [dirname(process.execPath)])[0] ?? 'npm', args];
}

export function npm(args, options) {
  return run(...npmCommand(args), options);
}
