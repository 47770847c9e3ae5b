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

/** The items of `preview` are for information: only the choices can be picked. */
function withPreview<T>(
  choices: readonly (vscode.QuickPickItem & { value: T })[],
  {
    title,
    placeHolder,
    preview,
  }: { title: string; placeHolder: string; preview: readonly vscode.QuickPickItem[] },
): Promise<T | undefined> {
  const pick = vscode.window.createQuickPick<vscode.QuickPickItem & { value?: T }>();
  pick.title = title;
  pick.placeholder = placeHolder;
  pick.items = [
    ...choices,
    { label: 'What it will hold', kind: vscode.QuickPickItemKind.Separator },
    ...preview,
  ];
  // The search may have been long, and a click elsewhere should not lose it.
  pick.ignoreFocusOut = true;
  return new Promise<T | undefined>((resolve) => {
    pick.onDidAccept(() => {
      const value = pick.selectedItems[0]?.value;
      if (value !== undefined) resolve(value);
    });
    pick.onDidHide(() => resolve(undefined));
    void whenFocusHasSettled(() => pick.show());
  }).finally(() => void pick.dispose());
}

/** Every question to the user goes through here. */
export const ask = {
  choice: <Item extends vscode.QuickPickItem>(
    items: readonly Item[],
    options: vscode.QuickPickOptions,
  ): Promise<Item | undefined> => whenFocusHasSettled(() => vscode.window.showQuickPick(items, options)),
  choices: <Item extends vscode.QuickPickItem>(
    items: readonly Item[],
    options: vscode.QuickPickOptions,
  ): Promise<Item[] | undefined> =>
    whenFocusHasSettled(() => vscode.window.showQuickPick(items, { ...options, canPickMany: true })),
  withPreview,
  text: (options: vscode.InputBoxOptions): Promise<string | undefined> =>
    whenFocusHasSettled(() => vscode.window.showInputBox(options)),
  whatToOpen: (options: vscode.OpenDialogOptions): Promise<vscode.Uri[] | undefined> =>
    whenFocusHasSettled(() => vscode.window.showOpenDialog(options)),
  whereToSave: (options: vscode.SaveDialogOptions): Promise<vscode.Uri | undefined> =>
    whenFocusHasSettled(() => vscode.window.showSaveDialog(options)),
  with: (input: vscode.QuickInput): Promise<void> => whenFocusHasSettled(() => input.show()),
};
