import type { Archive } from '../archive/archive.ts';
import { fromRaw, fromUtf8, toHex, toRaw, toUtf8, type Raw } from '../base/bytes.ts';
import { quoteName } from '../base/quoting.ts';
import { lowerCase, trimEnd } from '../base/text.ts';
import { catalogOf, type Catalog } from '../catalog/catalog.ts';
import type { BaseType, ForeignKey, Table } from '../catalog/model.ts';
import type { Scope } from '../catalog/names.ts';
import { unescapeBytea } from '../sql/bytea.ts';
import { NULL_FIELD, toCell } from './copy-text.ts';

// When two values are equal. There are two questions, each with its own mode:
//
//   identity   Did two dumps store the same value? Only the settings and version of the server are ignored,
//              so 1.0 differs from 1.00, and 'a' from 'A' in citext.               `identityForm`
//   key        Would a foreign key find this row? This is the `=` of the type.     `keyForms`

/** Gives equal values the same text. That text is only compared: rows are shown and written as the dump has them. */
export type Normalizer = (field: Raw) => Raw;

const FLOAT = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/g;
const ZONED_TIMESTAMP = /(\d{4,})-(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d)(\.\d+)?([+-]\d\d(?::\d\d){0,2})( BC)?/g;
const RECORD_FIELD = /[(,]("(?:[^"]|"")*"|[^,)]*)/g;
/** The calendar repeats after this many years, which reaches years that `Date` cannot. */
const CYCLE_YEARS = 400;

function offsetSeconds(zone: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = zone.match(/\d\d/g)?.map(Number) ?? [];
  return (zone[0] === '-' ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds);
}

/** Before version 12 a float had 17 digits or more, where it now has the fewest that tell it apart. */
function shortestFloats(round: (value: number) => number): Normalizer {
  return (field) => field.replace(FLOAT, (text) => (text === '-0' ? text : String(round(Number(text)))));
}

/** As a server in UTC writes timestamps, so that the rows of such a server stay as they are. */
const inUtc: Normalizer = (field) =>
  field.replace(ZONED_TIMESTAMP, (text, ...parts: (string | undefined)[]) => {
    if (text.endsWith('+00')) return text;
    const part = (at: number): number => Number(parts[at]);
    const year = parts[8] ? 1 - part(0) : part(0);
    const shift = (Math.floor(year / CYCLE_YEARS) - 5) * CYCLE_YEARS;
    const seconds = part(5) - offsetSeconds(parts[7]!);
    const utc = new Date(Date.UTC(year - shift, part(1) - 1, part(2), part(3), part(4), seconds));
    const utcYear = utc.getUTCFullYear() + shift;
    const shown = String(utcYear > 0 ? utcYear : 1 - utcYear).padStart(4, '0');
    const rest = utc.toISOString().slice(4, 19).replace('T', ' ');
    return `${shown}${rest}${parts[6] ?? ''}+00${utcYear > 0 ? '' : ' BC'}`;
  });

/** From `bytea_output = escape`, which is all there was before version 9. */
const inHex: Normalizer = (field) => {
  if (field === NULL_FIELD || field.startsWith('\\\\x')) return field;
  return `\\\\x${toHex(unescapeBytea(toCell(field)!))}`;
};

const withoutTrailingZeros: Normalizer = (field) =>
  /^-?\d+\.\d*0$/.test(field) ? trimEnd(trimEnd(field, '0'), '.') : field;

/** It drops the dot of a Turkish I, on which locales differ, and the tags of a lossless reading. */
function caseless(fold: (lower: string) => string): Normalizer {
  return (field) => {
    if (!/[\x80-\xff]/.test(field)) return field.toLowerCase();
    const lower = lowerCase(fromUtf8(fromRaw(field)).normalize()).replace(/(?<=i)\u0307|\p{Co}/gu, '');
    return toRaw(toUtf8(fold(lower)));
  };
}

function isCitext({ name }: BaseType): boolean {
  return /(^|\.)citext$/.test(name);
}

// Identity

const doubles = shortestFloats((value) => value);
/** These find their values inside an array, range or record too. */
const IDENTITY_FORMS = new Map<string, Normalizer>([
  ['real', shortestFloats(Math.fround)],
  ...['double precision', 'point', 'line', 'lseg', 'box', 'path', 'polygon', 'circle'].map(
    (name) => [name, doubles] as const,
  ),
  ...['timestamp with time zone', 'tstzrange', 'tstzmultirange'].map((name) => [name, inUtc] as const),
]);

