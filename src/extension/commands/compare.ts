import { posix } from 'node:path';
import * as vscode from 'vscode';
import { DumpError } from '../../core/base/errors.ts';
import type { DumpAddress } from '../../protocol/dump.ts';
import type { HostCalls } from '../../protocol/editor.ts';
import type { ResultOf } from '../../protocol/rpc.ts';
import { ask, FOLDERS } from '../ask.ts';
import { folderBeside } from '../deliver.ts';
import type { DumpDocument } from '../dump-document.ts';
import type { DumpEditor } from '../dump-editor.ts';
import { DumpFile } from '../dump-file.ts';
import { escapeLabel, withProgress } from '../messages.ts';
import { editorOf, type Commands, type Workbench } from '../workbench.ts';
import { chooseUrl } from './open-url.ts';
import { fileOf, openDump } from './open.ts';
import { askForKeys } from './reopen.ts';

const LIKELY_DUMP = /\.(dump|pgdump|dmp|backup|sql|tar|tgz|zip)(\.(gz|lz4|zst|xz|bz2))?(\.(age|gpg))?$/i;
const MAX_NEIGHBOURS = 200;

interface Choice extends vscode.QuickPickItem {
  choose?: () => Thenable<vscode.Uri | undefined> | vscode.Uri;
}

/** Opens a dump, and waits until it can be read. Nothing if it cannot: its editor says why. */
async function editorFor({ editors }: Workbench, uri: vscode.Uri): Promise<DumpEditor | undefined> {
  const file = (await fileOf(uri)).toString();
  const find = (): DumpEditor | undefined =>
    editors.all.findLast(({ document }) => document.uri.toString() === file);
  if (!find()) await openDump(uri);
  const editor = await until(editors.onDidChange, find);
  const { document, panel } = editor;
  const closed = new Promise<false>((resolve) => panel.onDidDispose(() => resolve(false)));
  const settled = until(document.onDidChange, () => document.state.status !== 'opening' || undefined);
  if ((await Promise.race([settled, closed])) && document.summary) return editor;
  if (editors.all.includes(editor)) panel.reveal();
  return undefined;
}

function until<T>(event: vscode.Event<unknown>, check: () => T | undefined): Promise<T> {
  return new Promise((resolve) => {
    const look = (): void => {
      const found = check();
      if (found === undefined) return;
      subscription.dispose();
      resolve(found);
    };
    const subscription = event(look);
    look();
  });
}

/** The files beside a dump, which is where backups of one database tend to be. */
export async function neighboursOf(document: DumpDocument, likely = [LIKELY_DUMP]): Promise<vscode.Uri[]> {
  const folder = folderBeside(document);
  const listed = await vscode.workspace.fs.readDirectory(folder).then(undefined, () => []);
  return listed
    .flatMap(([name, type]) =>
      type & vscode.FileType.File && likely.some((pattern) => pattern.test(name)) ? name : [],
    )
    .sort()
    .slice(-MAX_NEIGHBOURS)
    .map((name) => vscode.Uri.joinPath(folder, name));
}

/** Offers the other open dumps, and then the neighbours. */
async function chooseOther(
  workbench: Workbench,
  document: DumpDocument,
  placeHolder: string,
  likely = [LIKELY_DUMP],
): Promise<vscode.Uri | undefined> {
  const title = `Compare ${document.file.name} With`;
  const neighbours = await neighboursOf(document, likely);
  const seen = new Set([document.file.root.toString()]);
  const section = (label: string, uris: vscode.Uri[]): Choice[] => [
    { label, kind: vscode.QuickPickItemKind.Separator },
    ...uris
      .filter((uri) => !seen.has(uri.toString()) && seen.add(uri.toString()))
      .map((uri) => ({ label: `$(database) ${escapeLabel(posix.basename(uri.path))}`, choose: () => uri })),
  ];
  const dialog = { title, defaultUri: folderBeside(document), openLabel: 'Compare' };
  const browse = (label: string, kinds = {}): Choice => ({
    label,
    alwaysShow: true,
    choose: async () => (await ask.whatToOpen({ ...dialog, ...kinds }))[0],
  });
  const choices = [
    ...section('open', workbench.editors.all.map((editor) => editor.document.file.root).reverse()),
    ...section('in the same folder', neighbours),
    ...section('elsewhere', []),
    browse('$(file) Choose a File…'),
    browse('$(folder) Choose a Directory Dump…', FOLDERS),
    { label: '$(cloud-download) Enter a URL…', alwaysShow: true, choose: () => chooseUrl(workbench) },
  ];
  // An editor that has just opened takes the focus when its page has loaded.
  return (await ask.choice(choices, { title, placeHolder, ignoreFocusOut: true }))?.choose?.();
}

