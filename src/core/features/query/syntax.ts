import type { Job } from '../../base/job.ts';
import { quoteLiteral } from '../../base/quoting.ts';
import type { Span } from '../../base/text.ts';
import { tokenize, type Token } from '../../sql/tokens.ts';
import type { DuckDb } from './duckdb.ts';
import { byteSpans, SqlError } from './sql-error.ts';

/** What we read of the tree that DuckDB's `json_serialize_sql` gives. */
export interface SyntaxNode {
  type?: string;
  /** Set on expressions. */
  class?: string;
  alias?: string;
  query_location?: number;
  query_location_length?: number;
  qualified_name?: { path: string[] };
  column_names?: string[];
  column_name_alias?: string[];
  aliases?: string[];
  replace_list?: unknown[];
  rename_list?: unknown[];
  function_name?: string;
  is_operator?: boolean;
  type_name?: string;
  ref_type?: string;
  cte_name?: string;
  cte_map?: { map: { key: string; value: SyntaxNode }[] };
  literal?: { kind: string; text: string };
  select_list?: SyntaxNode[];
  children?: SyntaxNode[];
  child?: SyntaxNode;
  left?: SyntaxNode;
  function?: SyntaxNode;
  arguments?: { expression: SyntaxNode }[];
  using_columns?: string[];
  type_expr?: SyntaxNode;
  subquery_type?: string;
  subquery?: { node: SyntaxNode };
}

interface Parsed {
  error: boolean;
  error_type?: string;
  error_message?: string;
  location?: string;
  statements?: { node: SyntaxNode }[];
}

const QUERY_NODES = ['SELECT_NODE', 'SET_OPERATION_NODE', 'RECURSIVE_CTE_NODE', 'CTE_NODE'];

/** Those that make rows from their arguments alone. The others read files, run SQL or change the database. */
const TABLE_FUNCTIONS = [
  'unnest',
  'generate_series',
  'range',
  'repeat',
  'json_each',
  'json_tree',
  'pg_timezone_names',
  'duckdb_functions',
  'duckdb_keywords',
  'duckdb_settings',
];

/** Words that can be bare names in PostgreSQL and cannot in DuckDB. */
const RESERVED =
  `anti asof at by columns describe generated glob lambda map pivot positional qualify semi show struct
  summarize tuple unpack unpivot`.split(/\s+/);

export function childrenOf(node: object): SyntaxNode[] {
  return Object.values(node).filter(
    (value): value is SyntaxNode => typeof value === 'object' && value !== null,
  );
}

export function* descend(node: SyntaxNode): Generator<SyntaxNode> {
  yield node;
  for (const child of childrenOf(node)) yield* descend(child);
}

/** One query that only reads. */
export class Syntax {
  readonly nodes: SyntaxNode[];
  private readonly spans: ReturnType<typeof byteSpans>;

  private constructor(
    /** With `ONLY` and the closing semicolon blanked out, so positions are those of the original. */
    readonly sql: string,
    /** Those of the original. */
    readonly tokens: readonly Token[],
    readonly root: SyntaxNode,
  ) {
    this.nodes = [...descend(root)];
    this.spans = byteSpans(sql);
  }

  static async parse(database: DuckDb, original: string, job: Job): Promise<Syntax> {
    if (original.includes('\0')) throw new SqlError('The query has a zero byte in it.');
    const tokens = [...tokenize(original)];
    const sql = withoutExtras(original, tokens);
    const [row] = await database.run(`SELECT json_serialize_sql(${quoteLiteral(sql)})`, job);
    const parsed = JSON.parse(row![0]!) as Parsed;
    if (parsed.error_type === 'parser') {
      throw withKeywordHint(SqlError.reported(parsed.error_message!, sql, parsed.location), tokens);
    }
    if (parsed.error) throw notAQuery(tokens[0]);
    const [statement, another] = parsed.statements!;
    if (!statement) throw new SqlError('The query is empty.');
    if (another) {
      const second = tokens.find((token, at) => isSymbol(tokens[at - 1], ';') && !isSymbol(token, ';'));
      throw new SqlError('Run one query at a time.', second);
    }
    const syntax = new Syntax(sql, tokens, statement.node);
    syntax.refuseAllButReading();
    return syntax;
  }

