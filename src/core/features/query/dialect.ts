import { alwaysQuoteName } from '../../base/quoting.ts';
import type { Span } from '../../base/text.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { BaseType, Table } from '../../catalog/model.ts';
import type { Scope } from '../../catalog/names.ts';
import { conversionOf, isOpenNumeric } from './conversions.ts';
import type { Edit } from './edited-sql.ts';
import { TEXT_NUMERIC } from './macros.ts';
import { childrenOf, descend, isSymbol, type Syntax, type SyntaxNode } from './syntax.ts';

// Some SQL is valid in both dialects and means something else in each. These edits keep PostgreSQL's meaning.

/** A query with its tables, and the queries of its views. */
interface Query {
  syntax: Syntax;
  sources: readonly { table: Table; plan?: Omit<Query, 'catalog'> }[];
  catalog: Catalog;
}

const PICKS_AN_ARGUMENT = /^(min|max|greatest|least)$/;
const LIKE_OPERATORS = new Map([
  ['~~', 'LIKE'],
  ['!~~', 'NOT LIKE'],
  ['~~*', 'ILIKE'],
  ['!~~*', 'NOT ILIKE'],
]);

const TEXT_FUNCTION =
  /^(->>?|\|\||json_.*|regexp_.*|replace|translate|[lrb]?trim|substr(ing)?|left|right|split_part|nullif)$/;

export function dialectEdits(query: Query, scope: Scope): Edit[] {
  const { syntax } = query;
  return syntax.nodes.flatMap((node) => {
    if (node.class === 'CAST') return castEdits(query, node, scope);
    if (LIKE_OPERATORS.has(node.function_name!)) return likeEdits(syntax, node);
    const compares =
      node.class === 'BETWEEN' || (node.class !== undefined && node.type!.startsWith('COMPARE_'));
    return literalEdits(query, compares ? childrenOf(node).flat() : choicesOf(node));
  });
}

function stringOf(node: SyntaxNode): string | undefined {
  return node.literal?.kind === 'STRING' ? node.literal.text : undefined;
}

function castEdits({ syntax, catalog }: Query, cast: SyntaxNode, scope: Scope): Edit[] {
  let element = cast.type_expr;
  while (element?.type_name === 'list') element = element.children?.[0];
  const span = element && syntax.spanOf(element);
  if (!element || !span) return [];
  const written = syntax.textOf(span).replace(/(\s*\[\d*\])+$/, '');
  const retype = (text: string): Edit[] => [{ start: span.start, end: span.start + written.length, text }];
  const type = catalog.baseType(written, scope);

  if (isOpenNumeric(type) && type.modifiers.length === 0 && type.dimensions === 0) {
    return (element === cast.type_expr && numericEdits(syntax, cast, span)) || retype(TEXT_NUMERIC);
  }
  if (type.name === 'bytea' && !type.domain) return byteaEdits(syntax, cast.child!);
  const foreign = type.domain || type.labels || /^(jsonb|float)$|citext$/i.test(written);
  return foreign ? retype(conversionOf(type).type) : [];
}

/** A cast to `numeric` becomes a call that keeps the scale of its argument. */
function numericEdits(syntax: Syntax, cast: SyntaxNode, type: Span): Edit[] | undefined {
  const { tokens } = syntax;
  const whole = syntax.spanOf(cast);
  const typeAt = tokens.findIndex((token) => token.start === type.start);
  const joint = tokens[typeAt - 1];
  if (!whole || !joint || syntax.textOf(whole).toLowerCase().startsWith('try_cast')) return undefined;

  const literal = stringOf(cast.child!);
  const unquoted = /^-?\d+(\.\d+)?$/.test(literal ?? '')
    ? [{ ...syntax.spanOf(cast.child!)!, text: literal! }]
    : [];
  // DuckDB cannot pick an overload for an aggregate, so there is a choice only where text is likely.
  const macro = mayBeText(cast.child!) ? 'dumpscope_any_numeric' : 'dumpscope_numeric';
  const tail = { start: joint.start, end: type.end };
  if (isSymbol(joint, 'as')) {
    const call = { start: whole.start, end: whole.start + 'cast'.length, text: macro };
    return [call, ...unquoted, { ...tail, text: '' }];
  }
  if (!isSymbol(joint, '::')) return undefined;
  const start = operandStart(syntax, cast.child!, typeAt - 1);
  return [{ start, end: start, text: ` ${macro}(` }, ...unquoted, { ...tail, text: ')' }];
}

function mayBeText({ class: kind, function_name: name = '' }: SyntaxNode): boolean {
  return ['COLUMN_REF', 'CONSTANT', 'CAST'].includes(kind!) || TEXT_FUNCTION.test(name);
}

