import * as vscode from 'vscode';
import { printable } from '../core/base/printable.ts';
import { isCancellation } from '../protocol/rpc.ts';
import type { TreeNode, TreeOrder } from '../protocol/tree.ts';
import type { DumpEditor } from './dump-editor.ts';
import type { Editors } from './editors.ts';
import type { EnginePeer } from './engine-process.ts';

export interface TreeElement {
  editor: DumpEditor;
  /** The engine that made the node, and in which its entry ids mean something. */
  engine: EnginePeer;
  order: TreeOrder;
  node: TreeNode;
  parent?: TreeElement;
}

const ORDER_KEY = 'treeOrder.1';
const INTRODUCED_KEY = 'treeIntroduced.1';
const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

function setContext(key: string, value: unknown): Thenable<unknown> {
  return vscode.commands.executeCommand('setContext', `dumpscope.${key}`, value);
}

/** The Dump Contents view, which follows the current editor. */
export class ContentsTree implements vscode.TreeDataProvider<TreeElement> {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view: vscode.TreeView<TreeElement>;
  private readonly memory: vscode.Memento;

  constructor(
    context: vscode.ExtensionContext,
    private readonly editors: Editors,
  ) {
    this.memory = context.workspaceState;
    this.view = vscode.window.createTreeView('dumpscope.contents', {
      treeDataProvider: this,
      canSelectMany: true,
      showCollapseAll: true,
    });
    context.subscriptions.push(
      this.view,
      editors.onDidChange(() => void this.refresh()),
      editors.onDidMove((editor) => this.follow(editor)),
    );
    void this.refresh();
  }

  get order(): TreeOrder {
    return this.memory.get<TreeOrder>(ORDER_KEY, 'grouped');
  }

  async setOrder(order: TreeOrder): Promise<void> {
    await this.memory.update(ORDER_KEY, order);
    await this.refresh();
    if (this.editors.current) this.follow(this.editors.current);
  }

  async getChildren(parent?: TreeElement): Promise<TreeElement[]> {
    const editor = parent?.editor ?? this.editors.current;
    if (!editor?.document.summary) return [];
    const { engine, order } = parent ?? { engine: editor.document.engine, order: this.order };
    try {
      const nodes = await engine.call('tree.children', { order, path: parent?.node.path ?? [] });
      return nodes.map((node) => ({ editor, engine, order, node, parent }));
    } catch (error) {
      // The editor reports an engine that has gone, and a refresh is on its way.
      if (isCancellation(error) || editor.document.process?.peer !== engine) return [];
      throw error;
    }
  }

  getParent({ parent }: TreeElement): TreeElement | undefined {
    return parent;
  }

  getTreeItem(element: TreeElement): vscode.TreeItem {
    const { editor, order, node } = element;
    const label = printable(node.label) || '(no name)';
    const description = printable([node.description, node.damage && 'damaged'].filter(Boolean).join(' · '));
    return {
      id: JSON.stringify([editor.document.uri.toString(), order, ...node.path]),
      label,
      description,
      // A string, so never Markdown.
      tooltip: printable([node.tooltip ?? node.label, node.damage].filter(Boolean).join(' — ')),
      iconPath: node.damage
        ? new vscode.ThemeIcon('warning', new vscode.ThemeColor('list.warningForeground'))
        : new vscode.ThemeIcon(node.icon),
      collapsibleState: node.children ? { collapsed: Collapsed, expanded: Expanded }[node.children] : None,
      contextValue: node.role,
      accessibilityInformation: { label: [label, description].filter(Boolean).join(', ') },
      // Without a command, a click opens the branch.
      command:
        node.target && node.role !== 'schema'
          ? { command: 'dumpscope.showEntry', title: 'Show', arguments: [element] }
          : undefined,
    };
  }

  /** Selects the node of an entry, opening the view if need be. */
  async reveal(editor: DumpEditor, entry: number, focus = false): Promise<void> {
    const { order } = this;
    const { engine } = editor.document;
    const trail = await engine.call('tree.locate', { order, entry });
    const element = trail.reduce<TreeElement | undefined>(
      (parent, node) => ({ editor, engine, order, node, parent }),
      undefined,
    );
    if (element && editor === this.editors.current) await this.view.reveal(element, { focus });
  }

  private follow(editor: DumpEditor): void {
    const entry = editor.place?.entry;
    const isSelected = this.view.selection.some(
      (element) =>
        element.editor === editor && element.order === this.order && element.node.target?.entry === entry,
    );
    // A refresh can take the node away meanwhile, and nothing depends on it.
    if (entry !== undefined && this.view.visible && !isSelected)
      this.reveal(editor, entry).catch(() => undefined);
  }

  private async refresh(): Promise<void> {
    const document = this.editors.current?.document;
    const summary = document?.summary;
    this.view.description = document && printable(document.file.name);
    this.view.message =
      summary?.loaded && summary.entryCount === 0 ? 'This dump holds no objects.' : undefined;
    this.changes.fire();
    await Promise.all([
      setContext('hasDump', !!document && document.state.status !== 'failed'),
      setContext('isArchive', !!summary && summary.format !== 'plain'),
      setContext('treeOrder', this.order),
    ]);
    if (summary) await this.introduce();
  }

  /** The Explorer adds views collapsed. This opens ours once; after that the user's choice stands. */
  private async introduce(): Promise<void> {
    if (this.memory.get(INTRODUCED_KEY)) return;
    void this.memory.update(INTRODUCED_KEY, true);
    await vscode.commands.executeCommand('dumpscope.contents.open', { preserveFocus: true });
  }
}
