import * as vscode from 'vscode';
import { setContext } from './context-keys.ts';
import type { DumpDocument } from './dump-document.ts';
import { escapeLabel, showError, withProgress } from './messages.ts';
import { servePort } from './settings.ts';

export interface Served {
  document: DumpDocument;
  url: string;
  stop(): void;
}

/** The dumps that are being served. One goes on when its editor is closed, so each has an item in the status bar. */
export class ServedDumps {
  readonly all = new Set<Served>();

  async start(document: DumpDocument): Promise<Served> {
    const stopping = new AbortController();
    let running!: Promise<unknown>;
    const url = await withProgress(`Starting to serve ${document.file.name}`, (job) => {
      job.signal!.addEventListener('abort', () => stopping.abort());
      return new Promise<string>((resolve, reject) => {
        const options = {
          ...job,
          signal: stopping.signal,
          onPart: ({ url }: { url: string }) => resolve(url),
        };
        running = document.keepAliveFor(document.engine.call('serve.run', { port: servePort() }, options));
        running.catch(reject);
      });
    });
    const served = { document, url, stop: () => stopping.abort() };
    const item = statusItem(served);
    this.all.add(served);
    void setContext('isServing', true);
    void running.catch(showError).finally(() => {
      item.dispose();
      this.all.delete(served);
      void setContext('isServing', this.all.size > 0);
    });
    return served;
  }
}

/** Without the password. */
export function addressOf({ url }: Served): string {
  return new URL(url).host;
}

function statusItem(served: Served): vscode.StatusBarItem {
  const address = addressOf(served);
  const item = vscode.window.createStatusBarItem(`serve ${address}`, vscode.StatusBarAlignment.Left);
  item.name = 'Dumpscope Server';
  item.text = `$(database) ${escapeLabel(served.document.file.name)} on ${address}`;
  item.tooltip = 'This dump is served as a read-only database. Click to copy its URL, or to stop.';
  item.command = { command: 'dumpscope.manageServedDump', title: 'Served Dump', arguments: [address] };
  item.show();
  return item;
}
