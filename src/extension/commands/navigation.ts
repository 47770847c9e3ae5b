import * as vscode from 'vscode';
import type { Place } from '../../protocol/editor.ts';
import type { DataArgs } from '../../protocol/rows.ts';
import { editorOf, isTreeElement, subjectOf, type Clicked, type Commands } from '../workbench.ts';

/** A command that shows what was clicked in one view. */
function showing(placeOf: (entry: number | undefined, clicked: Clicked) => Place): Commands[string] {
  return (workbench, clicked: Clicked) => {
    const editor = editorOf(workbench, clicked);
    const entry = isTreeElement(clicked)
      ? clicked.node.target?.entry
      : (clicked?.entry ?? editor.place?.entry);
    editor.show('navigate', placeOf(entry, clicked));
  };
}

export const navigationCommands: Commands = {
  showEntry({ editors, tree }) {
    if (!tree.selected) return;
    const { editor, engine, node } = tree.selected;
    // The tree shows the nodes of a dump for a moment after it has gone.
    if (!editors.all.includes(editor) || editor.document.process?.peer !== engine) return;
    const { target, role, label } = node;
    if (role === 'column' && target?.views[0] === 'data') {
      const args: DataArgs = { column: label, row: null };
      editor.show('select', { entry: target.entry, views: ['data'], args }, true);
    } else if (target) editor.show('select', target, true);
  },
  showOverview: showing((entry) => ({ view: 'overview', entry })),
  showData: showing((entry) => ({ view: 'data', entry })),
  showDefinition: showing((entry) => ({ view: 'definition', entry })),
  search: showing((entry) => ({ view: 'search', entry })),
  query: showing((entry) => ({ view: 'query', entry })),
  showDiagram: showing((entry, clicked) => ({
    view: 'diagram',
    entry,
    args: isTreeElement(clicked) ? clicked.node.scope : undefined,
  })),
  showStatistics: showing((entry, clicked) => ({
    view: 'statistics',
    entry,
    args: isTreeElement(clicked) || clicked?.entry !== undefined ? { entry } : undefined,
  })),
  verify: showing((entry) => ({ view: 'verify', entry, args: { start: true } })),
  makeSafeCopy: showing((entry) => ({ view: 'safeCopy', entry })),
  revealInContents: (workbench) => workbench.tree.focus(editorOf(workbench)),
  showTocOrder: ({ tree }) => tree.setOrder('toc'),
  showGrouped: ({ tree }) => tree.setOrder('grouped'),
  async copyName(workbench, clicked: Clicked) {
    const isColumn = isTreeElement(clicked) && clicked.node.role === 'column';
    await vscode.env.clipboard.writeText(
      isColumn ? clicked.node.label : (await subjectOf(workbench, clicked)).name,
    );
  },
};
