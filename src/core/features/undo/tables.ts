import type { ForeignKey, Key, Table } from '../../catalog/model.ts';
import { withPartitions } from '../../script/family.ts';
import { tokenize } from '../../sql/tokens.ts';

/**
 * Whether no partition has keys of its own. Rows are then changed through the root, as the partitions may have changed
 * since.
 */
export function sharesKeys(root: Table): boolean {
  const hasOwnKeys = (part: Table): boolean =>
    (root.keys.length === 0 && part.keys.length > 0) ||
    part.foreignKeys.some(({ inherited }) => !inherited) ||
    part.referencedBy.some(({ target }) => target === part);
  return !withPartitions(root).slice(1).some(hasOwnKeys);
}

export function isNotNull(table: Table, { columns }: Pick<Key, 'columns'>): boolean {
  return table.columns.every(({ name, notNull }) => notNull || !columns.includes(name));
}

/** Whether a key tells each row from every other. */
export function hasIdentity(table: Table): boolean {
  return table.keys.some((key) => isNotNull(table, key));
}

export function isGenerated(table: Table, name: string): boolean {
  return table.columns.some((column) => column.name === name && column.generated !== undefined);
}

/** The best key to find a live row by, of those that a change of the columns `changed` leaves alone. */
export function matchKeyOf(table: Table, changed: readonly string[]): Key | undefined {
  const affected = table.columns
    .filter(
      ({ name, generated }) =>
        changed.includes(name) || [...tokenize(generated ?? '')].some(({ value }) => changed.includes(value)),
    )
    .map(({ name }) => name);
  const keys = table.keys.filter(({ columns }) => !overlaps(columns, affected));
  return keys.find((key) => isNotNull(table, key)) ?? keys[0];
}

export function overlaps(a: readonly string[], b: readonly string[]): boolean {
  return a.some((name) => b.includes(name));
}

export function cascades({ onDelete, notEnforced }: ForeignKey): boolean {
  return !notEnforced && onDelete?.action === 'cascade';
}

/** Whether a DELETE leaves the referring rows, with NULL or a default for a link. */
export function clears({ onDelete, notEnforced }: ForeignKey): boolean {
  return !notEnforced && onDelete !== undefined && onDelete.action !== 'cascade';
}
