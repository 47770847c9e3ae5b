import { homedir } from 'node:os';
import { resolve } from 'node:path';
import * as vscode from 'vscode';

export function querySettings(): { memory: number | undefined } {
  const memory = vscode.workspace.getConfiguration('dumpscope.query').get('memoryLimit');
  return { memory: typeof memory === 'number' ? memory : undefined };
}

export function cacheSettings(): { cache: boolean; cacheDirectory: string | undefined } {
  const settings = vscode.workspace.getConfiguration('dumpscope.indexCache');
  const directory = settings.get('directory', '').replace(/^~(?=$|[\\/])/, '.');
  return {
    cache: settings.get('enabled', true),
    cacheDirectory: directory ? resolve(homedir(), directory) : undefined,
  };
}

export function servePort(): number {
  return vscode.workspace.getConfiguration('dumpscope.serve').get('port', 0);
}