  spanOf({
    query_location: start = Infinity,
    query_location_length: length = 0,
  }: SyntaxNode): Span | undefined {
    return start > Number.MAX_SAFE_INTEGER ? undefined : this.spans(start, length);
  }

  textOf({ start, end }: Span): string {
    return this.sql.slice(start, end);
  }

  /** The references to tables that no `WITH` around them explains. */
  tables(node: SyntaxNode = this.root, outer: readonly string[] = []): SyntaxNode[] {
    const visible = node.cte_name === undefined ? [...outer] : [...outer, node.cte_name.toLowerCase()];
    if (node.type === 'BASE_TABLE') {
      const { path } = node.qualified_name!;
      return path.length === 1 && visible.includes(path[0]!.toLowerCase()) ? [] : [node];
    }
    const found = (node.cte_map?.map ?? []).flatMap(({ key, value }) => {
      const inside = this.tables(value, visible);
      visible.push(key.toLowerCase());
      return inside;
    });
    const rest = childrenOf(node).filter((child) => child !== node.cte_map);
    return [...found, ...rest.flatMap((child) => this.tables(child, visible))];
  }

  private refuseAllButReading(): void {
    for (const node of this.nodes) {
      const { type } = node;
      if (typeof type !== 'string') continue;
      if (type.endsWith('_NODE') && !QUERY_NODES.includes(type)) throw notAQuery(this.tokens[0]);
      if (type === 'SHOW_REF' && ![...descend(node)].some((inner) => inner.type === 'SELECT_NODE')) {
        throw notAQuery(this.tokens[0]);
      }
      const name = type === 'TABLE_FUNCTION' ? (node.function?.function_name ?? '') : undefined;
      if (name !== undefined && !TABLE_FUNCTIONS.includes(name.toLowerCase())) {
        const hint = `These functions can stand in FROM: ${TABLE_FUNCTIONS.join(', ')}.`;
        throw new SqlError(
          `${name}() is refused: a query can read only the dump's tables.`,
          this.spanOf(node),
          hint,
        );
      }
    }
  }
}

export function isSymbol(token: Token | undefined, ...values: string[]): boolean {
  return (token?.kind === 'symbol' || token?.kind === 'word') && values.includes(token.value);
}

/** DuckDB has no `FROM ONLY`, and a query with a semicolon after it cannot be wrapped. */
function withoutExtras(sql: string, tokens: readonly Token[]): string {
  const last = tokens.findLastIndex((token) => !isSymbol(token, ';'));
  const first = tokens.findIndex((token) => !isSymbol(token, ';'));
  const extras = tokens.filter(
    (token, at) =>
      at > last ||
      at < first ||
      (isSymbol(token, 'only') && isSymbol(tokens[at - 1], 'from', 'join', 'table', ',', '(')),
  );
  return extras.reduce(
    (text, { start, end }) => text.slice(0, start) + ' '.repeat(end - start) + text.slice(end),
    sql,
  );
}

function withKeywordHint(error: SqlError, tokens: readonly Token[]): SqlError {
  const at = tokens.findIndex(({ end }) => end > (error.span?.start ?? Infinity));
  const before = at < 0 ? tokens.at(-1) : tokens[at - 1];
  const word = [tokens[at], before].find(
    (token) => isSymbol(token, ...RESERVED) && (token !== before || token?.value !== 'by'),
  );
  if (!word) return error;
  return new SqlError(
    error.message,
    error.span,
    `${word.value} is a keyword in DuckDB. As a name, write it "${word.value}".`,
  );
}

function notAQuery(first: Token | undefined): SqlError {
  const hint = 'SELECT, WITH, VALUES, FROM, DESCRIBE, SUMMARIZE, and PIVOT with an IN list can run.';
  return new SqlError("This statement is refused: a query can only read the dump's tables.", first, hint);
}
