import stringWidth from 'string-width';
import { plural } from '../../base/format.ts';
import type { Table } from '../../catalog/model.ts';
import { METRICS, type DiagramBox, type DiagramColumn, type DiagramLine } from './model.ts';

const MAX_COLUMNS = 16;
const MAX_TITLE = 48;
const MAX_NAME = 32;
const MAX_TYPE = 22;
const MIN_WIDTH = 150;

const SHORT_TYPES: [RegExp, string][] = [
  [/^character varying/, 'varchar'],
  [/^character\b/, 'char'],
  [/^(time|timestamp)(\(\d+\))? with time zone/, '$1tz$2'],
  [/ without time zone/, ''],
];

/** One short line that XML can hold. */
export function label(text: string, longest: number): string {
  const characters = [...text.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\ufffe\uffff]/gu, '\ufffd')];
  return characters.length > longest ? `${characters.slice(0, longest - 1).join('')}…` : characters.join('');
}

function shortType(type: string): string {
  return SHORT_TYPES.reduce((text, [long, short]) => text.replace(long, short), type);
}

/** Columns that take part in keys are always shown; the others while there is room. */
function shownColumns(table: Table, linked: ReadonlySet<string>, keysOnly: boolean): DiagramColumn[] {
  const foreign = new Set(table.foreignKeys.flatMap((key) => key.columns));
  const columns = table.columns.map(({ name, type = '' }) => ({
    name,
    type: shortType(type),
    primary: table.primaryKey?.columns.includes(name) ?? false,
    foreign: foreign.has(name),
  }));
  const isKey = (column: DiagramColumn): boolean =>
    column.primary || column.foreign || linked.has(column.name);
  let room = keysOnly ? 0 : MAX_COLUMNS - columns.filter(isKey).length;
  return columns.filter((column) => isKey(column) || room-- > 0);
}

/** A table's box, not yet placed. `linked` names the columns that keys point at. */
export function measureBox(
  table: Table,
  title: string,
  linked: ReadonlySet<string>,
  keysOnly: boolean,
): DiagramBox {
  const { characterWidth, headerHeight, indent, lineHeight, padding } = METRICS;
  const columns = shownColumns(table, linked, keysOnly);
  const hidden = table.columns.length - columns.length;
  const texts: Omit<DiagramLine, 'y'>[] = columns.map((column) => ({
    label: label(column.name, MAX_NAME),
    detail: label(column.type, MAX_TYPE),
    column,
  }));
  if (hidden > 0)
    texts.push({ label: plural(hidden, columns.length > 0 ? 'more column' : 'column'), detail: '' });

  const heading = label(title, MAX_TITLE);
  const widths = texts.map((line) => indent + (stringWidth(line.label + line.detail) + 2) * characterWidth);
  return {
    id: table.id,
    name: table.qualifiedName,
    title: heading,
    lines: texts.map((line, at) => ({ ...line, y: headerHeight + 3 + (at + 0.5) * lineHeight })),
    x: 0,
    y: 0,
    width: Math.ceil(
      Math.max(MIN_WIDTH, padding + stringWidth(heading) * characterWidth, ...widths) + padding,
    ),
    height: headerHeight + texts.length * lineHeight + 6,
  };
}
