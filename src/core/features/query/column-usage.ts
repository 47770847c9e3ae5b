import { isSymbol, type Syntax } from './syntax.ts';

/** What a query does with the columns of a name. */
export interface ColumnUsage {
  /** Errs towards yes, which costs only a check of the column's values. */
  uses: (column: string) => boolean;
  /** Whether they stand nowhere but before `->>`. Errs towards no. */
  onlyExtractsFrom: (column: string) => boolean;
}

export function columnUsage({ nodes, tokens }: Syntax): ColumnUsage {
  const rowNames = new Set(
    nodes
      .filter((node) => node.type === 'BASE_TABLE')
      .map((node) => (node.alias || node.qualified_name!.path.at(-1)!).toLowerCase()),
  );
  // DuckDB reads `t.to_json()` as `to_json(t)`.
  const callsOnRow = tokens.some(
    ({ value }, at) =>
      rowNames.has(value.toLowerCase()) && isSymbol(tokens[at + 1], '.') && isSymbol(tokens[at + 3], '('),
  );
  const usesAll =
    callsOnRow ||
    nodes.some(
      (node) =>
        node.class === 'STAR' ||
        node.class === 'POSITIONAL_REFERENCE' ||
        node.ref_type === 'NATURAL' ||
        node.type === 'PIVOT' ||
        (node.type === 'BASE_TABLE' && node.column_name_alias!.length > 0) ||
        rowNames.has(node.column_names?.at(-1)?.toLowerCase() ?? ''),
    );
  const words = new Set(tokens.map(({ value }) => value.toLowerCase()));
  const extracted = new Set(
    nodes.map((node) => node.function_name === '->>' && node.arguments?.[0]?.expression),
  );
  const otherwiseUsed = new Set(
    nodes
      .flatMap((node) => (extracted.has(node) ? [] : (node.column_names ?? node.using_columns ?? [])))
      .map((name) => name.toLowerCase()),
  );
  return {
    uses: (column) => usesAll || words.has(column.toLowerCase()),
    onlyExtractsFrom: (column) => !usesAll && !otherwiseUsed.has(column.toLowerCase()),
  };
}
