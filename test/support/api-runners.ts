// Runs a module that exports run() inside VS Code's extension host, with this checkout as the extension.
// Its workspace folder is a copy of test/corpus that it may change.
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { bundle } from '../../scripts/lib/bundle.js';
import { writeSettings } from '../../scripts/lib/code-server.js';
import { ROOT } from '../../scripts/lib/paths.js';
import { locate, TOOLS } from '../../scripts/lib/tools.js';
import { CodeServer } from './code-server.ts';

/** Returns the path of the compiled suite. */
async function prepare(suite: string, home: string, workspace: string): Promise<string> {
  const outfile = join(home, 'suite.cjs');
  await bundle();
  await build({ entryPoints: [suite], outfile, bundle: true, platform: 'node', external: ['vscode'] });
  cpSync(join(ROOT, 'test/corpus'), workspace, { recursive: true });
  return outfile;
}

export async function runInCodeServer(suite: string): Promise<void> {
  const server = new CodeServer();
  try {
    const compiled = await prepare(suite, server.home, server.workspace);
    const { page, url } = await server.start({}, ['--disable-workspace-trust']);
    const remote = (path: string): string => `vscode-remote://${url.host}${encodeURI(path)}`;
    const payload = { extensionDevelopmentPath: remote(ROOT), extensionTestsPath: remote(compiled) };
    url.searchParams.set('folder', server.workspace);
    url.searchParams.set('payload', JSON.stringify(Object.entries(payload)));

    const log: string[] = [];
    let finish: (status: number) => void;
    const finished = new Promise<number>((resolve) => (finish = resolve));
    await page.exposeFunction('codeAutomationLog', (_level: string, args: unknown[]) =>
      log.push(args.join(' ')),
    );
    await page.exposeFunction('codeAutomationExit', (status: number) => finish(status));
    await page.goto(url.href);
    const status = await finished;
    if (status !== 0) throw new Error(`The suite ended with status ${status}:\n${log.join('\n')}`);
  } finally {
    await server.stop();
  }
}

export async function runInDesktop(suite: string): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), 'dumpscope-desktop-'));
  const [workspace, userData] = [join(home, 'backups'), join(home, 'user-data')];
  try {
    writeSettings(userData);
    await runTests({
      vscodeExecutablePath: locate(TOOLS.desktop),
      extensionDevelopmentPath: ROOT,
      extensionTestsPath: await prepare(suite, home, workspace),
      extensionTestsEnv: { DUMPSCOPE_CACHE_DIR: join(home, 'index-cache'), ELECTRON_RUN_AS_NODE: undefined },
      launchArgs: [workspace, `--user-data-dir=${userData}`, `--extensions-dir=${join(home, 'extensions')}`],
    });
  } finally {
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}
