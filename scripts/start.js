// Installs, builds, and opens the sample dump in the first VS Code that is here or can be fetched.
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { installDependencies } from './lib/dependencies.js';
import { CACHE, ROOT } from './lib/paths.js';
import { findPrograms } from './lib/processes.js';
import { HAS_DISPLAY, obtain, TOOLS } from './lib/tools.js';
import { openInCodeServer } from './start/code-server.js';
import { openInDesktop } from './start/desktop.js';

const WINDOW = {
  extensions: [ROOT, join(ROOT, 'scripts/start/launcher')],
  folder: join(ROOT, 'media/sample'),
};

const { values } = parseArgs({
  options: { port: { type: 'string', default: '0' }, 'code-server': { type: 'boolean' } },
});

installDependencies();
await (await import('./lib/bundle.js')).bundle();

// In the terminal of a remote window, `code` is a relay that cannot load an extension from a folder.
const code = findPrograms('code').find((path) => !path.includes('remote-cli'));
const desktopWanted = HAS_DISPLAY && !values['code-server'];

if (desktopWanted && code) {
  openInDesktop(code, WINDOW);
} else if (desktopWanted && !TOOLS.codeServer.find() && (await obtain(TOOLS.desktop))) {
  const { resolveCliPathFromVSCodeExecutablePath } = await import('@vscode/test-electron');
  const profile = ['user-data', 'extensions'].map((name) => `--${name}-dir=${join(CACHE, 'vscode', name)}`);
  openInDesktop(resolveCliPathFromVSCodeExecutablePath(TOOLS.desktop.find()), WINDOW, profile);
} else if (await obtain(TOOLS.codeServer)) {
  await openInCodeServer(TOOLS.codeServer.find(), WINDOW, values.port);
} else {
  console.error(`Dumpscope is built, but there is no VS Code to open it in. Either:
  - install VS Code, with its \`code\` command on the PATH, and run npm start again;
  - run \`${TOOLS.codeServer.command}\`, then npm start;
  - or use the command line: node dist/cli.js info media/sample/bookshop.dump`);
  process.exitCode = 1;
}
