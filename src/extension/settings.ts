import { homedir } from 'node:os';
import { resolve } from 'node:path';
import * as vscode from 'vscode';

function fromHome(path: string): string {
  return resolve(homedir(), path.replace(/^~(?=$|[\\/])/, '.'));
}

/** A workspace can name neither a key nor a command. */
export function decryptionSettings(fileName: string): { identities: string[]; via: string | undefined } {
  const settings = vscode.workspace.getConfiguration('dumpscope.decryption');
  const commands = Object.entries(settings.inspect<Record<string, string>>('commands')?.globalValue ?? {});
  return {
    identities: (settings.inspect<string[]>('identityFiles')?.globalValue ?? []).map(fromHome),
    via: commands.find(([ending]) => fileName.endsWith(ending))?.[1],
  };
}

export function querySettings(): { memory: number | undefined } {
  const memory = vscode.workspace.getConfiguration('dumpscope.query').get('memoryLimit');
  return { memory: typeof memory === 'number' ? memory : undefined };
}

export function cacheSettings(): { cache: boolean; cacheDirectory: string | undefined } {
  const settings = vscode.workspace.getConfiguration('dumpscope.indexCache');
  const directory = settings.get('directory', '');
  return {
    cache: settings.get('enabled', true),
    cacheDirectory: directory ? fromHome(directory) : undefined,
  };
}

export function servePort(): number {
  return vscode.workspace.getConfiguration('dumpscope.serve').get('port', 0);
}

/** VS Code's own proxy, as the variables that an engine reads. A workspace has no say in where requests go. */
export function proxyVariables(): NodeJS.ProcessEnv {
  const settings = vscode.workspace.getConfiguration('http');
  const proxy = settings.inspect<string>('proxy')?.globalValue;
  const exceptions = settings.inspect<string[]>('noProxy')?.globalValue?.join();
  return proxy ? { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: exceptions } : {};
}
