import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import { DumpError } from '../core/base/errors.ts';
import type { HostCalls, HostSide, Place, WebviewSide } from '../protocol/editor.ts';
import { Peer, type Handlers, type Message } from '../protocol/rpc.ts';
import type { ViewName } from '../protocol/tree.ts';
import type { DumpDocument } from './dump-document.ts';

type Events = HostSide['events'];

/** These hold work that would be lost if the next click in the Explorer replaced a preview tab. */
const WORKING_VIEWS: ViewName[] = ['search', 'query', 'verify', 'safeCopy', 'compare'];

let lastId = 0;

/** One editor tab: the webview that shows a dump. */
export class DumpEditor {
  readonly id = ++lastId;
  /** Absent until the page shows the dump. */
  place: Place | undefined;

  private readonly moves = new vscode.EventEmitter<void>();
  readonly onDidMove = this.moves.event;
  private peer: Peer<HostSide, WebviewSide> | undefined;
  /** Events that wait for the page to load. */
  private waiting: (() => void)[] = [];

  constructor(
    readonly document: DumpDocument,
    readonly panel: vscode.WebviewPanel,
    assets: vscode.Uri,
    private readonly services: (editor: DumpEditor) => Handlers<HostCalls>,
  ) {
    const { webview } = panel;
    const subscriptions = vscode.Disposable.from(
      this.moves,
      document.onDidChange(() => {
        if (!document.summary) this.place = undefined;
        this.peer?.emit('state', document.state);
      }),
      webview.onDidReceiveMessage((message: Message) => {
        if (message.kind === 'event' && message.name === 'ready') this.connect(webview);
        else this.peer?.receive(message);
      }),
    );
    panel.onDidDispose(() => {
      subscriptions.dispose();
      this.disconnect();
    });
    // Else every directory dump would be called toc.dat, as it is before VS Code 1.106.
    if (document.file.root !== document.uri) panel.title = document.file.name;
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [assets] };
    webview.html = webviewPage(webview, assets, this.id);
  }

  /** Brings the editor to the front, and tells its page. */
  show<Name extends 'navigate' | 'select' | 'command'>(
    name: Name,
    payload: Events[Name],
    preserveFocus = false,
  ): void {
    // A panel is active even while the side bar has the focus. A command may go on to open a quick pick.
    const needsFocus = !preserveFocus && (name !== 'command' || !this.panel.active);
    if (needsFocus || !this.panel.visible) this.panel.reveal(undefined, preserveFocus);
    const send = (): void => this.peer?.emit(name, payload);
    if (this.place) send();
    else this.waiting.push(send);
  }

  /** A page loads again when its tab moves to another window. */
  private connect(webview: vscode.Webview): void {
    this.disconnect();
    this.peer = new Peer((message) => void webview.postMessage(message), this.services(this));
    this.peer.on('moved', (place) => {
      this.place = place;
      if (this.panel.active && WORKING_VIEWS.includes(place.view))
        void vscode.commands.executeCommand('workbench.action.keepEditor');
      for (const send of this.waiting.splice(0)) send();
      this.moves.fire();
    });
    this.peer.emit('state', this.document.state);
  }

  private disconnect(): void {
    this.peer?.close(new DumpError('cancelled', 'The editor was closed.'));
    this.place = undefined;
  }
}

/** The page holds nothing from the dump, and may load nothing but our own files. */
function webviewPage(webview: vscode.Webview, assets: vscode.Uri, editorId: number): string {
  const nonce = randomBytes(16).toString('base64');
  const url = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const policy = [
    `default-src 'none'`,
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource} 'nonce-${nonce}'`,
    `font-src ${webview.cspSource}`,
    `img-src data: blob:`,
    `base-uri 'none'`,
    `form-action 'none'`,
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Dumpscope</title>
    <link rel="stylesheet" href="${url('main.css')}">
    <script type="module" nonce="${nonce}" src="${url('main.js')}"></script>
  </head>
  <body>
    <div id="app" data-vscode-context='${JSON.stringify({ dumpscopeEditor: editorId })}'></div>
  </body>
</html>`;
}
