import { quoteName, quoteQualified } from '../../base/quoting.ts';
import type { Span } from '../../base/text.ts';
import type { Token } from '../../sql/tokens.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { Table } from '../../catalog/model.ts';
import type { Scope } from '../../catalog/names.ts';
import { SqlError } from './sql-error.ts';
import { isSymbol, type Syntax, type SyntaxNode } from './syntax.ts';

/** A place where a query names a table of the dump. */
export interface Mention {
  span: Span;
  table: Table;
  withChildren: boolean;
}

/** The parts of the dotted name that starts at a token. */
export function pathAt(tokens: readonly Token[], at: number): Token[] {
  const token = tokens[at];
  if (token?.kind !== 'word' && token?.kind !== 'name') return [];
  return [token, ...(isSymbol(tokens[at + 1], '.') ? pathAt(tokens, at + 2) : [])];
}

/** Names are read from the text, since DuckDB's tree does not tell `"Orders"` from `Orders`. */
export function findMentions(syntax: Syntax, catalog: Catalog, scope: Scope): Mention[] {
  const mentions = new Map<number, Mention>();
  for (const node of syntax.tables()) {
    const at = locate(syntax, node);
    const path = pathAt(syntax.tokens, at);
    if (path.length === 0) {
      const name = node.qualified_name!.path.join('.');
      throw new SqlError(
        `"${name}" is refused: a query can read only the dump's tables.`,
        syntax.spanOf(node),
      );
    }
    const span = { start: path[0]!.start, end: path.at(-1)!.end };
    const table = findTable(catalog, path, scope, span);
    mentions.set(at, {
      span,
      table,
      withChildren: !isSymbol(syntax.tokens[at - (isSymbol(syntax.tokens[at - 1], '(') ? 2 : 1)], 'only'),
    });
  }
  return [...mentions.values()];
}

function locate(syntax: Syntax, node: SyntaxNode): number {
  const { tokens } = syntax;
  const wanted = node.qualified_name!.path.join('\0').toLowerCase();
  const span = syntax.spanOf(node);
  return tokens.findIndex((token, at) => {
    // The tree has no position for the name in `DESCRIBE name` and its like.
    const placed = span
      ? token.start >= span.start && token.start < span.end
      : isSymbol(tokens[at - 1], 'describe', 'desc', 'show', 'summarize', 'table', 'only');
    return (
      placed &&
      pathAt(tokens, at)
        .map(({ value }) => value.toLowerCase())
        .join('\0') === wanted
    );
  });
}

/** As PostgreSQL would; failing that, the one table of that name in any schema, or in any case. */
function findTable(catalog: Catalog, path: readonly Token[], scope: Scope, span: Span): Table {
  const [name, schema, database = scope.database] = path.map(({ value }) => value).reverse();
  const schemaOf = (table: Table): string => table.schema || 'public';
  const matching = (fold: (name: string) => string): Table[] => {
    const same = (own: string, given = own): boolean => fold(own) === fold(given);
    const named = catalog.tables.filter(
      (table) =>
        same(table.name, name) &&
        same(schemaOf(table), schema) &&
        same(table.database ?? database ?? '', database),
    );
    const near = [scope.schema, 'public'].map((preferred) =>
      named.filter((table) => schemaOf(table) === preferred),
    );
    return near.find((tables) => tables.length > 0) ?? named;
  };
  const exact = matching((text) => text);
  const found = exact.length > 0 ? exact : matching((text) => text.toLowerCase());
  if (found.length === 1) return found[0]!;

  const written = path.map(({ value }) => value).join('.');
  if (found.length > 1) {
    throw new SqlError(
      `"${written}" names ${found.length} tables.`,
      span,
      `Write one of: ${fullNames(found)}.`,
    );
  }
  const stem = name!.toLowerCase().slice(0, Math.max(3, name!.length - 2));
  const alike = catalog.tables.filter((table) => table.name.toLowerCase().startsWith(stem));
  const hint = alike.length > 0 ? `Did you mean ${fullNames(alike)}?` : undefined;
  throw new SqlError(`The dump has no table "${written}".`, span, hint);
}

function fullNames(tables: readonly Table[]): string {
  const names = tables.slice(0, 8).map(({ database, schema, name }) => {
    return (database === undefined ? '' : `${quoteName(database)}.`) + quoteQualified(schema, name);
  });
  return names.join(', ');
}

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
