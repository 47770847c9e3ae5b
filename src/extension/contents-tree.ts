import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { printable } from '../core/base/printable.ts';
import { isCancellation } from '../protocol/rpc.ts';
import type { TreeNode, TreeOrder } from '../protocol/tree.ts';
import { setContext } from './context-keys.ts';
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
  /** As VS Code last fetched them. */
  children?: TreeElement[];
}

const VIEW_ID = 'dumpscope.contents';
const ORDER_KEY = 'treeOrder.1';
const PLACED_KEY = 'treePlaced.1';
const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** The Dump Contents view, which follows the current editor. */
export class ContentsTree implements vscode.TreeDataProvider<TreeElement> {
  private readonly changes = new vscode.EventEmitter<TreeElement | undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private readonly view: vscode.TreeView<TreeElement>;
  private roots: TreeElement[] = [];

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly editors: Editors,
  ) {
    this.view = vscode.window.createTreeView(VIEW_ID, {
      treeDataProvider: this,
      canSelectMany: true,
      showCollapseAll: true,
    });
    context.subscriptions.push(
      this.view,
      editors.onDidChange(() => void this.refresh()),
      this.view.onDidChangeVisibility(() => editors.current && this.follow(editors.current)),
      editors.onDidMove((editor) => this.follow(editor)),
    );
    void this.refresh();
  }

  get order(): TreeOrder {
    return this.context.workspaceState.get<TreeOrder>(ORDER_KEY, 'grouped');
  }

  get selected(): TreeElement | undefined {
    return this.view.selection[0];
  }

  async setOrder(order: TreeOrder): Promise<void> {
    await this.context.workspaceState.update(ORDER_KEY, order);
    await this.refresh();
    if (this.editors.current) this.follow(this.editors.current);
  }

  async getChildren(parent?: TreeElement): Promise<TreeElement[]> {
    const editor = parent?.editor ?? this.editors.current;
    if (!editor?.document.summary) return [];
    const { engine, order } = parent ?? { engine: editor.document.engine, order: this.order };
    try {
      const nodes = await engine.call('tree.children', { order, path: parent?.node.path ?? [] });
      const children = nodes.map((node) => ({ editor, engine, order, node, parent }));
      if (parent) parent.children = children;
      else this.roots = children;
      return children;
    } catch (error) {
      // The editor reports an engine that has gone, and a refresh is on its way.
      if (isCancellation(error) || editor.document.process?.peer !== engine) return [];
      throw error;
    }
  }

  getParent({ parent }: TreeElement): TreeElement | undefined {
    return parent;
  }

  getTreeItem({ editor, order, node }: TreeElement): vscode.TreeItem {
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
      // Without a command, a click opens the branch. Arguments would go stale whenever the node is redrawn.
      command:
        node.target && node.role !== 'schema' ? { command: 'dumpscope.showEntry', title: 'Show' } : undefined,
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

  /** VS Code moves a tree's cursor only along with the focus, so following the editor leaves it behind. */
  async focus(editor: DumpEditor): Promise<void> {
    await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    const entry = editor.place?.entry;
    if (entry !== undefined) await this.reveal(editor, entry, true);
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
    if (this.editors.current) await this.moveToExplorer();
    const document = this.editors.current?.document;
    const summary = document?.summary;
    this.view.description = document && printable(document.file.name);
    this.view.message =
      summary?.loaded && summary.entryCount === 0 ? 'This dump holds no objects.' : undefined;
    const [root] = this.roots;
    const isSameTree =
      summary &&
      root &&
      root.editor === this.editors.current &&
      root.engine === document.engine &&
      root.order === this.order;
    if (isSameTree) this.redrawChanges(undefined, this.roots).catch(() => this.changes.fire(undefined));
    else this.changes.fire(undefined);
    await Promise.all([
      setContext('hasDump', !!document && document.state.status !== 'failed'),
      setContext('isArchive', !!summary?.hasToc),
      setContext('treeOrder', this.order),
    ]);
  }

  /** Redraws only the nodes that changed: VS Code drops a redrawn node's children, even the target of an open menu. */
  private async redrawChanges(parent: TreeElement | undefined, shown: TreeElement[] = []): Promise<void> {
    if (!shown[0]) return;
    const { editor, engine, order } = shown[0];
    const nodes = await engine.call('tree.children', { order, path: parent?.node.path ?? [] });
    if (editor !== this.editors.current) return;
    if (
      !isDeepStrictEqual(
        nodes.map(({ path }) => path),
        shown.map(({ node }) => node.path),
      )
    )
      return this.changes.fire(parent);
    for (const [at, element] of shown.entries()) {
      if (isDeepStrictEqual(element.node, nodes[at])) await this.redrawChanges(element, element.children);
      else this.changes.fire(Object.assign(element, { node: nodes[at], children: undefined }));
    }
  }

  /**
   * A view that is declared in the Explorer starts collapsed, and opens five rows high. So ours is declared in a
   * container of its own, where it may ask for room, and is moved once. After that the user's layout stands.
   * The command is not public API: without it the view keeps its own icon in the Activity Bar.
   */
  private async moveToExplorer(): Promise<void> {
    const { globalState } = this.context;
    if (globalState.get(PLACED_KEY)) return;
    void globalState.update(PLACED_KEY, true);
    const move = { viewIds: [VIEW_ID], destinationId: 'workbench.view.explorer' };
    await vscode.commands.executeCommand('vscode.moveViews', move).then(undefined, () => undefined);
  }
}
