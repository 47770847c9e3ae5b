import { run } from '../lib/processes.js';

/** Opens a new window that has the given extensions, without installing them. `program` is VS Code's `code`. */
export function openInDesktop(program, { extensions, folder }, profile = []) {
  const development = extensions.map((path) => `--extensionDevelopmentPath=${path}`);
  run(program, [...profile, '--new-window', '--disable-workspace-trust', ...development, folder]);
}
