import { alwaysQuoteName } from '../../base/quoting.ts';
import type { Span } from '../../base/text-position.ts';
import type { BaseType } from '../../catalog/model.ts';
import type { Edit } from './edited-sql.ts';
import { TEXT_NUMERIC } from './macros.ts';
import { isOpenNumeric, readingOf } from './readings.ts';
import { childrenOf, descend, isSymbol, type Syntax, type SyntaxNode } from './syntax.ts';

// Some SQL is valid in both dialects and means something else in each. These edits keep PostgreSQL's meaning.

export interface TypeLookup {
  named(type: string): BaseType;
  /** Of the columns by this name in the query's tables. */
  ofColumn(name: string): BaseType[];
}

const LIKE_OPERATORS = new Map([
  ['~~', 'LIKE'],
  ['!~~', 'NOT LIKE'],
  ['~~*', 'ILIKE'],
  ['!~~*', 'NOT ILIKE'],
]);

const TEXT_FUNCTION =
  /^(->>?|\|\||json_.*|regexp_.*|replace|translate|[lrb]?trim|substr(ing)?|left|right|split_part|nullif)$/;

export function dialectEdits(syntax: Syntax, types: TypeLookup): Edit[] {
  return syntax.nodes.flatMap((node) => {
    if (node.class === 'CAST') return castEdits(syntax, node, types);
    if (node.class === 'FUNCTION') return likeEdits(syntax, node);
    const compares =
      node.class === 'BETWEEN' || (node.class !== undefined && node.type!.startsWith('COMPARE_'));
    return compares ? comparisonEdits(syntax, node, types) : [];
  });
}

function stringOf(node: SyntaxNode): string | undefined {
  return node.literal?.kind === 'STRING' ? node.literal.text : undefined;
}

function castEdits(syntax: Syntax, cast: SyntaxNode, types: TypeLookup): Edit[] {
  let element = cast.type_expr;
  while (element?.type_name === 'list') element = element.children?.[0];
  const span = element && syntax.spanOf(element);
  if (!element || !span) return [];
  const written = syntax.textOf(span).replace(/(\s*\[\d*\])+$/, '');
  const retype = (text: string): Edit[] => [{ start: span.start, end: span.start + written.length, text }];
  const type = types.named(written);

  if (isOpenNumeric(type) && type.modifiers.length === 0 && type.dimensions === 0) {
    return (element === cast.type_expr && numericEdits(syntax, cast, span)) || retype(TEXT_NUMERIC);
  }
  if (type.name === 'bytea' && !type.domain) return byteaEdits(syntax, cast.child!);
  const foreign = type.domain || type.labels || /^(jsonb|float)$|citext$/i.test(written);
  return foreign ? retype(readingOf(type).type) : [];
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
function comparisonEdits(syntax: Syntax, comparison: SyntaxNode, types: TypeLookup): Edit[] {
  const operands = childrenOf(comparison).flat();
  const column = operands.find((operand) => operand.class === 'COLUMN_REF');
  const candidates = column ? types.ofColumn(column.column_names!.at(-1)!) : [];
  const all = (test: (type: BaseType) => boolean): boolean =>
    candidates.length > 0 && candidates.every((type) => type.dimensions === 0 && test(type));

  return operands.flatMap((operand): Edit[] => {
    const [text, span] = [stringOf(operand), syntax.spanOf(operand)];
    if (text === undefined || !span) return [];
    if (all(({ name }) => name === 'bytea')) return byteaEdits(syntax, operand);
    if (all(({ name }) => name === 'character'))
      return [{ ...span, text: ` rtrim(${syntax.textOf(span)}, ' ')` }];
    if (!all(({ labels }) => labels !== undefined)) return [];
    const name = column!.column_names!.map(alwaysQuoteName).join('.');
    return [{ ...span, text: ` cast_to_type(${syntax.textOf(span)}, ${name})` }];
  });
}

/** DuckDB's `LIKE` has no escape character unless it is given one. */
function likeEdits(syntax: Syntax, call: SyntaxNode): Edit[] {
  const keyword = LIKE_OPERATORS.get(call.function_name!);
  const span = syntax.spanOf(call);
  if (!keyword || !span || ![...descend(call)].some((node) => stringOf(node)?.includes('\\'))) return [];
  const escape = { start: span.end, end: span.end, text: ` ESCAPE '\\'` };
  if (!syntax.textOf(span).startsWith(call.function_name!)) return [escape];
  return [{ start: span.start, end: span.start + call.function_name!.length, text: ` ${keyword} ` }, escape];
}
