import * as vscode from 'vscode';
import { DumpError, type Notice } from '../../core/base/errors.ts';
import { formatCount, plural } from '../../core/base/format.ts';
import { quoteName } from '../../core/base/quoting.ts';
import type { SubsetCount, SubsetStart } from '../../protocol/subset.ts';
import { ask } from '../ask.ts';
import { ANYWHERE, deliver, type Source } from '../deliver.ts';
import { escapeLabel, notify, withProgress } from '../messages.ts';
import { subjectOf, type Clicked, type Commands, type Subject, type Workbench } from '../workbench.ts';

const TITLE = 'Extract Related Rows';

const FORMS = [
  { label: '$(database) With Schema', description: 'Loads into an empty database', value: false },
  {
    label: '$(table) Data Only',
    description: 'INSERTs that skip existing rows, for a live database',
    value: true,
  },
];

async function extractRelated(workbench: Workbench, clicked: Clicked): Promise<void> {
  const subject = await subjectOf(workbench, clicked);
  const start = await askForRows(subject, TITLE, 'of', 'Which rows to start from');
  if (start) await extractRelatedFrom(subject, start);
}

export function validationMessage(error: unknown): string {
  if (!(error instanceof DumpError)) throw error;
  return escapeLabel([error.message, error.details.hint].filter(Boolean).join(' '));
}

/** Asks for a condition on the table that was clicked. `preposition` joins the task to the table's name. */
export async function askForRows(
  { engine, selection }: Subject,
  task: string,
  preposition: string,
  question: string,
): Promise<SubsetStart | undefined> {
  const [entry] = selection.ids ?? [];
  if (entry === undefined) throw new DumpError('usage', 'Choose a table first.');
  const table = await withProgress(task, (job) => engine.call('subset.table', { entry }, job));
  async function check(text: string): Promise<vscode.InputBoxValidationMessage | undefined> {
    const notices = text.trim() ? await engine.call('subset.condition', { table: table.id, text }) : [];
    const message = escapeLabel(notices.map((notice) => notice.message).join(' '));
    return message ? { message, severity: vscode.InputBoxValidationSeverity.Info } : undefined;
  }
  const opening = table.keyColumn === undefined ? '' : `${quoteName(table.keyColumn)} = `;
  const answer = await ask.text({
    title: `${task} ${preposition} ${table.name}`,
    prompt: `${question}: an SQL condition, or nothing for all.`,
    value: opening,
    valueSelection: [opening.length, opening.length],
    validateInput: (text) => check(text).catch(validationMessage),
  });
  return answer === undefined ? undefined : { table: table.id, where: answer.trim() ? [answer] : [] };
}

/** Counts the rows of each table, shows that, and then asks for the form and the destination. */
export async function extractRelatedFrom(source: Source, start: SubsetStart): Promise<void> {
  const { counts, notices } = await source.document.keepAliveFor(
    withProgress('Finding related rows', (job) => source.engine.call('subset.count', start, job)),
  );
  const [first] = counts;
  if (!first) return void notify('info', 'No row matches, so there is nothing to extract.');
  const dataOnly = await askForForm(counts, notices);
  if (dataOnly === undefined) return;
  await deliver(source, {
    output: { name: 'subset.sql', params: { start, dataOnly } },
    to: ANYWHERE,
    title: `${TITLE} of ${first.name}`,
    fileName: `${first.name}-related${dataOnly ? '-data' : ''}.sql`,
    language: 'sql',
  });
}

function countItem(count: SubsetCount): vscode.QuickPickItem {
  const roles = (['chosen', 'referring', 'needed'] as const).filter((role) => count[role] > 0);
  const why = roles.map((role) => (roles.length > 1 ? `${formatCount(count[role])} ${role}` : role));
  const icon = count.chosen ? 'target' : count.referring ? 'arrow-down' : 'arrow-up';
  return {
    label: `$(${icon}) ${escapeLabel(count.name)}`,
    description: `${plural(count.rows, 'row')} · ${why.join(', ')}`,
  };
}

function askForForm(
  counts: readonly SubsetCount[],
  notices: readonly Notice[],
): Promise<boolean | undefined> {
  const rows = counts.reduce((sum, count) => sum + count.rows, 0);
  const warnings = notices.map(({ code, message }) => ({
    label: `$(warning) ${code === 'more-rows' ? 'More Than Was Chosen' : 'Incomplete'}`,
    detail: escapeLabel(message),
  }));
  return ask.withPreview(FORMS, [...warnings, ...counts.map(countItem)], {
    title: `${TITLE}: ${plural(rows, 'row')} of ${plural(counts.length, 'table')}`,
    placeholder: 'Which form should the SQL take?',
  });
}

export const subsetCommands: Commands = { extractRelated };
