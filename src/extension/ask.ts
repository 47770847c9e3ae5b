import { setTimeout } from 'node:timers/promises';
import * as vscode from 'vscode';
import { escapeLabel } from './messages.ts';

/**
 * When a menu or a quick pick closes, VS Code gives the focus back to a webview in two steps, 50 ms apart. A
 * question that opens at the second step loses the focus, and so closes or lets the answer be typed into the dump.
 */
const FOCUS_SETTLES_MS = 100;

/** Shows a question. Its title may hold text from a dump. */
async function showQuestion<Options extends { title?: string }, T>(
  options: Options,
  show: (options: Options) => T | Thenable<T>,
): Promise<T> {
  await setTimeout(FOCUS_SETTLES_MS);
  return show({ ...options, title: options.title && escapeLabel(options.title) });
}

export type Answer<T> = (value: T | undefined | Promise<T | undefined>) => void;

/** For a list that changes, or cannot all be picked. `listen` gives the answer; closing the list gives none. */
function withPicker<Item extends vscode.QuickPickItem, T>(
  settings: Partial<vscode.QuickPick<Item>>,
  listen: (pick: vscode.QuickPick<Item>, answer: Answer<T>) => void,
): Promise<T | undefined> {
  return showQuestion(settings, (escaped) => {
    const pick = Object.assign(vscode.window.createQuickPick<Item>(), escaped);
    return new Promise<T | undefined>((resolve) => {
      pick.onDidHide(() => resolve(undefined));
      pick.show();
      listen(pick, resolve);
    }).finally(() => void pick.dispose());
  });
}

/** The items of `preview` are for information: only the choices can be picked. */
function withPreview<T>(
  choices: readonly (vscode.QuickPickItem & { value: T })[],
  preview: readonly vscode.QuickPickItem[],
  texts: { title: string; placeholder: string },
): Promise<T | undefined> {
  const items = [
    ...choices,
    { label: 'What it will hold', kind: vscode.QuickPickItemKind.Separator },
    ...preview,
  ];
  // The search may have been long, and a click elsewhere should not lose it.
  const settings = { ...texts, items, ignoreFocusOut: true };
  return withPicker<vscode.QuickPickItem & { value?: T }, T>(settings, (pick, answer) =>
    pick.onDidAccept(() => {
      const value = pick.selectedItems[0]?.value;
      if (value !== undefined) answer(value);
    }),
  );
}

/** Makes a dialog take folders instead of files. */
export const FOLDERS = { canSelectFiles: false, canSelectFolders: true };

/** Every question to the user goes through here. */
export const ask = {
  choice: <Item extends vscode.QuickPickItem>(
    items: readonly Item[],
    options: vscode.QuickPickOptions,
  ): Promise<Item | undefined> => showQuestion(options, (shown) => vscode.window.showQuickPick(items, shown)),
  choices: <Item extends vscode.QuickPickItem>(
    items: readonly Item[],
    options: vscode.QuickPickOptions,
  ): Promise<Item[] | undefined> =>
    showQuestion(options, (shown) => vscode.window.showQuickPick(items, { ...shown, canPickMany: true })),
  withPicker,
  withPreview,
  text: (options: vscode.InputBoxOptions): Promise<string | undefined> =>
    showQuestion(options, vscode.window.showInputBox),
  /** None if the user leaves. */
  whatToOpen: async (options: vscode.OpenDialogOptions): Promise<vscode.Uri[]> =>
    (await showQuestion(options, vscode.window.showOpenDialog)) ?? [],
  whereToSave: (options: vscode.SaveDialogOptions): Promise<vscode.Uri | undefined> =>
    showQuestion(options, vscode.window.showSaveDialog),
};
