import type { Entry } from '../archive/entry.ts';
import { declarationsOf } from './declarations.ts';
import type { Table } from './model.ts';
import type { Names } from './names.ts';
import { append } from '../base/lists.ts';
import { lineage } from './relations.ts';

/** In an archive, only these name a parent. A plain dump may have been written by anyone. */
const WITH_PARENTS = new Set(['TABLE', 'FOREIGN TABLE', 'TABLE ATTACH']);
const NAMES_A_PARENT = /\binherits?\b|\bpartition\s+of\b|\battach\s+partition\b/i;

/** Which tables inherit from which, or are their partitions. It is fed entries in order. */
export class Inheritance {
  readonly parents = new Map<Table, Table[]>();
  readonly children = new Map<Table, Table[]>();

  constructor(private readonly tables: Names<Table>) {}

  add(entry: Entry): void {
    if (!entry.inScript && !WITH_PARENTS.has(entry.type)) return;
    if (!NAMES_A_PARENT.test(entry.raw('sql') ?? '')) return;
    for (const declared of declarationsOf(entry)) {
      const child = this.tables.resolve(entry, declared.table);
      for (const name of declared.parents) {
        const parent = this.tables.resolve(entry, name);
        if (child && parent) this.link(child, parent);
      }
    }
  }

  private link(child: Table, parent: Table): void {
    const parentsOf = (table: Table): Table[] => this.parents.get(table) ?? [];
    if (lineage(parent, parentsOf).has(child) || parentsOf(child).includes(parent)) return;
    append(this.parents, child, parent);
    append(this.children, parent, child);
  }
}
