import * as vscode from 'vscode';
import type { HostCalls } from '../protocol/editor.ts';
import type { Handlers } from '../protocol/rpc.ts';
import { ask } from './ask.ts';
import { compareWith, verifyAgainst } from './commands/compare.ts';
import { extractSql } from './commands/extract.ts';
import { goToObject } from './commands/go-to-object.ts';
import { reopenWithEncoding, unlock } from './commands/reopen.ts';
import { extractRelatedFrom } from './commands/subset.ts';
import { showRowHistory } from './commands/history.ts';
import { repair } from './commands/repair.ts';
import { undoFrom } from './commands/undo.ts';
import { showDefinitionDiff } from './definition-diff.ts';
import { deliver } from './deliver.ts';
import type { DumpEditor } from './dump-editor.ts';
import { escapeLabel, notify, showError } from './messages.ts';
import { pickQuery, rememberQuery } from './query-history.ts';
import { safeCopyServices } from './safe-copy.ts';
import { sourceOf, type Workbench } from './workbench.ts';

/** All that a webview can have the extension do. */
export function hostServices(workbench: Workbench, editor: DumpEditor): Handlers<HostCalls> {
  const { document } = editor;
  const here = { dumpscopeEditor: editor.id };
  return {
    ...safeCopyServices(workbench, editor),
    relay: (request, job) => document.engine.call('relay', request, job),
    copy: async ({ text }) => vscode.env.clipboard.writeText(text),
    deliver: (delivery) => deliver(sourceOf(workbench, editor), delivery),
    extractSql: ({ ids, schemas, database }) =>
      extractSql(workbench, { ids, schemas, database, ...here }).catch(showError),
    extractRelated: (start) => extractRelatedFrom(sourceOf(workbench, editor), start).catch(showError),
    undo: (subject) => undoFrom(sourceOf(workbench, editor), subject).catch(showError),
    rowHistory: (row) => showRowHistory(workbench, editor, row).catch(showError),
    repair: ({ salvage, chunkSize }) => repair(workbench, here, { salvage, chunkSize }).catch(showError),
    async pick({ title, items }) {
      const shown = items.map(({ label, description }, index) => ({
        label: escapeLabel(label),
        description: description && escapeLabel(description),
        index,
      }));
      return (await ask.choice(shown, { title, matchOnDescription: true }))?.index ?? null;
    },
    notify: ({ level, message }) => void notify(level, message),
    rememberQuery: ({ sql }) => rememberQuery(workbench.context.workspaceState, sql, document.file.name),
    pickQuery: () => pickQuery(workbench.context.workspaceState),
    openQuerySettings: async () =>
      vscode.commands.executeCommand<void>('workbench.action.openSettings', 'dumpscope.query'),
    goToObject: () => goToObject(workbench, here).catch(showError),
    reopen: ({ member }) => document.reopen({ member }),
    async reopenIfChanged(place) {
      const reopened = await document.reloadIfChanged();
      if (reopened && document.state.status !== 'failed') editor.show('navigate', place);
      return reopened;
    },
    reopenWith(change) {
      const { assumeComplete, asWritten, allowSpill } = { ...document.choices, ...change };
      return document.reopen({ assumeComplete, asWritten, allowSpill });
    },
    unlock: (needs) => unlock(document, needs).catch(showError),
    reopenWithEncoding: () => reopenWithEncoding(workbench, here).catch(showError),
    compareWith: () => compareWith(workbench, editor).catch(showError),
    verifyAgainst: () => verifyAgainst(workbench, editor),
    showDefinitionDiff: (request) => showDefinitionDiff(workbench, editor, request).catch(showError),
    stopOpening: () => document.stopOpening(),
    async openAsText() {
      await vscode.commands.executeCommand(
        'vscode.openWith',
        document.uri,
        'default',
        editor.panel.viewColumn,
      );
      editor.panel.dispose();
    },
  };
}
