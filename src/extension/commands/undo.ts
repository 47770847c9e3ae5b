import * as vscode from 'vscode';
import { formatCount, plural } from '../../core/base/format.ts';
import { quoteName } from '../../core/base/quoting.ts';
import type { UndoChoices, UndoPreview, UndoRequest, UndoSubject } from '../../protocol/undo.ts';
import { ask } from '../ask.ts';
import { ANYWHERE, deliver, type Source } from '../deliver.ts';
import { escapeLabel, notify, withProgress } from '../messages.ts';
import { subjectOf, type Clicked, type Commands, type Workbench } from '../workbench.ts';
import { askForRows, validationMessage } from './subset.ts';

const ROLE_WORDS = { chosen: 'chosen', cascade: 'by cascade', link: 'with a link to restore' };
const NOTICE_TITLES: Record<string, string> = {
  triggers: 'Triggers',
  overwrites: 'Overwrites Newer Values',
  'no-key': 'No Key',
  'no-cascade': 'Keys That Do Not Cascade',
};

interface Form {
  dryRun: boolean;
  noTriggers: boolean;
}

async function undo(workbench: Workbench, clicked: Clicked): Promise<void> {
  const subject = await subjectOf(workbench, clicked);
  const start = await askForRows(subject, 'Undo', 'in', 'Which rows did the UPDATE or DELETE name');
  if (start) await undoFrom(subject, { start: { ...start, withChildren: true } });
}

/** Asks what happened, shows the counts, and then asks for the form and the destination. */
export async function undoFrom(source: Source, { columns: selected, ...rows }: UndoSubject): Promise<void> {
  const { engine, document } = source;
  const choices = await withProgress('Undo', (job) => engine.call('undo.choices', rows, job));
  const title = `Undo in ${choices.table}`;
  if (choices.removed === 0 && choices.columns.length === 0)
    return void notify('info', 'These rows were added, and an undo deletes nothing.');
  const incident = await askForIncident(title, choices, selected);
  if (!incident) return;
  const { columns } = incident;
  const ifNow = columns && 'start' in rows ? await askForGuard(source, title, columns) : '';
  if (ifNow === undefined) return;

  const request: UndoRequest = { ...rows, columns, ifNow: ifNow.trim() };
  const preview = await document.keepAliveFor(
    withProgress('Finding the rows', (job) => engine.call('undo.preview', request, job)),
  );
  if (preview.counts.length === 0)
    return void notify('info', 'No row matches, so there is nothing to put back.');
  const form = await askForForm(title, preview);
  if (!form) return;
  await deliver(source, {
    output: { name: 'undo.sql', params: { request, ...form } },
    to: ANYWHERE,
    title,
    fileName: `${choices.table}-undo${form.dryRun ? '-dry-run' : ''}.sql`,
    language: 'sql',
  });
}

/** Gives the columns for an UPDATE, and none for a DELETE. */
async function askForIncident(
  title: string,
  { columns, removed }: UndoChoices,
  selected: readonly string[] = [],
): Promise<{ columns?: string[] } | undefined> {
  const all = columns.map(({ name }) => name);
  const likely = removed === undefined ? all.filter((name) => selected.includes(name)) : all;
  const items = [
    likely.length > 0 && {
      label: '$(edit) An UPDATE',
      description: escapeLabel(`Put back ${likely.join(', ')}`),
      columns: likely,
    },
    all.length > Math.min(likely.length, 1) && {
      label: `$(checklist) An UPDATE${likely.length > 0 ? ' of Certain Columns' : ''}…`,
      description: 'Choose the columns to put back',
      columns: [],
    },
    removed !== 0 && {
      label: '$(trash) A DELETE',
      description: `Put back ${removed ? plural(removed, 'removed row') : 'the rows'}, all that cascaded, and cleared links`,
      columns: undefined,
    },
  ].filter((item) => item !== false);
  const incident = await ask.choice(items, {
    title,
    placeHolder: 'What is to be undone?',
    ignoreFocusOut: true,
  });
  if (incident?.columns?.length !== 0) return incident;
  const picked = await ask.choices(
    columns.map(({ name, changed }) => ({
      name,
      label: escapeLabel(name),
      description: changed === undefined ? undefined : `changed in ${plural(changed, 'row')}`,
      picked: selected.includes(name),
    })),
    { title, placeHolder: 'Which columns are to be put back?', ignoreFocusOut: true },
  );
  return picked?.length ? { columns: picked.map(({ name }) => name) } : undefined;
}

function askForGuard(
  { engine }: Source,
  title: string,
  columns: readonly string[],
): Promise<string | undefined> {
  const check = async (text: string): Promise<vscode.InputBoxValidationMessage | undefined> => {
    if (text.trim()) return void (await engine.call('undo.condition', { text }));
    return {
      message: 'Without a condition, newer values are overwritten too.',
      severity: vscode.InputBoxValidationSeverity.Warning,
    };
  };
  return ask.text({
    title,
    prompt:
      'What the UPDATE left: an SQL condition that a live row must still meet, so that newer values stay.',
    placeHolder: `${quoteName(columns[0]!)} = '…'`,
    ignoreFocusOut: true,
    validateInput: (text) => check(text).catch(validationMessage),
  });
}

function askForForm(title: string, { counts, notices }: UndoPreview): Promise<Form | undefined> {
  const hasTriggers = notices.some(({ code }) => code === 'triggers');
  const forms = (hasTriggers ? [true, false] : [false]).flatMap((noTriggers) => {
    const how = !hasTriggers ? '' : noTriggers ? ' Without Triggers' : ' With Triggers';
    const rights = noTriggers ? "; run it as the tables' owner" : '';
    return [
      {
        label: `$(discard) Script${how}`,
        description: `One transaction${rights}`,
        value: { noTriggers, dryRun: false },
      },
      {
        label: `$(beaker) Dry Run${how}`,
        description: 'Reports, and rolls back',
        value: { noTriggers, dryRun: true },
      },
    ];
  });
  const roles = Object.keys(ROLE_WORDS) as (keyof typeof ROLE_WORDS)[];
  const rows = counts.reduce((sum, { chosen, cascade, link }) => sum + chosen + cascade + link, 0);
  const warnings = notices.map(({ code, message }) => ({
    label: `$(warning) ${NOTICE_TITLES[code] ?? 'Incomplete'}`,
    detail: escapeLabel(message),
  }));
  const tables = counts.map((count) => ({
    label: `$(${count.chosen ? 'target' : count.cascade ? 'arrow-down' : 'link'}) ${escapeLabel(count.name)}`,
    description: roles
      .flatMap((role) => (count[role] > 0 ? `${formatCount(count[role])} ${ROLE_WORDS[role]}` : []))
      .join(', '),
  }));
  return ask.withPreview(forms, [...warnings, ...tables], {
    title: `${title}: up to ${plural(rows, 'row')} of ${plural(counts.length, 'table')}`,
    placeholder: 'The script puts back only what the live database still lacks',
  });
}

export const undoCommands: Commands = { undo };
