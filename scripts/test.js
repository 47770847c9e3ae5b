import { join } from 'node:path';
import { installDependencies } from './lib/dependencies.js';
import { ROOT } from './lib/paths.js';
import { obtain, TOOLS } from './lib/tools.js';

installDependencies();
await obtain(TOOLS.postgres);
await obtain(TOOLS.minio);
await obtain(TOOLS.age);
await obtain(TOOLS.gpg);
await obtain(TOOLS.postgres13);
if (TOOLS.chromium.find()) await obtain(TOOLS.codeServer);
if (!(await obtain(TOOLS.desktop))) {
  console.error(`The API suite will not run in desktop VS Code. To run it there: ${TOOLS.desktop.command}`);
}

// Vitest takes this process over, so that its summary is the last output and its status is ours.
process.chdir(ROOT);
process.argv.splice(1, 1, join(ROOT, 'node_modules/vitest/vitest.mjs'), 'run');
await import('../node_modules/vitest/vitest.mjs');
