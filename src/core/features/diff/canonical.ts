import { fromRaw, toHex } from '../../base/bytes.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { Scope } from '../../catalog/names.ts';
import { NULL_FIELD, toCell } from '../../rows/copy-text.ts';
import type { Pair } from './model.ts';

// A few types are spelled by the settings or the version of the server. What these functions give is only
// compared: rows are shown and written as their dump has them.

export type Canonical = (field: string) => string;

const FLOAT = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/g;
const MOMENT =
  /(\d{4,})-(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d)(\.\d+)?([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?( BC)?/g;
const RECORD_FIELD = /[(,]("(?:[^"]|"")*"|[^,)]*)/g;
/** The calendar repeats after this many years, which reaches years that `Date` cannot. */
const CYCLE = 400;

/** Before version 12 a float had 17 digits or more, where it now has the fewest that tell it apart. */
function floats(round: (value: number) => number): Canonical {
  return (field) => field.replace(FLOAT, (text) => (text === '-0' ? text : String(round(Number(text)))));
}

/** Spells each moment as a server in UTC would, so that the rows of such a server are their own canonical form. */
const moments: Canonical = (field) =>
  field.replace(MOMENT, (text, ...parts: (string | undefined)[]) => {
    if (text.endsWith('+00')) return text;
    const part = (at: number): number => Number(parts[at] ?? 0);
    const year = parts[11] ? 1 - part(0) : part(0);
    const shift = Math.floor(year / CYCLE) * CYCLE - 5 * CYCLE;
    const offset = (part(8) * 3600 + part(9) * 60 + part(10)) * (parts[7] === '-' ? -1 : 1);
    const utc = new Date(Date.UTC(year - shift, part(1) - 1, part(2), part(3), part(4), part(5) - offset));
    const utcYear = utc.getUTCFullYear() + shift;
    const shown = String(utcYear > 0 ? utcYear : 1 - utcYear).padStart(4, '0');
    const rest = utc.toISOString().slice(4, 19).replace('T', ' ');
    return `${shown}${rest}${parts[6] ?? ''}+00${utcYear > 0 ? '' : ' BC'}`;
  });

/** `bytea_output = escape`, which is all there was before version 9. */
const bytes: Canonical = (field) => {
  if (field === NULL_FIELD || field.startsWith('\\\\x')) return field;
  const raw = toCell(field)!.replace(/\\(\\|[0-3][0-7]{2})/g, (_, escape: string) =>
    escape === '\\' ? escape : String.fromCharCode(parseInt(escape, 8)),
  );
  return `\\\\x${toHex(fromRaw(raw))}`;
};

const doubles = floats((value) => value);
const IN_ANY_CONTAINER = new Map<string, Canonical>([
  ['real', floats(Math.fround)],
  ...['double precision', 'point', 'line', 'lseg', 'box', 'path', 'polygon', 'circle'].map(
    (name) => [name, doubles] as const,
  ),
  ...['timestamp with time zone', 'tstzrange', 'tstzmultirange'].map((name) => [name, moments] as const),
]);

/** Whether a built-in type of this name has several spellings. */
export function hasSpellings(name: string): boolean {
  return name === 'bytea' || IN_ANY_CONTAINER.has(name);
}

/** Nothing for a type whose equal values are equal text. */
export function canonicalFor(
  catalog: Catalog,
  type: string | undefined,
  scope: Scope,
  nested = false,
): Canonical | undefined {
  const { name, category, fields } = catalog.baseType(type, scope);
  if (category === 'bytes') return nested ? undefined : bytes;
  if (category !== 'composite' || !fields) return IN_ANY_CONTAINER.get(name);
  if (nested) return undefined;
  const parts = fields.map((field) => canonicalFor(catalog, field.type, scope, true));
  if (!parts.some(Boolean)) return undefined;
  return (field) => {
    let at = 0;
    return field.replace(RECORD_FIELD, (text) => parts[at++]?.(text) ?? text);
  };
}

const withoutTrailingZeros: Canonical = (field) =>
  /^-?\d+\.\d*0$/.test(field) ? field.replace(/\.?0+$/, '') : field;

/** For a column of two dumps. Where its type has changed it is compared as text, but a new scale changes no number. */
export function sharedCanonical(
  column: Pair<{ catalog: Catalog; type: string | undefined; scope: Scope }>,
): Canonical | undefined {
  const typed = Object.values(column).filter(({ type }) => type !== undefined);
  const [own, other] = typed.map(({ catalog, type, scope }) => canonicalFor(catalog, type, scope));
  if (typed.length < 2 || column.old.type === column.new.type || (own && own === other)) return own;
  const numeric = typed.every(
    ({ catalog, type, scope }) => catalog.baseType(type, scope).category === 'number',
  );
  return numeric ? withoutTrailingZeros : undefined;
}
