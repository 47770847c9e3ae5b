import * as vscode from 'vscode';
import { DumpError } from '../../core/base/errors.ts';
import { plural } from '../../core/base/format.ts';
import type { Destination } from '../../protocol/editor.ts';
import type { ExtractRequest } from '../../protocol/extract.ts';
import { ask } from '../ask.ts';
import type { TreeElement } from '../contents-tree.ts';
import { ANYWHERE, askForFile, deliver, pathToWrite } from '../deliver.ts';
import { confirmInStatusBar, escapeLabel, notify, withProgress } from '../messages.ts';
import {
  editorOf,
  isTreeElement,
  subjectOf,
  type Clicked,
  type Commands,
  type MenuContext,
  type Subject,
  type Workbench,
} from '../workbench.ts';

/** The `args` of a key binding can answer the questions ahead. */
interface Answers extends MenuContext, Partial<ExtractRequest> {
  to?: Destination;
  file?: vscode.Uri;
}

type Choice = vscode.QuickPickItem & { request: ExtractRequest };

const CONTENTS: Choice[] = [
  {
    label: '$(symbol-structure) Definition',
    description: 'Without rows',
    request: { content: 'definition' },
  },
  { label: '$(table) Data', description: 'Rows and sequence values', request: { content: 'data' } },
  { label: '$(database) Definition and Data', request: { content: 'both' } },
];

const WITH_MORE: Choice[] = [
  {
    label: '$(type-hierarchy) With Dependencies',
    description: 'Loads into an empty database',
    request: { content: 'both', withDependencies: true },
  },
  {
    label: '$(references) With Dependencies and Referenced Tables',
    description: 'Keeps every foreign key',
    request: { content: 'both', withDependencies: true, withReferenced: true },
  },
  {
    label: '$(type-hierarchy) Definition with Dependencies',
    description: 'Without rows',
    request: { content: 'definition', withDependencies: true },
  },
];

function answersIn(clicked: Clicked): Answers {
  return isTreeElement(clicked) ? {} : (clicked ?? {});
}

async function askWhat(
  subject: Subject,
  title: string,
  answers: Answers,
): Promise<ExtractRequest | undefined> {
  const { selection } = subject;
  const { content, withDependencies, withReferenced } = answers;
  if (content) return { ...selection, content, withDependencies, withReferenced };
  const choices = selection.ids || selection.schemas ? [...CONTENTS, ...WITH_MORE] : CONTENTS;
  const picked = await ask.choice(choices, {
    title: escapeLabel(title),
    placeHolder: 'What should it hold?',
  });
  return picked && askAboutKeys(subject, title, { ...selection, ...picked.request });
}

/** Names the foreign keys that would be left out, and offers the tables that they refer to. */
async function askAboutKeys(
  { engine }: Subject,
  title: string,
  request: ExtractRequest,
): Promise<ExtractRequest | undefined> {
  if (!request.withDependencies || request.withReferenced) return request;
  const { keys, tables } = await withProgress(title, (job) =>
    engine.call('extract.omittedKeys', request, job),
  );
  if (tables.length === 0) return request;
  const choices: Choice[] = [
    {
      label: `$(debug-disconnect) Leave Out ${plural(keys.length, 'Foreign Key')}`,
      detail: escapeLabel(keys.join(', ')),
      request,
    },
    {
      label: `$(references) Bring ${plural(tables.length, 'Referenced Table')}`,
      detail: escapeLabel(tables.join(', ')),
      request: { ...request, withReferenced: true },
    },
  ];
  const options = {
    title: escapeLabel(title),
    placeHolder: 'Foreign keys refer to tables that you did not choose',
  };
  return (await ask.choice(choices, options))?.request;
}

export async function extractSql(
  workbench: Workbench,
  clicked: Clicked,
  selected?: TreeElement[],
): Promise<void> {
  const subject = await subjectOf(workbench, clicked, selected);
  const answers = answersIn(clicked);
  const title = `Extract SQL of ${subject.name}`;
  const params = await askWhat(subject, title, answers);
  if (!params) return;
  const to = answers.to ?? ANYWHERE;
  const output = { name: 'extract.sql', params } as const;
  await deliver(
    subject,
    { output, to, title, fileName: `${subject.name}.sql`, language: 'sql', canSalvage: true },
    answers.file,
  );
}

const LIST_TITLE = 'Save as pg_restore List';

function saveList(subject: Subject, params: ExtractRequest, file?: vscode.Uri): Promise<boolean> {
  const output = { name: 'extract.restoreList', params } as const;
  return deliver(subject, { output, to: 'file', title: LIST_TITLE, fileName: `${subject.name}.list` }, file);
}

export const extractCommands: Commands = {
  // From the palette, it acts on the current object.
  extractSql: (workbench, clicked: Clicked, selected?: TreeElement[]) =>
    extractSql(workbench, clicked ?? { entry: editorOf(workbench).place?.entry }, selected),
  // A view's title bar passes the focused node, but its buttons act on the whole dump.
  extractDump: (workbench) => extractSql(workbench, undefined),

  async saveRestoreList(workbench, clicked: Clicked, selected?: TreeElement[]) {
    const subject = await subjectOf(workbench, clicked, selected);
    const request = await askWhat(subject, `pg_restore List for ${subject.name}`, answersIn(clicked));
    if (request) await saveList(subject, request, answersIn(clicked).file);
  },

  async copyRestoreCommand(workbench, clicked: Clicked, selected?: TreeElement[]) {
    const subject = await subjectOf(workbench, clicked, selected);
    const { engine, document, name } = subject;
    if (!document.file.isLocal || document.summary?.wrappers.length) {
      throw new DumpError('unsupported', `pg_restore cannot read ${document.file.name} as it is.`, {
        hint: 'Repair Dump saves a copy that it can read, and Extract SQL needs none.',
      });
    }
    const request = await askWhat(subject, `pg_restore Command for ${name}`, answersIn(clicked));
    if (!request) return;
    let answer = await engine.call('extract.restoreCommand', { request });
    if (answer.needsList) {
      const reason = `pg_restore's flags cannot choose exactly this. The command needs a list file.`;
      const file =
        answersIn(clicked).file ??
        ((await notify('info', reason, 'Save List and Copy…')) &&
          (await askForFile(document, LIST_TITLE, `${name}.list`)));
      if (!file || !(await saveList(subject, request, file))) return;
      answer = await engine.call('extract.restoreCommand', { request, listPath: pathToWrite(file) });
    }
    await vscode.env.clipboard.writeText(answer.command);
    confirmInStatusBar('Copied the pg_restore command');
  },
};
