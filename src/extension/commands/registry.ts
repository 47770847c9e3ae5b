import * as vscode from 'vscode';
import { DumpError } from '../../core/base/errors.ts';
import { showError } from '../messages.ts';
import { editorOf, type Commands, type MenuContext, type Workbench } from '../workbench.ts';
import { compareCommands } from './compare.ts';
import { exportCommands } from './export.ts';
import { extractCommands } from './extract.ts';
import { goToObjectCommands } from './go-to-object.ts';
import { navigationCommands } from './navigation.ts';
import { openUrlCommands } from './open-url.ts';
import { openCommands } from './open.ts';
import { reopenCommands } from './reopen.ts';
import { repairCommands } from './repair.ts';
import { serveCommands } from './serve.ts';
import { subsetCommands } from './subset.ts';
import { undoCommands } from './undo.ts';

const COMMANDS: Commands = {
  ...compareCommands,
  ...exportCommands,
  ...extractCommands,
  ...goToObjectCommands,
  ...navigationCommands,
  ...openCommands,
  ...openUrlCommands,
  ...reopenCommands,
  ...repairCommands,
  ...serveCommands,
  ...subsetCommands,
  ...undoCommands,
};

interface Manifest {
  contributes: { commands: { command: string }[]; menus: { 'view/item/context': { command?: string }[] } };
}

const VIEW_PREFIX = 'dumpscope.view.';

/** Each `dumpscope.view.*` command of the manifest is handled in the webview. */
function viewCommands(manifest: Manifest): Commands {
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

/** VS Code passes undefined for a node that was being redrawn. That must not be taken as the whole dump. */
function rejectStaleNodes(args: unknown[]): void {
  const nodes = [...args.slice(0, 1), ...(Array.isArray(args[1]) ? (args[1] as unknown[]) : [])];
  if (nodes.every(Boolean)) return;
  throw new DumpError('usage', 'The tree changed while its menu was open.', { hint: 'Try again.' });
}

export function registerCommands(workbench: Workbench): vscode.Disposable[] {
  const manifest = workbench.context.extension.packageJSON as Manifest;
  const onNodes = new Set(manifest.contributes.menus['view/item/context'].map(({ command }) => command));
  return Object.entries({ ...COMMANDS, ...viewCommands(manifest) }).map(([id, run]) =>
    vscode.commands.registerCommand(`dumpscope.${id}`, async (...args: never[]) => {
      try {
        if (onNodes.has(`dumpscope.${id}`)) rejectStaleNodes(args);
        await run(workbench, ...args);
      } catch (error) {
        showError(error);
      }
    }),
  );
}
