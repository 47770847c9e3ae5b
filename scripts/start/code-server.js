import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findPrograms } from '../lib/processes.js';
import {
  codeServerCommand,
  codeServerEnvironment,
  createProfile,
  listeningAddress,
} from '../lib/code-server.js';
import { HAS_DISPLAY } from '../lib/tools.js';

/** Serves VS Code on the loopback address, behind a password, until it is interrupted. */
export async function openInCodeServer(program, { extensions, folder }, port) {
  const home = mkdtempSync(join(tmpdir(), 'dumpscope-start-'));
  process.once('exit', () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  mkdirSync(join(home, 'extensions'));
  extensions.forEach((path, at) =>
    symlinkSync(path, join(home, 'extensions', `extension-${at}`), 'junction'),
  );

  const password = randomBytes(9).toString('base64url');
  const args = [...createProfile(home), '--auth', 'password', '--bind-addr', `127.0.0.1:${port}`];
  const server = spawn(...codeServerCommand(program, [...args, '--disable-workspace-trust']), {
    env: { ...codeServerEnvironment(home), PASSWORD: password },
    // A process group of its own, so that all of it can be stopped.
    detached: true,
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.kill(-server.pid));

  const url = await listeningAddress(server);
  url.searchParams.set('folder', folder);
  console.log(`Open ${url}\nPassword: ${password}\nPress Ctrl+C to stop.`);
  const [opener] = findPrograms(process.platform === 'darwin' ? 'open' : 'xdg-open');
  if (opener && HAS_DISPLAY && process.stdout.isTTY)
    spawn(opener, [url.href], { stdio: 'ignore', detached: true }).unref();
}
