import type { Entry } from '../../core/archive/entry.ts';
import { formatCount } from '../../core/base/format.ts';
import type { Selection } from '../../protocol/extract.ts';
import type { TreeNode } from '../../protocol/tree.ts';

/** A node of the tree before it is measured. Its children are made when they are first asked for. */
export interface Branch extends Pick<TreeNode, 'role' | 'label' | 'description' | 'tooltip' | 'icon'> {
  /** Distinct among its siblings, and the same as a plain dump grows. */
  key: string;
  /** What a click on it shows. */
  entry?: Entry;
  /** The entries that it selects, without tables' indexes, constraints and the like. */
  members: readonly Entry[];
  /** The same selection as `members`, in a form that pg_restore's flags can express. */
  selection?: Selection;
  children?: () => Branch[];
  expanded?: boolean;
}

/** VS Code freezes on a node with tens of thousands of children. */
const BUCKET = 1000;

export function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => (made ??= make());
}

/** Makes a branch of each item, under a level of buckets if there are many. */
export function bucketed<T>(
  items: readonly T[],
  toBranch: (item: T) => Branch,
  membersOf: (item: T) => readonly Entry[],
): Branch[] {
  if (items.length <= BUCKET) return items.map(toBranch);
  return Array.from({ length: Math.ceil(items.length / BUCKET) }, (_, index) => {
    const start = index * BUCKET;
    const slice = items.slice(start, start + BUCKET);
    return {
      key: `bucket ${index}`,
      role: 'group',
      label: `${toBranch(slice[0]!).label} … ${toBranch(slice.at(-1)!).label}`,
      description: `${formatCount(start + 1)}–${formatCount(start + slice.length)}`,
      icon: 'folder',
      members: slice.flatMap(membersOf),
      children: once(() => slice.map(toBranch)),
    };
  });
}
