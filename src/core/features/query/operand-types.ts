import type { Catalog } from '../../catalog/catalog.ts';
import type { BaseType, Table } from '../../catalog/model.ts';
import type { Syntax, SyntaxNode } from './syntax.ts';

/** A query with its tables, and the queries of its views. */
interface Query {
  syntax: Syntax;
  sources: readonly { table: Table; plan?: Query }[];
}

const PICKS_AN_ARGUMENT = /^(min|max|greatest|least)$/;

/** The values that a call such as `max` or `coalesce` picks one of; nothing for any other expression. */
export function choicesOf(node: SyntaxNode): SyntaxNode[] {
  if (node.type === 'OPERATOR_COALESCE') return node.children ?? [];
  const picks = PICKS_AN_ARGUMENT.test(node.function_name ?? '');
  return picks ? (node.arguments ?? []).map(({ expression }) => expression) : [];
}

/** The types of the dump's columns that an expression may stand for. Names are followed through aliases and views. */
export function operandTypes(query: Query, catalog: Catalog, operand: SyntaxNode): BaseType[] {
  return typesOfNames(query, catalog, namesIn(operand));
}

function namesIn(node: SyntaxNode): string[] {
  if (node.class === 'COLUMN_REF') return [node.column_names!.at(-1)!.toLowerCase()];
  return choicesOf(node).flatMap(namesIn);
}

function typesOfNames({ syntax, sources }: Query, catalog: Catalog, given: Iterable<string>): BaseType[] {
  const names = new Set(given);
  for (const name of names) {
    const aliased = syntax.nodes.filter((node) => node.alias?.toLowerCase() === name);
    for (const original of aliased.flatMap(namesIn)) names.add(original);
  }
  return sources.flatMap(({ table, plan }) =>
    plan
      ? typesOfNames(plan, catalog, names)
      : table.columns
          .filter(({ name }) => names.has(name.toLowerCase()))
          .map(({ type }) => catalog.baseType(type, table)),
  );
}
