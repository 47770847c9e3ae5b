import { posix } from 'node:path';
import * as vscode from 'vscode';
import { DumpError } from '../../core/base/errors.ts';
import type { HistoryRow } from '../../protocol/history.ts';
import { ask, FOLDERS } from '../ask.ts';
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
  const items: (vscode.QuickPickItem & { uri?: vscode.Uri; kinds?: typeof FOLDERS })[] = [
    ...others.map((uri) => ({
      label: `$(database) ${escapeLabel(posix.basename(uri.path))}`,
      uri,
      picked: seriesOf(uri) === seriesOf(own),
    })),
    { label: '$(file) Other Files…', alwaysShow: true },
    { label: '$(folder) Directory Dumps…', alwaysShow: true, kinds: FOLDERS },
  ];
  const placeHolder = 'Which other dumps are to be searched?';
  const picked = await ask.choices(items, { title, placeHolder, ignoreFocusOut: true });
  const dialog = { title, defaultUri: folderBeside(document), openLabel: 'Search', canSelectMany: true };
  const uris: vscode.Uri[] = [];
  for (const { uri, kinds } of picked ?? [])
    uris.push(...(uri ? [uri] : await ask.whatToOpen({ ...dialog, ...kinds })));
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
