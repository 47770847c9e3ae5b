import * as vscode from 'vscode';
import { printable } from '../core/base/printable.ts';
import { safeStem } from '../core/base/safe-name.ts';
import type { DefinitionsRequest } from '../protocol/compare.ts';
import type { DumpEditor } from './dump-editor.ts';
import type { Workbench } from './workbench.ts';

const SCHEME = 'dumpscope-compare';

/** By URI, for as long as VS Code has the document open. */
let texts: Map<string, string> | undefined;
let lastId = 0;

function provideTexts(context: vscode.ExtensionContext): Map<string, string> {
  const provided = new Map<string, string>();
  context.subscriptions.push(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: (uri) => provided.get(uri.toString()),
    }),
    vscode.workspace.onDidCloseTextDocument(
      ({ uri, isClosed }) => isClosed && provided.delete(uri.toString()),
    ),
  );
  return provided;
}

/** Shows the two definitions of an object in VS Code's diff editor, read-only. */
export async function showDefinitionDiff(
  { context }: Workbench,
  { document, panel }: DumpEditor,
  request: DefinitionsRequest,
): Promise<void> {
  const { name, files, sql } = await document.engine.call('compare.definitions', request);
  const provided = (texts ??= provideTexts(context));
  const uris = (['old', 'new'] as const).map((age) => {
    const uri = vscode.Uri.from({
      scheme: SCHEME,
      path: `/${safeStem(files[age])}/${safeStem(name)}.sql`,
      query: String(++lastId),
    });
    provided.set(uri.toString(), sql[age]);
    return uri;
  });
  // A preview takes the place of the last one, which must not be the dump.
  if (panel.active) await vscode.commands.executeCommand('workbench.action.keepEditor');
  const title = printable(`${name} (${files.old} ↔ ${files.new})`);
  await vscode.commands.executeCommand('vscode.diff', ...uris, title, { preview: true });
}
