import { homedir } from 'node:os';
import { resolve } from 'node:path';
import * as vscode from 'vscode';

export function cacheSettings(): { cache: boolean; cacheDirectory: string | undefined } {
  const settings = vscode.workspace.getConfiguration('dumpscope.indexCache');
  const directory = settings.get('directory', '').replace(/^~(?=$|[\\/])/, '.');
  return {
    cache: settings.get('enabled', true),
    cacheDirectory: directory ? resolve(homedir(), directory) : undefined,
  };
}
