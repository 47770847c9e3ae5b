import type { ForeignKey, Table } from '../../catalog/model.ts';

/** The tables of a diagram, and the keys between them. */
export interface Selection {
  tables: Table[];
  keys: ForeignKey[];
  /** Tables that belong in it but are past the bounds. */
  leftOut: number;
}

/** Layout time grows steeply with size, and nobody can read a larger picture. */
export const MAX_TABLES = 120;
const MAX_KEYS = 240;

/** A partition's copy of its parent's key says nothing new. */
function declaredKeys(table: Table): ForeignKey[] {
  return table.foreignKeys.filter((key) => !key.inherited);
}

function neighbours(table: Table): Table[] {
  const targets = table.foreignKeys.flatMap((key) => key.target ?? []);
  return [...targets, ...table.referencedBy.map((key) => key.table)];
}

/** A table and those within `depth` foreign keys of it, in either direction. The nearest are kept. */
export function selectNeighbours(centre: Table, depth: number): Selection {
  const found = new Set([centre]);
  let edge = [centre];
  for (let step = 0; step < depth && edge.length > 0; step++) {
    edge = [...new Set(edge.flatMap(neighbours))].filter((table) => !found.has(table));
    for (const table of edge) found.add(table);
  }
  return bounded([...found], (table) => (table === centre ? [...table.foreignKeys] : declaredKeys(table)));
}

/** The tables of a schema and those that they refer to. The best connected are kept. */
export function selectSchema(tables: readonly Table[]): Selection {
  const own = tables.filter(
    (table) =>
      (table.kind === 'table' || table.kind === 'foreign table') &&
      (!table.isPartition || declaredKeys(table).length > 0),
  );
  const degrees = new Map(own.map((table) => [table, neighbours(table).length]));
  const ranked = own.toSorted((a, b) => degrees.get(b)! - degrees.get(a)!);
  const targets = own.flatMap(declaredKeys).flatMap((key) => key.target ?? []);
  return bounded([...new Set([...ranked, ...targets])], declaredKeys);
}

/** Takes tables in order while they fit. Every key between two that are taken is shown. */
function bounded(wanted: Table[], keysOf: (table: Table) => ForeignKey[]): Selection {
  const keysWithin = (tables: Table[]): ForeignKey[] => {
    const taken = new Set(tables);
    return tables.flatMap(keysOf).filter((key) => key.target && taken.has(key.target));
  };
  const tables = wanted.slice(0, MAX_TABLES);
  while (tables.length > 1 && keysWithin(tables).length > MAX_KEYS) tables.pop();
  return { tables, keys: keysWithin(tables), leftOut: wanted.length - tables.length };
}
