import { unquote } from '../../base/quoting.ts';
import type { BaseType } from '../../catalog/model.ts';
import type { ColumnTest, Operator } from '../../rows/filter.ts';
import { tokenize } from '../../sql/tokens.ts';

/** The types of a table's columns by name, in any case. A data-only dump has names and no types. */
export type ColumnLookup = (name: string) => { type?: BaseType } | undefined;

const COLUMN = /^\s*("(?:[^"]|"")+"|[^"=!<>~\s][^=!<>~]*?)/.source;
const NULL_TEST = new RegExp(`${COLUMN}\\s+is\\s+(not\\s+)?null\\s*$`, 'i');
const COMPARISON = new RegExp(`${COLUMN}\\s*(<=|>=|!=|<>|==?|<|>|~)(.*)$`, 's');
const ONE_STRING = /^'(?:[^']|'')*'$/;
const ONE_NAME = /^(?:"(?:[^"]|"")+"|[\p{L}_][\p{L}\d_$]*)$/u;
const VALUE_KEYWORD = /^(?:true|false|null|current_\w+|localtime(?:stamp)?)$/i;

/** Signs that text without quotes around it goes on as SQL, and is no mere value. */
const SQL_SIGNS = [
  /[\s)](?:and|or|collate)(?![^\s("])/i,
  /\s(?:is\s+(?:not\s+)?(?:null|true|false|unknown|distinct)|isnull|notnull|order\s+by|limit\s+\d+)\b/i,
  /^(?:case\s+when\b|(?:any|all|some|cast)\s*\(|array\s*\[|current_(?:date|time|user)|localtime)/i,
  // An apostrophe inside a word, as in O'Brien, opens no string.
  /(?<![\p{L}\d])'|'.*'$/su,
  /^\(.*\)$|[\w"]\(|^\$\w*\$/s,
  /\|\||&&|\s--|\s\/\*|;$/,
  // Addresses such as fe80::1 have no type name after their colons.
  /::\s*[a-f\d]*[g-z]/i,
];

/** Where a name stands in `a + 1`, `a -> 0`, `a[1]`, `lower (a)` and `(a).b`. */
const OPERAND = [/^"?(.+?)"?(?:\s+[-+*/]\s|\s*->|\[.+]$)/s, /\(\s*"?([\p{L}\d_]+)"?\s*[,)]/u];

/**
 * Reads `column OP value` or `column is [not] null`, where the value needs no quotes. Gives nothing for any other
 * text, which is for PostgreSQL to read. In doubt it gives nothing: an error is better than SQL taken for a value.
 */
export function shortForm(text: string, table: string, find: ColumnLookup): ColumnTest | undefined {
  const [, tested, not] = NULL_TEST.exec(text) ?? [];
  if (tested !== undefined && isColumn(tested, find)) {
    const column = unquote(tested, '"');
    // A row is NULL when all its fields are.
    if (find(column)?.type?.category === 'composite') return undefined;
    return { column, operator: not ? 'is not null' : 'is null' };
  }

  const [, written, symbol = '', rest = ''] = COMPARISON.exec(text) ?? [];
  if (written === undefined || !isColumn(written, find)) return undefined;
  // The start of a longer operator, such as ~* or <@.
  if (/^[*~<>=]/.test(rest) || /^<(?:@|->|\||\^|%)/.test(symbol + rest)) return undefined;
  const column = unquote(written, '"');
  const operator = ({ '<>': '!=', '==': '=' }[symbol] ?? symbol) as Operator;
  const value = rest.trim();
  if (ONE_STRING.test(value)) return { column, operator, value: unquote(value, "'") };
  const isSql =
    SQL_SIGNS.some((sign) => sign.test(value)) ||
    hasSecondTest(value, find) ||
    (value.startsWith(`${table}.`) && find(unquote(value.slice(table.length + 1), '"')) !== undefined) ||
    (operator !== '~' && isExpression(value, find(column)?.type, find));
  return isSql ? undefined : { column, operator, value };
}

/** A single name passes too if the table lacks it, so that the error can list the columns. */
function isColumn(written: string, find: ColumnLookup): boolean {
  return (
    find(unquote(written, '"')) !== undefined || (ONE_NAME.test(written) && !VALUE_KEYWORD.test(written))
  );
}

/** As in `name = bob, id = 2`. */
function hasSecondTest(value: string, find: ColumnLookup): boolean {
  return [...value.matchAll(/[\s,;&|]"?([\p{L}\d_]+)"?\s*(?:[=<>~]|!=)/gu)].some(([, name]) => find(name!));
}

/** Whether it is another column, or arithmetic. */
function isExpression(value: string, type: BaseType | undefined, find: ColumnLookup): boolean {
  if (type?.labels?.includes(value)) return false;
  // In `status = active`, a boolean column of that name cannot be what is meant.
  const other = find(value)?.type;
  if (type && other && isText(type) && !isText(other)) return false;
  if (ONE_NAME.test(value))
    return value.startsWith('"') ? type?.category !== 'json' : find(value) !== undefined;
  if (type?.category === 'number' && /[\d\s)][-+*/%^]/.test(value)) return true;
  // In text, a column's name among other words is only a word.
  if (!type || type.category === 'json' || /^[{[]/.test(value) || isText(type)) {
    return OPERAND.some((place) => find(place.exec(value)?.[1] ?? '') !== undefined);
  }
  // A server would read `2024-01-01 + 1` as a date with a time zone.
  if (/^(?:date|timestamp)$/.test(type.category) && /\s[-+]\s/.test(value)) return true;
  // After a number, as in `1 day`, a word is a unit.
  return [...tokenize(value)].some(
    ({ kind, value: name }, at, tokens) =>
      (kind === 'word' || kind === 'name') && find(name) && tokens[at - 1]?.kind !== 'number',
  );
}

export function isText({ name, dimensions }: BaseType): boolean {
  return dimensions === 0 && /^(?:text|name|character|character varying|(?:.*\.)?citext)$/.test(name);
}
