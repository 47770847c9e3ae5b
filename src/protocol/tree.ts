import type { EntryLabel } from './dump.ts';

export type ViewName =
  | 'overview'
  | 'data'
  | 'definition'
  | 'search'
  | 'query'
  | 'diagram'
  | 'largeObjects'
  | 'statistics'
  | 'verify'
  | 'safeCopy'
  | 'compare'
  | 'history';

export type TreeOrder = 'grouped' | 'toc';

/** The keys of the nodes from the root down to one node. */
export type TreePath = string[];

export interface TreeNode {
  path: TreePath;
  /** `table` has rows; `group` is a heading or a bucket. Menus go by this. */
  role: 'database' | 'schema' | 'group' | 'table' | 'entry' | 'column';
  label: string;
  description?: string;
  tooltip?: string;
  icon: string;
  children?: 'collapsed' | 'expanded';
  /** What a click shows. */
  target?: Target;
  /** The name of a schema, for the views that show one. */
  scope?: { schema: string; database?: string };
  damage?: string;
}

export interface Target {
  entry: number;
  /** The views that can show it, best first. */
  views: ViewName[];
  /** Added to the args that the view has for this entry. */
  args?: object;
}

export interface Match extends EntryLabel {
  file?: string;
}
