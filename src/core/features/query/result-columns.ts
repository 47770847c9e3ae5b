import type { Catalog } from '../../catalog/catalog.ts';
import { storedColumn, type TypedColumn, type ValueType } from './duckdb.ts';
import type { Plan } from './plan.ts';
import type { RelationColumn } from './relation.ts';
import { describeType, spell, spellField } from './spelling.ts';
import type { SyntaxNode } from './syntax.ts';

const CALLS = new Map([
  ['count_star', 'count'],
  ['list_value', 'array'],
]);

/** The columns of a stored result: `named` as the query has them, `stored` as its table does. */
export function resultColumns(
  plan: Plan,
  catalog: Catalog,
  named: TypedColumn[],
  stored: TypedColumn[],
): RelationColumn[] {
  const list = selectList(plan.syntax.root);
  const aligned = list.length === named.length && list.every((item) => item.class !== 'STAR');
  const names = distinct(named.map(({ name }, at) => (aligned ? nameOf(list[at]!, name) : name)));
  return stored.map(({ type }, at): RelationColumn => {
    const value = storedColumn(at);
    const width =
      type.id === 'VARCHAR'
        ? paddedWidth(plan, catalog, named[at]!.name, aligned ? list[at] : undefined)
        : undefined;
    const values = (): Promise<{ value: string; order: string[] }> =>
      Promise.resolve({ value, order: [value] });
    if (width === undefined)
      return { name: names[at]!, ...describeType(type), field: spellField(value, type), values };
    return {
      name: names[at]!,
      typeName: `character(${width})`,
      category: 'text',
      field: padded(value, type, width),
      values,
    };
  });
}

function selectList(node: SyntaxNode | undefined): SyntaxNode[] {
  return node ? (node.select_list ?? selectList(node.left ?? node.children?.[0])) : [];
}

/** PostgreSQL's names for columns. DuckDB's would repeat the expression, edits and all. */
function nameOf(item: SyntaxNode, own: string): string {
  if (item.alias || item.class === 'COLUMN_REF') return own;
  if (item.class === 'CAST') return nameOf(item.child!, item.child!.column_names?.at(-1) ?? own);
  if (item.subquery_type === 'SCALAR') {
    const [inner] = selectList(item.subquery?.node);
    if (inner) return nameOf(inner, inner.alias || (inner.column_names?.at(-1) ?? own));
  }
  if (item.function_name && !item.is_operator) return CALLS.get(item.function_name) ?? item.function_name;
  return item.class === 'CASE' ? 'case' : item.type === 'OPERATOR_COALESCE' ? 'coalesce' : '?column?';
}

/** JSON and Parquet need each name once, whatever its case. */
export function distinct(names: readonly string[]): string[] {
  const given = new Set(names.map((name) => name.toLowerCase()));
  const taken = new Set<string>();
  return names.map((name) => {
    let unique = name;
    const clashes = (folded: string): boolean => taken.has(folded) || (unique !== name && given.has(folded));
    for (let copy = 2; clashes(unique.toLowerCase()); copy++) unique = `${name}_${copy}`;
    taken.add(unique.toLowerCase());
    return unique;
  });
}

/** The length of a `character(n)` column, if a result's column can only be that one. */
function paddedWidth(
  { syntax, sources }: Plan,
  catalog: Catalog,
  own: string,
  item: SyntaxNode | undefined,
): number | undefined {
  const name = (item ? item.column_names?.at(-1) : own)?.toLowerCase();
  const renames = (node: SyntaxNode): boolean =>
    node.type === 'SET_OPERATION_NODE' ||
    [node.column_name_alias, node.aliases, node.replace_list, node.rename_list].some(
      (list) => list?.length,
    ) ||
    (node !== item && node.class !== undefined && node.alias?.toLowerCase() === name);
  if (sources.some((source) => source.plan) || syntax.nodes.some(renames)) return undefined;
  const widths = sources.flatMap(({ table }) =>
    table.columns
      .filter((column) => column.name.toLowerCase() === name)
      .map((column) => catalog.baseType(column.type, table))
      .map((type) => (type.name === 'character' ? type.modifiers[0] : undefined)),
  );
  return new Set(widths).size === 1 ? widths[0] : undefined;
}

function padded(value: string, type: ValueType, width: number): string {
  return `dumpscope_field(${spell(value, type)} || repeat(' ', ${width} - length(${value})))`;
}
