import * as vscode from 'vscode';
import { registerCommands } from './commands/registry.ts';
import { ContentsTree } from './contents-tree.ts';
import { publishPlace } from './context-keys.ts';
import { Editors } from './editors.ts';
import { EngineProcess, EnginePool } from './engine-process.ts';
import { hostServices } from './host-services.ts';
import { ServedDumps } from './served-dumps.ts';
import { proxyVariables } from './settings.ts';
import { showTransfer } from './transfer-status.ts';
import type { Workbench } from './workbench.ts';

/** It has no public API: only the test suite gets its parts. */
export function activate(context: vscode.ExtensionContext): Workbench | undefined {
  const log = vscode.window.createOutputChannel('Dumpscope');
  const script = context.asAbsolutePath('dist/engine.js');
  const engines = new EnginePool(
    () => new EngineProcess(script, (text) => log.append(text), proxyVariables()),
  );
  const editors: Editors = new Editors(context, engines, (editor) => hostServices(workbench, editor));
  const workbench: Workbench = {
    context,
    engines,
    editors,
    tree: new ContentsTree(context, editors),
    served: new ServedDumps(),
  };
  context.subscriptions.push(
    log,
    engines,
    publishPlace(editors),
    showTransfer(editors),
    ...registerCommands(workbench),
  );
  return context.extensionMode === vscode.ExtensionMode.Test ? workbench : undefined;
}
