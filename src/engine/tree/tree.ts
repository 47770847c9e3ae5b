import type { Entry } from '../../core/archive/entry.ts';
import { DumpError } from '../../core/base/errors.ts';
import { formatBytes, plural } from '../../core/base/format.ts';
import { catalogOf } from '../../core/catalog/catalog.ts';
import { knownCount } from '../../core/rows/counts.ts';
import type { Selection } from '../../protocol/extract.ts';
import type { TreeNode, TreeOrder, TreePath } from '../../protocol/tree.ts';
import type { DumpSession } from '../dump-session.ts';
import type { Branch } from './branch.ts';
import { GroupedOutline, mainEntry, partitionParent, tocOutline } from './outline.ts';
import { hasRows, ownTable, targetOf } from './targets.ts';

/** The tree of a dump's entries, with what is known of their sizes and damage. */
export class Tree {
  private readonly outlines = new Map<TreeOrder, { entries: number; roots: Branch[] }>();

  constructor(private readonly session: DumpSession) {}

  children(order: TreeOrder, path: TreePath): Promise<TreeNode[]> {
    const branches = path.length > 0 ? this.branchAt(order, path)?.children?.() : this.roots(order);
    const damage = this.damage(order);
    return Promise.all(
      (branches ?? []).map((branch) => this.node(order, branch, [...path, branch.key], damage)),
    );
  }

  locate(order: TreeOrder, entry: Entry): Promise<TreeNode[]> {
    const holders = this.holders(order, entry);
    const trail: Branch[] = [];
    for (let level = this.roots(order); trail.at(-1)?.entry !== holders[0];) {
      // The nearest parent first: a sequence is listed on its own as well as beneath its table.
      const next = holders
        .map((holder) => level.find((branch) => branch.members.includes(holder)))
        .find(Boolean);
      if (!next) break;
      trail.push(next);
      level = next.children?.() ?? [];
    }
    const path = trail.map((branch) => branch.key);
    const damage = this.damage(order);
    return Promise.all(trail.map((branch, at) => this.node(order, branch, path.slice(0, at + 1), damage)));
  }

  selection(order: TreeOrder, paths: TreePath[]): Selection {
    const branches = paths.flatMap((path) => this.branchAt(order, path) ?? []);
    const database = branches[0]?.selection?.database;
    if (branches.length === 1 && branches[0]!.selection) return branches[0]!.selection;
    if (
      branches.length > 1 &&
      branches.every(({ selection }) => selection?.schemas && selection.database === database)
    ) {
      return { schemas: branches.flatMap(({ selection }) => selection?.schemas ?? []), database };
    }
    const ids = branches.flatMap(
      ({ selection, members, entry }) =>
        selection?.ids ?? (members.length > 0 ? members.map(({ id }) => id) : (entry?.id ?? [])),
    );
    if (ids.length === 0) throw new DumpError('not-found', 'What was chosen is no longer in the tree.');
    return { ids: [...new Set(ids)] };
  }

  private roots(order: TreeOrder): Branch[] {
    const { archive } = this.session;
    let outline = this.outlines.get(order);
    if (outline?.entries !== archive.entries.length) {
      const roots = order === 'toc' ? tocOutline(archive) : new GroupedOutline(archive).roots();
      this.outlines.set(order, (outline = { entries: archive.entries.length, roots }));
    }
    return outline.roots;
  }

  private branchAt(order: TreeOrder, path: TreePath): Branch | undefined {
    let branch: Branch | undefined;
    for (const key of path) {
      branch = (branch ? branch.children?.() : this.roots(order))?.find((child) => child.key === key);
      if (!branch) break;
    }
    return branch;
  }

  /** The entries of the node that shows this entry and of its ancestors, nearest first. */
  private holders(order: TreeOrder, entry: Entry): Entry[] {
    if (order === 'toc') return [entry];
    let table = catalogOf(this.session.archive).tableOf(entry);
    const holders = table && entry.hasData ? [] : [entry];
    for (; table; table = partitionParent(table)) holders.push(mainEntry(table));
    return holders;
  }

  /** Damage by the entries whose nodes should show it. */
  private damage(order: TreeOrder): Map<Entry, DumpError> {
    const marks = new Map<Entry, DumpError>();
    for (const error of this.session.problems) {
      const entry = error.details.entry && this.session.archive.entry(error.details.entry.id);
      for (const holder of entry ? this.holders(order, entry) : [])
        if (!marks.has(holder)) marks.set(holder, error);
    }
    return marks;
  }

  private async node(
    order: TreeOrder,
    branch: Branch,
    path: TreePath,
    damage: Map<Entry, DumpError>,
  ): Promise<TreeNode> {
    const { archive } = this.session;
    const { role, label, description, tooltip, icon, entry, members } = branch;
    const node: TreeNode = { path, role, label, description, tooltip, icon };
    if (branch.children) node.children = branch.expanded ? 'expanded' : 'collapsed';
    if (role === 'schema') node.scope = { schema: label, database: branch.selection?.database };
    if (entry) node.target = targetOf(archive, entry);
    const damaged = damage.size > 0 ? members.find((member) => damage.has(member)) : undefined;
    node.damage = damaged && damage.get(damaged)?.describe();
    if (!entry || role !== 'entry') return node;

    const table = ownTable(archive, entry);
    if (table && hasRows(table)) node.role = 'table';
    const stored =
      table && order === 'grouped'
        ? [table, ...(table.children.length > 0 && table.partitioned ? table.descendants : [])].flatMap(
            ({ data }) => data,
          )
        : [entry];
    const { size, rows } = await this.measure(stored.filter(({ hasData }) => hasData));
    const owner = entry.text('owner');
    node.description = [description, size].filter(Boolean).join(' · ') || undefined;
    node.tooltip = [
      `${entry.type} ${entry.qualifiedName}`,
      `entry ${entry.id}`,
      owner && `owner ${owner}`,
      rows,
      size && `${size} stored`,
    ]
      .filter(Boolean)
      .join(' · ');
    return node;
  }

  /** Gives a total only when every part of it is known. It never reads the dump. */
  private async measure(entries: Entry[]): Promise<{ size?: string; rows?: string }> {
    const { archive } = this.session;
    if (entries.length === 0) return {};
    let bytes = 0;
    let rows = 0;
    for (const entry of entries) {
      const count = await knownCount(archive, entry);
      // Data that is missing has no size, and must not look like an empty table.
      const counted = count?.error && count.storedBytes === 0 ? undefined : count?.storedBytes;
      bytes += archive.knownExtent(entry)?.length ?? counted ?? NaN;
      rows += count && !count.error ? count.rows : NaN;
    }
    return {
      size: Number.isNaN(bytes) ? undefined : formatBytes(bytes),
      rows: Number.isNaN(rows) ? undefined : plural(rows, 'row'),
    };
  }
}
