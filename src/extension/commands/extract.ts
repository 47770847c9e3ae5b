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

type Choice = vscode.QuickPickItem & {
  request: ExtractRequest;
  /** Asks for the rest of the request. */
  complete?: (title: string) => Promise<Partial<ExtractRequest> | undefined>;
};

const TARGET_VERSIONS = [17, 16, 15, 14, 13, 12, 11, 10];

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

/** The ways to restore somewhere else, which pg_restore cannot say. */
async function elsewhere({ engine, selection }: Subject): Promise<Choice[]> {
  const table = await engine.call('extract.tableName', selection);
  const [schema, ...others] = selection.ids?.length ? [] : (selection.schemas ?? []);
  const askName = (title: string, prompt: string, value: string): Promise<string | undefined> =>
    ask.text({ title, prompt, value, validateInput: (text) => (text.trim() ? undefined : 'Enter a name.') });
  const choices: Choice[] = [
    { label: 'Somewhere else', kind: vscode.QuickPickItemKind.Separator, request: { content: 'both' } },
  ];
  if (table) {
    choices.push({
      label: '$(copy) Beside the Live Table…',
      description: 'A copy under another name',
      request: { content: 'both' },
      async complete(title) {
        const as = await askName(title, 'The schema and name of the copy', `rescued.${table}`);
        return as === undefined ? undefined : { as };
      },
    });
  }
  if (schema !== undefined && others.length === 0) {
    choices.push({
      label: '$(replace) Into Another Schema…',
      request: { content: 'both' },
      async complete(title) {
        const name = await askName(title, `The new name of ${schema}`, `${schema}_restored`);
        return name === undefined ? undefined : { renamedSchemas: { [schema]: name.trim() } };
      },
    });
  }
  choices.push({
    label: '$(history) For an Older Server…',
    description: 'Leaves out what it refuses',
    request: { content: 'both', withDependencies: !!(selection.ids ?? selection.schemas) },
    async complete(title) {
      const versions = TARGET_VERSIONS.map((targetVersion) => ({
        label: `PostgreSQL ${targetVersion}`,
        targetVersion,
      }));
      const picked = await ask.choice(versions, { title, placeHolder: 'Which version will run the script?' });
      return picked && { targetVersion: picked.targetVersion };
    },
  });
  return choices;
}

function answersIn(clicked: Clicked): Answers {
  return isTreeElement(clicked) ? {} : (clicked ?? {});
}

async function askWhat(
  subject: Subject,
  title: string,
  answers: Answers,
  more: Choice[] = [],
): Promise<ExtractRequest | undefined> {
  const { selection } = subject;
  const { content, withDependencies, withReferenced, withChildren, as, renamedSchemas, targetVersion } =
    answers;
  const widening = { withDependencies, withReferenced, withChildren, as };
  if (content) return { ...selection, content, ...widening, renamedSchemas, targetVersion };
  const choices = selection.ids || selection.schemas ? [...CONTENTS, ...WITH_MORE] : CONTENTS;
  const picked = await ask.choice([...choices, ...more], { title, placeHolder: 'What should it hold?' });
  const rest = picked?.complete ? await picked.complete(title) : {};
  const request =
    picked && rest && (await askAboutChildren(subject, title, { ...selection, ...picked.request, ...rest }));
  return request && askAboutKeys(subject, title, request);
}

async function askAboutChildren(
  { engine }: Subject,
  title: string,
  request: ExtractRequest,
): Promise<ExtractRequest | undefined> {
  if (!(request.withDependencies || request.as) || request.content === 'definition') return request;
  const children = await withProgress(title, (job) => engine.call('extract.omittedChildren', request, job));
  if (children.length === 0) return request;
  const choices: Choice[] = [
    {
      label: `$(type-hierarchy-sub) Bring ${plural(children.length, 'Child Table')}`,
      detail: escapeLabel(children.join(', ')),
      request: { ...request, withChildren: true },
    },
    { label: '$(table) Only Its Own Rows', request },
  ];
  const options = { title, placeHolder: 'Rows are in tables that inherit from it' };
  return (await ask.choice(choices, options))?.request;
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
  const options = { title, placeHolder: 'Foreign keys refer to tables that you did not choose' };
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
  const params = await askWhat(subject, title, answers, await elsewhere(subject));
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
