import * as vscode from 'vscode';
import { DumpError } from '../../core/base/errors.ts';
import { formatBytes } from '../../core/base/format.ts';
import { ask, FOLDERS } from '../ask.ts';
import { TOC_FILE } from '../dump-file.ts';
import { VIEW_TYPES } from '../editors.ts';
import { notify } from '../messages.ts';
import { URL_SCHEME } from '../saved-urls.ts';
import { cacheSettings } from '../settings.ts';
import type { Commands } from '../workbench.ts';

/** An editor needs a file, so a directory dump is opened by its TOC. */
export async function fileOf(uri: vscode.Uri): Promise<vscode.Uri> {
  const { fs } = vscode.workspace;
  if (uri.scheme === URL_SCHEME || !((await fs.stat(uri)).type & vscode.FileType.Directory)) return uri;
  const [toc] = (await fs.readDirectory(uri))
    .map(([name]) => name)
    .filter((name) => TOC_FILE.test(name))
    .sort();
  if (toc) return vscode.Uri.joinPath(uri, toc);
  throw new DumpError(
    'not-a-dump',
    `${vscode.workspace.asRelativePath(uri)} is not a directory dump: it has no toc.dat.`,
    {
      hint: 'Choose the folder that pg_dump -Fd wrote.',
    },
  );
}

export async function openDump(uri: vscode.Uri): Promise<void> {
  await vscode.commands.executeCommand('vscode.openWith', await fileOf(uri), VIEW_TYPES.claimed, {
    preview: false,
  });
}

async function openChosen(options: vscode.OpenDialogOptions): Promise<void> {
  for (const uri of await ask.whatToOpen(options)) await openDump(uri);
}

export const openCommands: Commands = {
  async open(_, clicked: vscode.Uri, selected?: vscode.Uri[]) {
    for (const uri of selected?.length ? selected : [clicked]) await openDump(uri);
  },
  openFile: () => openChosen({ title: 'Open Dump', canSelectMany: true }),
  openDirectory: () => openChosen({ title: 'Open Folder as Dump', ...FOLDERS }),
  openSample: ({ context }) =>
    openDump(vscode.Uri.joinPath(context.extensionUri, 'media', 'sample', 'bookshop.dump')),
  openManual: async ({ context }) =>
    vscode.commands.executeCommand<void>(
      'markdown.showPreview',
      vscode.Uri.joinPath(context.extensionUri, 'docs', 'editor.md'),
    ),
  async clearIndexCache({ engines }) {
    const engine = engines.take();
    const { files, bytes } = await engine.peer
      .call('cache.clear', { directory: cacheSettings().cacheDirectory })
      .finally(() => engine.stop());
    void notify(
      'info',
      files === 0 ? 'The index cache is empty.' : `Cleared the index cache (${formatBytes(bytes)}).`,
    );
  },
};
