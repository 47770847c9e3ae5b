import { posix } from 'node:path';
import * as vscode from 'vscode';
import { DumpError } from '../../core/base/errors.ts';
import type { HistoryRow } from '../../protocol/history.ts';
import { ask } from '../ask.ts';
import { folderBeside } from '../deliver.ts';
import type { DumpDocument } from '../dump-document.ts';
import type { DumpEditor } from '../dump-editor.ts';
import { escapeLabel, withProgress } from '../messages.ts';
import type { Workbench } from '../workbench.ts';
import { dumpFileOf, neighboursOf } from './compare.ts';

/** The backups of one database tend to have one name, but for their dates. */
function seriesOf({ path }: vscode.Uri): string {
  return posix.basename(path).replace(/\d+|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b/gi, '0');
}

async function chooseDumps(
  { editors }: Workbench,
  document: DumpDocument,
  title: string,
): Promise<vscode.Uri[]> {
  const own = document.file.root;
  const known = [
    ...(await neighboursOf(document)),
    ...editors.all.map((editor) => editor.document.file.root),
  ];
  const others = [...new Map(known.map((uri) => [uri.toString(), uri])).values()].filter(
    (uri) => uri.toString() !== own.toString(),
  );
  const browse = (
    label: string,
    folders: boolean,
  ): vscode.QuickPickItem & { folders: boolean; uri?: undefined } => ({ label, folders, alwaysShow: true });
  const picked = await ask.choices(
    [
      ...others.map((uri) => ({
        label: `$(database) ${escapeLabel(posix.basename(uri.path))}`,
        uri,
        picked: seriesOf(uri) === seriesOf(own),
      })),
      browse('$(file) Other Files…', false),
      browse('$(folder) Directory Dumps…', true),
    ],
    { title: escapeLabel(title), placeHolder: 'Which other dumps are to be searched?', ignoreFocusOut: true },
  );
  const uris: vscode.Uri[] = [];
  for (const item of picked ?? []) {
    if (item.uri) uris.push(item.uri);
    else {
      const kinds = { canSelectFiles: !item.folders, canSelectFolders: item.folders, canSelectMany: true };
      uris.push(
        ...((await ask.whatToOpen({
          title,
          defaultUri: folderBeside(document),
          openLabel: 'Search',
          ...kinds,
        })) ?? []),
      );
    }
  }
  if (picked?.length === 0) throw new DumpError('usage', 'A history needs at least one other dump.');
  return uris.filter((uri) => uri.toString() !== own.toString());
}

/** Asks for the other dumps, follows the row through them, and shows the timeline. */
export async function showRowHistory(
  workbench: Workbench,
  editor: DumpEditor,
  row: HistoryRow,
): Promise<void> {
  const { document } = editor;
  const title = `History of ${await withProgress('Row History', (job) => document.engine.call('history.row', row, job))}`;
  const files = await Promise.all(
    (await chooseDumps(workbench, document, title)).map((uri) => dumpFileOf(workbench, uri)),
  );
  if (files.length === 0) return;
  try {
    const others = [];
    for (const file of files)
      others.push({ ...(await file.address()), fileName: file.name, modified: await file.modified() });
    const request = { ...row, others, modified: await document.file.modified() };
    await withProgress(title, (job) => document.engine.call('history.read', request, job));
  } finally {
    for (const file of files) await file.removeCopies();
  }
  editor.show('navigate', { view: 'history', args: { readAt: Date.now() } });
}
