import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { DumpError, type Notice } from '../../core/base/errors.ts';
import { formatBytes, plural } from '../../core/base/format.ts';
import type { Job } from '../../core/base/job.ts';
import type { OutputRequest } from '../../protocol/api.ts';
import { FILE_FORMATS, type FileFormat, type TableFile } from '../../protocol/rows.ts';
import { ask, FOLDERS } from '../ask.ts';
import type { TreeElement } from '../contents-tree.ts';
import { deliver, folderForOutput, offeringSalvage, pathToWrite } from '../deliver.ts';
import { escapeLabel, notify, showNotices, withProgress } from '../messages.ts';
import { subjectOf, type Clicked, type Commands, type Subject, type Workbench } from '../workbench.ts';

/** One table goes to a file, and several into a folder. */
async function exportTables(workbench: Workbench, clicked: Clicked, selected?: TreeElement[]): Promise<void> {
  const subject = await subjectOf(workbench, clicked, selected);
  const title = `Export Rows of ${subject.name}`;
  const items = Object.entries(FILE_FORMATS).map(([format, item]) => ({
    ...item,
    format: format as FileFormat,
  }));
  const format = (await ask.choice(items, { title }))?.format;
  if (!format) return;

  const request = { method: 'rows.files', params: { selection: subject.selection, format } };
  const files = (await withProgress(title, (job) =>
    subject.engine.call('relay', request, job),
  )) as TableFile[];
  const [first] = files;
  if (!first) throw new DumpError('not-found', `The dump holds no rows for ${subject.name}.`);
  if (files.length > 1) return toFolder(subject, title, files, format);
  const { fileName } = first;
  await deliver(subject, { output: outputOf(first, format), to: 'file', title, fileName, canSalvage: true });
}

function outputOf({ set }: TableFile, format: FileFormat): OutputRequest {
  return { name: 'rows.export', params: { set, format } };
}

async function askForFolder(
  { document }: Subject,
  title: string,
  files: TableFile[],
): Promise<string | undefined> {
  const openLabel = `Export ${plural(files.length, 'Table')} Here`;
  const [uri] = await ask.whatToOpen({ title, openLabel, defaultUri: folderForOutput(document), ...FOLDERS });
  if (!uri) return undefined;
  const folder = pathToWrite(uri);
  const taken = files.map(({ fileName }) => fileName).filter((name) => existsSync(join(folder, name)));
  if (taken.length === 0) return folder;
  const detail = escapeLabel(taken.slice(0, 10).join(', ') + (taken.length > 10 ? ', …' : ''));
  const question = `Replace ${plural(taken.length, 'file')} in that folder?`;
  return (await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Replace')) && folder;
}

async function toFolder(
  subject: Subject,
  title: string,
  files: TableFile[],
  format: FileFormat,
): Promise<void> {
  const folder = await askForFolder(subject, title, files);
  if (!folder) return;
  const { document, engine, protect } = subject;
  const notices: Notice[] = [];
  let [done, bytes] = [0, 0];

  // A second attempt, to salvage, goes on from the table that failed.
  const writeRest = async (salvage: boolean, { signal, onProgress }: Job): Promise<void> => {
    for (const file of files.slice(done)) {
      const report = (): void => onProgress?.({ task: file.name, done, total: files.length, unit: 'tables' });
      report();
      const order = { output: outputOf(file, format), path: join(folder, file.fileName), protect, salvage };
      const onNotice = (notice: Notice): void => {
        // A child that is left out of its parent's file is not missing, if it has a file of its own.
        if (notice.code !== 'children' || file.lacksChildren) notices.push(notice);
      };
      const result = await engine.call('output.toFile', order, { signal, onProgress: report, onNotice });
      bytes += result.bytes;
      done++;
    }
  };
  try {
    await offeringSalvage(title, (salvage) =>
      document.keepAliveFor(withProgress(title, (job) => writeRest(salvage, job))),
    );
    void notify('info', `Exported ${plural(done, 'table')} (${formatBytes(bytes)}) to ${folder}.`);
  } finally {
    if (done < files.length)
      void notify('warning', `Only ${done} of ${plural(files.length, 'table')} are in ${folder}.`);
    showNotices(notices);
  }
}

export const exportCommands: Commands = {
  exportTables,
  // A view's title bar passes the focused node, but its buttons act on the whole dump.
  exportDump: (workbench) => exportTables(workbench, undefined),
};