export interface ColumnType {
  catalog: Catalog;
  type: string | undefined;
  scope: Scope;
}

/** Whether the text of this built-in type depends on the settings or version of the server. */
export function dependsOnSettings(name: string): boolean {
  return name === 'bytea' || IDENTITY_FORMS.has(name);
}

function identityFormOf({ catalog, type, scope }: ColumnType, nested = false): Normalizer | undefined {
  const { name, category, fields } = catalog.baseType(type, scope);
  if (category === 'bytes') return nested ? undefined : inHex;
  if (category !== 'composite' || !fields) return IDENTITY_FORMS.get(name);
  if (nested) return undefined;
  const parts = fields.map(({ type }) => identityFormOf({ catalog, type, scope }, true));
  if (!parts.some(Boolean)) return undefined;
  return (field) => {
    let at = 0;
    return field.replace(RECORD_FIELD, (text) => parts[at++]?.(text) ?? text);
  };
}

/**
 * For a column as one dump or two declare it. Nothing, if the same value is always the same text. Where the type
 * has changed it is compared as text, but a new scale changes no number.
 */
export function identityForm(column: ColumnType, other = column): Normalizer | undefined {
  const typed = [column, other].filter(({ type }) => type !== undefined);
  const [first, second] = typed.map((one) => identityFormOf(one));
  if (typed.length < 2 || column.type === other.type || (first && first === second)) return first;
  const numeric = typed.every(
    ({ catalog, type, scope }) => catalog.baseType(type, scope).category === 'number',
  );
  return numeric ? withoutTrailingZeros : undefined;
}

// Key

export const KEY_FORMS = {
  exact: (field) => field,
  decimal: withoutTrailingZeros,
  real: (field) => String(Math.fround(Number(field))),
  double: (field) => String(Number(field)),
  unpadded: (field) => trimEnd(field, ' '),
  caseless: caseless((text) => text),
  unaccented: caseless((text) => text.normalize('NFD').replace(/\p{Mn}/gu, '')),
  wallClock: (field) => field.replace(/(?<=:\d\d(\.\d+)?)[+-][\d:]+/, '').replace(/ 00:00:00(?!\.)/, ''),
} satisfies Record<string, Normalizer>;

export type KeyForm = keyof typeof KEY_FORMS;

/** Whether it may take two values for one that the server, by its locale or time zone, tells apart. */
export function isApproximate(form: KeyForm): boolean {
  return form === 'caseless' || form === 'unaccented' || form === 'wallClock';
}

/** How a column compares if its collation is one of those that find different text equal. */
function collationForm(archive: Archive, table: Table, column: string): KeyForm | undefined {
  const lines = table.definition?.text('sql').split('\n') ?? [];
  const line = lines.find((text) => text.trimStart().startsWith(`${quoteName(column)} `));
  if (!line?.includes(' COLLATE ')) return undefined;
  const collation = archive.entries.find(
    (entry) => entry.type === 'COLLATION' && line.replace(/,$/, '').endsWith(`.${quoteName(entry.name)}`),
  );
  const sql = collation?.text('sql') ?? '';
  if (!/deterministic = false/i.test(sql)) return undefined;
  return /level1|primary/i.test(sql) ? 'unaccented' : 'caseless';
}

/** For one column of a key. As on the server, the referring value is cast to the type that it refers to. */
export function keyForms(
  archive: Archive,
  key: ForeignKey,
  at: number,
): [referring: KeyForm, target: KeyForm] {
  const typeOf = (table: Table, name: string): BaseType =>
    catalogOf(archive).baseType(table.columns.find((column) => column.name === name)?.type, table);
  const from = typeOf(key.table, key.columns[at]!);
  const to = typeOf(key.target!, key.targetColumns[at]!);
  if (to.dimensions > 0) return ['exact', 'exact'];
  if (to.name === 'numeric') return ['decimal', 'decimal'];
  if (to.name === 'real') return [from.name === 'double precision' ? 'double' : 'real', 'real'];
  if (to.name === 'double precision') return [from.name === 'real' ? 'real' : 'double', 'double'];
  if (to.name === 'character') return ['unpadded', 'unpadded'];
  if (isCitext(to)) return ['caseless', 'caseless'];
  if ((to.category === 'date' || to.category === 'timestamp') && from.name !== to.name) {
    return ['wallClock', 'wallClock'];
  }
  const collated = collationForm(archive, key.target!, key.targetColumns[at]!);
  return collated ? [collated, collated] : [from.name === 'character' ? 'unpadded' : 'exact', 'exact'];
}
