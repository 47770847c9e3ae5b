import * as vscode from 'vscode';
import type { Editors } from './editors.ts';

/** Sets a key for the `when` clauses of the manifest. */
export function setContext(key: string, value: unknown): Thenable<unknown> {
  return vscode.commands.executeCommand('setContext', `dumpscope.${key}`, value);
}

/** Sets the context keys of the current view, so that the Command Palette offers only commands that apply. */
export function publishPlace(editors: Editors): vscode.Disposable {
  const publish = (): void => {
    const place = editors.current?.place;
    void setContext('view', place?.view);
    void setContext('hasObject', place?.entry !== undefined);
  };
  return vscode.Disposable.from(editors.onDidChange(publish), editors.onDidMove(publish));
}