export async function dumpFileOf({ editors }: Workbench, uri: vscode.Uri): Promise<DumpFile> {
  return new DumpFile(await fileOf(uri), editors.urls);
}

/** The keys of the settings and of the open dump are tried first. If none fits, the user is asked once. */
async function unlocking<T>(file: DumpFile, read: (address: DumpAddress) => Promise<T>): Promise<T> {
  const address = await file.address();
  try {
    return await read(address);
  } catch (error) {
    const needs = error instanceof DumpError && error.details.needs;
    if (needs !== 'identity' && needs !== 'passphrase') throw error;
    const keys = await askForKeys(file.name, needs);
    if (!keys) throw new DumpError('cancelled', 'Stopped.');
    return read({ ...address, ...keys });
  }
}

async function pair(editor: DumpEditor, other: DumpFile, member?: string): Promise<void> {
  const { document } = editor;
  editor.panel.onDidDispose(() => void other.removeCopies());
  const modified = { own: await document.file.modified(), other: await other.modified() };
  const request = { fileName: other.name, member, modified };
  try {
    await unlocking(other, (address) =>
      withProgress(`Open ${other.name}`, (job) =>
        document.engine.call('compare.open', { ...address, ...request }, job),
      ),
    );
  } catch (error) {
    if (!(error instanceof DumpError) || error.code === 'cancelled') throw error;
    const { candidates } = error.details;
    if (!candidates)
      throw new DumpError(error.code, `Cannot compare with ${other.name}. ${error.message}`, error.details);
    const items = candidates.map((name) => ({ label: escapeLabel(name), name }));
    const chosen = await ask.choice(items, { title: `Which Dump in ${other.name}?` });
    return chosen && pair(editor, other, chosen.name);
  }
  editor.show('navigate', { view: 'compare', args: { chosenAt: Date.now() } });
}

export async function compareWith(workbench: Workbench, editor: DumpEditor): Promise<void> {
  const other = await chooseOther(workbench, editor.document, 'The earlier dump counts as the old one');
  if (other) await pair(editor, await dumpFileOf(workbench, other));
}

export async function verifyAgainst(
  workbench: Workbench,
  { document }: DumpEditor,
): Promise<ResultOf<HostCalls['verifyAgainst']>> {
  const placeHolder = 'An earlier dump, or a report of dumpscope verify --json';
  const uri = await chooseOther(workbench, document, placeHolder, [LIKELY_DUMP, /\.json$/i]);
  if (!uri) return null;
  const earlier = await dumpFileOf(workbench, uri);
  try {
    const checks = await unlocking(earlier, (address) =>
      withProgress(`Count the rows of ${earlier.name}`, (job) =>
        document.engine.call('verify.against', address, job),
      ),
    );
    return { fileName: earlier.name, checks };
  } finally {
    await earlier.removeCopies();
  }
}

export const compareCommands: Commands = {
  /** The menu offers this on a file outside the selection too, and then passes that file alone. */
  async compareSelected(workbench, clicked?: vscode.Uri, selected: vscode.Uri[] = []) {
    const [first = clicked, second] = selected;
    if (!first) throw new DumpError('usage', 'Select two dumps in the Explorer.');
    const editor = await editorFor(workbench, first);
    if (editor)
      await (second ? pair(editor, await dumpFileOf(workbench, second)) : compareWith(workbench, editor));
  },

  async compareWith(workbench, clicked?: unknown) {
    const editor = clicked instanceof vscode.Uri ? await editorFor(workbench, clicked) : editorOf(workbench);
    if (editor) await compareWith(workbench, editor);
  },
};
