import * as vscode from 'vscode';
import { DumpError } from '../core/base/errors.ts';
import { dumpStem } from '../core/base/safe-name.ts';
import type { Selection } from '../protocol/extract.ts';
import type { ContentsTree, TreeElement } from './contents-tree.ts';
import type { Source } from './deliver.ts';
import type { DumpEditor } from './dump-editor.ts';
import type { Editors } from './editors.ts';
import type { EnginePool } from './engine-process.ts';
import { notify } from './messages.ts';
import type { ServedDumps } from './served-dumps.ts';

/** The parts of the extension, as commands get them. */
export interface Workbench {
  context: vscode.ExtensionContext;
  engines: EnginePool;
  editors: Editors;
  tree: ContentsTree;
  served: ServedDumps;
}

/** By id, without `dumpscope.`. Errors are shown for them. */
export type Commands = Record<string, (workbench: Workbench, ...args: never[]) => unknown>;

/** What a webview's menu passes, or a key binding's `args`. */
export interface MenuContext extends Selection {
  dumpscopeEditor?: number;
  entry?: number;
}

/** What a command ran on. From the palette or a title bar it is neither, and stands for the whole dump. */
export type Clicked = TreeElement | MenuContext | undefined;

export interface Subject extends Source {
  editor: DumpEditor;
  selection: Selection;
  /** For titles and file names. */
  name: string;
}

export function isTreeElement(clicked: Clicked): clicked is TreeElement {
  return !!clicked && 'node' in clicked;
}

export function editorOf({ editors }: Workbench, clicked?: Clicked): DumpEditor {
  if (isTreeElement(clicked)) return clicked.editor;
  const editor = editors.all.find(({ id }) => id === clicked?.dumpscopeEditor) ?? editors.current;
  if (editor) return editor;
  void offerToOpen();
  throw new DumpError('cancelled', 'No dump is open.');
}

/** The buttons of the walkthrough work in any order, and so may come before there is a dump. */
async function offerToOpen(): Promise<void> {
  const choice = await notify('info', 'Open a dump first.', 'Open Dump…', 'Open Sample Dump');
  if (choice)
    await vscode.commands.executeCommand(`dumpscope.${choice === 'Open Dump…' ? 'openFile' : 'openSample'}`);
}

export function sourceOf({ editors }: Workbench, { document }: DumpEditor): Source {
  return { document, engine: document.engine, protect: editors.paths };
}

/** Works out what part of which dump a command is about. The tree passes its selection as `selected`. */
export async function subjectOf(
  workbench: Workbench,
  clicked: Clicked,
  selected?: TreeElement[],
): Promise<Subject> {
  const editor = editorOf(workbench, clicked);
  const source = sourceOf(workbench, editor);
  const engine = isTreeElement(clicked) ? clicked.engine : source.engine;
  let selection: Selection;
  if (isTreeElement(clicked)) {
    const paths = (selected?.length ? selected : [clicked]).map(({ node }) => node.path);
    selection = await engine.call('tree.selection', { order: clicked.order, paths });
  } else {
    const { entry, ids = entry === undefined ? undefined : [entry], schemas, database } = clicked ?? {};
    selection = { ids, schemas, database };
  }
  const name = (await engine.call('tree.name', selection)) ?? dumpStem(editor.document.file.name);
  return { ...source, engine, editor, selection, name };
}
