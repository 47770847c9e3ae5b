import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium, type Browser, type Page } from 'playwright-core';
import {
  codeServerCommand,
  codeServerEnvironment,
  createProfile,
  listeningAddress,
} from '../../scripts/lib/code-server.js';
import { capture } from '../../scripts/lib/processes.js';
import { locate, TOOLS } from '../../scripts/lib/tools.js';

const BROWSER_ARGS = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
];

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({
    executablePath: locate(TOOLS.chromium),
    args: BROWSER_ARGS,
    // Without a first window, Chromium holds up every webview after the first until it has run for a minute.
    ignoreDefaultArgs: ['--hide-scrollbars', '--no-startup-window'],
  });
}

export interface WindowOptions {
  viewport?: { width: number; height: number };
  deviceScaleFactor?: number;
}

/** The VS Code workbench served on the loopback address and shown in Chromium, with a profile of its own. */
export class CodeServer {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), 'dumpscope-editor-')));
  /** An empty folder to open. */
  readonly workspace = join(this.home, 'backups');
  private readonly program = locate(TOOLS.codeServer);
  private readonly profile: string[];
  private readonly env = {
    ...codeServerEnvironment(this.home),
    DUMPSCOPE_CACHE_DIR: join(this.home, 'index-cache'),
  };
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;

  constructor(settings: object = {}) {
    mkdirSync(this.workspace);
    this.profile = createProfile(this.home, settings);
  }

  install(vsix: string): void {
    capture(...this.command('--install-extension', vsix), { env: this.env });
  }

  /** Returns a blank page, and the address at which it will find the workbench. */
  async start(window: WindowOptions = {}, serverArgs: string[] = []): Promise<{ page: Page; url: URL }> {
    const args = ['--auth', 'none', '--bind-addr', '127.0.0.1:0'];
    // A process group of its own lets stop() end the extension host and the engine too.
    this.server = spawn(...this.command(...args, ...serverArgs), {
      env: this.env,
      detached: true,
    });
    process.once('exit', this.killServer);
    const listening = listeningAddress(this.server);
    const launching = launchBrowser().then((browser) => (this.browser = browser));
    const [url, browser] = await Promise.all([listening, launching]);
    const page = await browser.newPage({
      viewport: window.viewport ?? { width: 1440, height: 900 },
      deviceScaleFactor: window.deviceScaleFactor,
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    page.setDefaultTimeout(60_000);
    return { page, url };
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    const ended = this.isRunning() && once(this.server!, 'exit');
    this.killServer();
    await ended;
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  private command(...args: string[]): [string, string[]] {
    return codeServerCommand(this.program, [...this.profile, ...args]);
  }

  private isRunning(): boolean {
    return this.server?.exitCode === null && this.server.signalCode === null;
  }

  private readonly killServer = (): void => {
    process.off('exit', this.killServer);
    if (this.isRunning()) process.kill(-this.server!.pid!, 'SIGKILL');
  };
}
