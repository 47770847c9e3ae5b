import * as vscode from 'vscode';
import { showError } from '../messages.ts';
import { editorOf, type Commands, type MenuContext, type Workbench } from '../workbench.ts';
import { cacheCommands } from './cache.ts';
import { reopenWithEncoding } from './encoding.ts';
import { exportTables } from './export.ts';
import { extractCommands } from './extract.ts';
import { goToObject } from './go-to-object.ts';
import { navigationCommands } from './navigation.ts';
import { openCommands } from './open.ts';

const COMMANDS: Commands = {
  ...openCommands,
  ...navigationCommands,
  ...extractCommands,
  ...cacheCommands,
  exportTables,
  goToObject,
  reopenWithEncoding,
};

const VIEW_PREFIX = 'dumpscope.view.';

/** Each `dumpscope.view.*` command of the manifest is handled in the webview. */
function viewCommands({ context }: Workbench): Commands {
  const manifest = context.extension.packageJSON as { contributes: { commands: { command: string }[] } };
  const names = manifest.contributes.commands.flatMap(({ command }) =>
    command.startsWith(VIEW_PREFIX) ? command.slice(VIEW_PREFIX.length) : [],
  );
  return Object.fromEntries(
    names.map((name) => [
      `view.${name}`,
      (workbench: Workbench, menu?: MenuContext) =>
        editorOf(workbench, menu).show('command', { name, context: { ...menu } }),
    ]),
  );
}

export function registerCommands(workbench: Workbench): vscode.Disposable[] {
  return Object.entries({ ...COMMANDS, ...viewCommands(workbench) }).map(([id, run]) =>
    vscode.commands.registerCommand(`dumpscope.${id}`, async (...args: never[]) => {
      try {
        await run(workbench, ...args);
      } catch (error) {
        showError(error);
      }
    }),
  );
}
