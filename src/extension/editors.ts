import * as vscode from 'vscode';
import type { HostCalls } from '../protocol/editor.ts';
import type { Handlers } from '../protocol/rpc.ts';
import { DumpDocument } from './dump-document.ts';
import { DumpEditor } from './dump-editor.ts';
import { DumpFile } from './dump-file.ts';
import type { EnginePool } from './engine-process.ts';
import { SavedUrls } from './saved-urls.ts';

/** The first opens the names that dumps usually have; the second is offered by "Open With" for all others. */
export const VIEW_TYPES = { claimed: 'dumpscope.editor', offered: 'dumpscope.anyFile' };

/** The custom editor provider, which knows which dump the tree and the commands are about. */
export class Editors implements vscode.CustomReadonlyEditorProvider<DumpDocument> {
  /** The one used most recently is last. */
  all: DumpEditor[] = [];
  readonly urls: SavedUrls;

  private readonly changes = new vscode.EventEmitter<void>();
  /** Another editor is current, or the state of its dump has changed. */
  readonly onDidChange = this.changes.event;
  private readonly moves = new vscode.EventEmitter<DumpEditor>();
  readonly onDidMove = this.moves.event;
  private readonly fetches = new vscode.EventEmitter<void>();
  readonly onDidFetch = this.fetches.event;

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly engines: EnginePool,
    private readonly services: (editor: DumpEditor) => Handlers<HostCalls>,
  ) {
    this.urls = new SavedUrls(context.secrets);
    const options = {
      webviewOptions: { retainContextWhenHidden: true },
      supportsMultipleEditorsPerDocument: true,
    };
    context.subscriptions.push(
      ...Object.values(VIEW_TYPES).map((type) =>
        vscode.window.registerCustomEditorProvider(type, this, options),
      ),
      // Watchers miss changes on network drives.
      vscode.window.onDidChangeWindowState(
        ({ focused }) => focused && void this.current?.document.reloadIfChanged(),
      ),
    );
  }

  /** It stays current while the user looks at another kind of editor, such as extracted SQL. */
  get current(): DumpEditor | undefined {
    return this.all.at(-1);
  }

  /** The dumps that no output may replace. */
  get paths(): string[] {
    return this.all.flatMap(({ document: { file } }) => (file.isLocal ? file.root.fsPath : []));
  }

  openCustomDocument(uri: vscode.Uri): DumpDocument {
    const { workspaceState, extensionUri } = this.context;
    const isSample = uri.toString().startsWith(`${extensionUri.toString()}/`);
    const document = new DumpDocument(new DumpFile(uri, this.urls), this.engines, workspaceState, isSample);
    document.onDidChange(() => this.current?.document === document && this.changes.fire());
    document.onDidFetch(() => this.fetches.fire());
    return document;
  }

  resolveCustomEditor(document: DumpDocument, panel: vscode.WebviewPanel): void {
    const assets = vscode.Uri.joinPath(this.context.extensionUri, 'dist', 'webview');
    const editor = new DumpEditor(document, panel, assets, this.services);
    const others = (): DumpEditor[] => this.all.filter((other) => other !== editor);
    editor.onDidMove(() => this.moves.fire(editor));
    panel.onDidChangeViewState(() => {
      if (!panel.active || this.current === editor) return;
      this.all = [...others(), editor];
      this.changes.fire();
      void document.reloadIfChanged();
    });
    panel.onDidDispose(() => {
      this.all = others();
      this.changes.fire();
    });
    this.all.push(editor);
    this.changes.fire();
  }
}
