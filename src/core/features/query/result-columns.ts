import type { Job } from '../../base/job.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { TypeCategory } from '../../catalog/model.ts';
import { storedColumn, type DuckDb, type StoredRows, type TypedColumn } from './duckdb.ts';
import { convertersFrom } from './escapes.ts';
import type { Plan } from './plan.ts';
import { Relation, type RelationColumn } from './relation.ts';
import { describeType, spell, spellField } from './spelling.ts';
import type { Values } from './stored-table.ts';
import type { SyntaxNode } from './syntax.ts';

/** What DuckDB's own type does not tell of a result's column. */
export interface ResultColumn {
  name: string;
  typeName?: string;
  category?: TypeCategory;
  /** Pads text to this many characters. */
  width?: number;
}

const CALLS = new Map([
  ['count_star', 'count'],
  ['list_value', 'array'],
]);

/** The stored result of a query, spelled as PostgreSQL would. */
export async function resultRelation(
  database: DuckDb,
  stored: StoredRows,
  named: readonly ResultColumn[],
  job: Job,
): Promise<Relation> {
  const types = (await database.describe(`FROM ${stored.table}`, job)).map(({ type }) => type);
  const texts = types.map(({ id }, at) => (id === 'VARCHAR' || id === 'JSON' ? storedColumn(at) : undefined));
  const escapes = await convertersFrom('cell', database, stored, texts, job);
  const values: Values[] = [];
  const columns = types.map((type, at): RelationColumn => {
    const { name, typeName, category, width } = named[at]!;
    const padded = (value: string): string =>
      width === undefined ? value : `(${value} || repeat(' ', ${width} - length(${value})))`;
    const source = { column: storedColumn(at), type: type.sql };
    values.push({
      value: { ...source, of: (value) => value },
      text: { ...source, of: (value) => spell(padded(value), type) },
    });
    const field = { ...source, of: (value: string) => spellField(padded(value), type, escapes[at]!) };
    const described = describeType(type);
    return {
      name,
      typeName: typeName ?? described.typeName,
      category: category ?? described.category,
      field,
    };
  });
  return new Relation(database, stored, columns, (positions) =>
    Promise.resolve(positions.map((at) => values[at]!)),
  );
}

/** Gives the columns of a query in DuckDB's dialect the names and the padding that PostgreSQL would. */
export function resultColumns(plan: Plan, catalog: Catalog, described: TypedColumn[]): ResultColumn[] {
  const list = selectList(plan.syntax.root);
  const aligned = list.length === described.length && list.every((item) => item.class !== 'STAR');
  const names = distinct(described.map(({ name }, at) => (aligned ? nameOf(list[at]!, name) : name)));
  return described.map(({ name, type }, at) => {
    const item = aligned ? list[at] : undefined;
    const width = type.id === 'VARCHAR' ? paddedWidth(plan, catalog, name, item) : undefined;
    return { name: names[at]!, width, typeName: width === undefined ? undefined : `character(${width})` };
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
