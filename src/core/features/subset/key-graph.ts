import type { Table } from '../../catalog/model.ts';
import { rootOf, withPartitions } from '../../script/family.ts';
import type { SubsetKey } from './added-keys.ts';
import { components, type Component } from './components.ts';

/** The declared keys, with those that the user adds or does not want followed. Tables are the roots of partitions. */
export class KeyGraph {
  constructor(
    private readonly added: readonly SubsetKey[] = [],
    private readonly noFollow: readonly SubsetKey[] = [],
  ) {}

  keysFrom(root: Table): SubsetKey[] {
    const declared = withPartitions(root).flatMap((table) =>
      table.foreignKeys.filter((key) => !key.inherited),
    );
    return [...declared, ...this.added.filter((key) => rootOf(key.table) === root)];
  }

  /** Whether the rows that refer to a taken row are taken. What a taken row refers to always is, or it would not load. */
  leadsDown(key: SubsetKey): boolean {
    return !this.noFollow.some(
      ({ table, targetName, columns }) =>
        table === key.table && targetName === key.targetName && columns.join('\0') === key.columns.join('\0'),
    );
  }

  /** All tables that a search can reach. What is referred to comes first. */
  reachableFrom(starts: readonly Table[], whole: readonly Table[]): Component<Table>[] {
    const below = new Set(starts.map(rootOf));
    for (const table of below)
      for (const key of this.keysTo(table)) if (this.leadsDown(key)) below.add(rootOf(key.table));
    return components(new Set([...below, ...whole.map(rootOf)]), (root) =>
      this.keysFrom(root).flatMap(({ target }) => (target ? rootOf(target) : [])),
    );
  }

  private keysTo(root: Table): SubsetKey[] {
    const declared = withPartitions(root).flatMap((table) => table.referencedBy);
    return [...declared, ...this.added.filter((key) => rootOf(key.target!) === root)];
  }
}
