import * as vscode from 'vscode';
import { formatBytes } from '../core/base/format.ts';
import { describeTransfer } from '../core/base/url.ts';
import type { Editors } from './editors.ts';

/** Shows in the status bar how much of the current dump has been fetched, if it is behind a URL. */
export function showTransfer(editors: Editors): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('dumpscope.transfer', vscode.StatusBarAlignment.Right);
  item.name = 'Dumpscope: Bytes Fetched';
  function update(): void {
    const document = editors.current?.document;
    if (!document?.transfer) return item.hide();
    item.text = `$(cloud-download) ${formatBytes(document.transfer.bytes)} fetched`;
    item.tooltip = `${document.file.name}: ${describeTransfer(document.transfer)}`;
    item.show();
  }
  return vscode.Disposable.from(item, editors.onDidChange(update), editors.onDidFetch(update));
}
