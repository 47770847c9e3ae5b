import { setTimeout } from 'node:timers/promises';
import * as vscode from 'vscode';

/**
 * When a menu or a quick pick closes, VS Code gives the focus back to a webview in two steps, 50 ms apart. A
 * question that opens at the second step loses the focus, and so closes or lets the answer be typed into the dump.
 */
const FOCUS_SETTLES_MS = 100;

async function whenFocusHasSettled<T>(show: () => T | Thenable<T>): Promise<T> {
  await setTimeout(FOCUS_SETTLES_MS);
  return show();
}

/** Every question to the user goes through here. */
export const ask = {
  choice: <Item extends vscode.QuickPickItem>(
    items: readonly Item[],
    options: vscode.QuickPickOptions,
  ): Promise<Item | undefined> => whenFocusHasSettled(() => vscode.window.showQuickPick(items, options)),
  text: (options: vscode.InputBoxOptions): Promise<string | undefined> =>
    whenFocusHasSettled(() => vscode.window.showInputBox(options)),
  whatToOpen: (options: vscode.OpenDialogOptions): Promise<vscode.Uri[] | undefined> =>
    whenFocusHasSettled(() => vscode.window.showOpenDialog(options)),
  whereToSave: (options: vscode.SaveDialogOptions): Promise<vscode.Uri | undefined> =>
    whenFocusHasSettled(() => vscode.window.showSaveDialog(options)),
  with: (input: vscode.QuickInput): Promise<void> => whenFocusHasSettled(() => input.show()),
};