/** Where an expression that ends before a token starts. The tree leaves out the brackets around it. */
function operandStart(syntax: Syntax, operand: SyntaxNode, end: number): number {
  const { tokens } = syntax;
  const first = [...descend(operand)].reduce(
    (least, node) => Math.min(least, syntax.spanOf(node)?.start ?? least),
    Infinity,
  );
  let at = end;
  for (let open = 0; at > 0 && (open > 0 || tokens[at]!.start > first);) {
    at--;
    open += isSymbol(tokens[at], ')') ? 1 : isSymbol(tokens[at], '(') ? -1 : 0;
  }
  return tokens[at]!.start;
}

/** In DuckDB `\x` starts one byte, not all of them. */
function byteaEdits(syntax: Syntax, node: SyntaxNode): Edit[] {
  const [, digits] = /^\\x((?:[\da-f]{2})*)$/i.exec(stringOf(node) ?? '') ?? [];
  return digits === undefined
    ? []
    : [{ ...syntax.spanOf(node)!, text: `'${digits.replace(/../g, '\\x$&')}'` }];
}

/** PostgreSQL reads a literal as the type of the column that it is compared with. */
function literalEdits(query: Query, operands: readonly SyntaxNode[]): Edit[] {
  const { syntax } = query;
  if (!operands.some((operand) => stringOf(operand) !== undefined)) return [];
  const typed = operands.find((operand) => typesOfNames(query, namesIn(operand)).length > 0);
  if (!typed) return [];
  const candidates = typesOfNames(query, namesIn(typed));
  const all = (test: (type: BaseType) => boolean): boolean =>
    candidates.every((type) => type.dimensions === 0 && test(type));
  // Only the column itself knows whether its values fitted their type, or stayed text.
  const column = typed.column_names?.map(alwaysQuoteName).join('.');

  return operands.flatMap((operand): Edit[] => {
    const [text, span] = [stringOf(operand), syntax.spanOf(operand)];
    if (text === undefined || !span) return [];
    const written = syntax.textOf(span);
    const put = (sql: string): Edit[] => [{ ...span, text: ` ${sql}` }];
    if (all(({ name }) => name === 'bytea')) return byteaEdits(syntax, operand);
    if (all(({ name }) => name === 'character')) return put(`rtrim(${written}, ' ')`);
    // DuckDB would round the text to the column's scale.
    if (all(({ name }) => name === 'numeric') && /^-?\d+\.\d+$/.test(text))
      return put(column ? `dumpscope_like_column(${column}, ${written}, ${text})` : `(${text})`);
    if (!all(({ labels }) => labels !== undefined)) return [];
    if (column) return put(`cast_to_type(${written}, ${column})`);
    const [type, another] = new Set(candidates.map((candidate) => conversionOf(candidate).type));
    return another || !candidates[0]!.labels!.includes(text) ? [] : put(`CAST(${written} AS ${type})`);
  });
}

/** DuckDB's `LIKE` has no escape character unless it is given one. */
function likeEdits(syntax: Syntax, call: SyntaxNode): Edit[] {
  const keyword = LIKE_OPERATORS.get(call.function_name!)!;
  const span = syntax.spanOf(call);
  const pattern = call.arguments?.[1]?.expression;
  const mayEscape = (node: SyntaxNode): boolean =>
    node.class === 'COLUMN_REF' || !!stringOf(node)?.includes('\\');
  if (!span || !call.is_operator || !pattern || ![...descend(pattern)].some(mayEscape)) return [];
  const escape = { start: span.end, end: span.end, text: ` ESCAPE '\\'` };
  if (!syntax.textOf(span).startsWith(call.function_name!)) return [escape];
  return [{ start: span.start, end: span.start + call.function_name!.length, text: ` ${keyword} ` }, escape];
}

/** The values that a call such as `max` or `coalesce` picks one of; nothing for any other expression. */
function choicesOf(node: SyntaxNode): SyntaxNode[] {
  if (node.type === 'OPERATOR_COALESCE') return node.children ?? [];
  const picks = PICKS_AN_ARGUMENT.test(node.function_name ?? '');
  return picks ? (node.arguments ?? []).map(({ expression }) => expression) : [];
}

function namesIn(node: SyntaxNode): string[] {
  if (node.class === 'COLUMN_REF') return [node.column_names!.at(-1)!.toLowerCase()];
  return choicesOf(node).flatMap(namesIn);
}

/** The types of the dump's columns that some names may stand for. They are followed through aliases and views. */
function typesOfNames({ syntax, sources, catalog }: Query, given: Iterable<string>): BaseType[] {
  const names = new Set(given);
  for (const name of names) {
    const aliased = syntax.nodes.filter((node) => node.alias?.toLowerCase() === name);
    for (const original of aliased.flatMap(namesIn)) names.add(original);
  }
  return sources.flatMap(({ table, plan }) =>
    plan
      ? typesOfNames({ ...plan, catalog }, names)
      : table.columns
          .filter(({ name }) => names.has(name.toLowerCase()))
          .map(({ type }) => catalog.baseType(type, table)),
  );
}
