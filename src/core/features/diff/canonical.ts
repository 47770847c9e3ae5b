import { fromRaw, toHex } from '../../base/bytes.ts';
import type { Catalog } from '../../catalog/catalog.ts';
import type { Scope } from '../../catalog/names.ts';
import { NULL_FIELD, toCell } from '../../rows/copy-text.ts';

// A few types are spelled by the settings or the version of the server. What these functions give is only
// compared: rows are shown and written as their dump has them.

export type Canonical = (field: string) => string;

const FLOAT = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/g;
const MOMENT =
  /(\d{4,})-(\d\d)-(\d\d) (\d\d):(\d\d):(\d\d)(\.\d+)?([+-])(\d\d)(?::(\d\d))?(?::(\d\d))?( BC)?/g;
const RECORD_FIELD = /[(,]("(?:[^"]|"")*"|[^,)]*)/g;
/** The calendar repeats after this many years and seconds, which reaches years that `Date` cannot. */
const ERA = { years: 400, seconds: 146_097 * 86_400 };

/** Before version 12 a float had 17 digits or more, where it now has the fewest that tell it apart. */
function floats(round: (value: number) => number): Canonical {
  return (field) => field.replace(FLOAT, (text) => (text === '-0' ? text : String(round(Number(text)))));
}

const moments: Canonical = (field) =>
  field.replace(MOMENT, (_, ...parts: (string | undefined)[]) => {
    const part = (at: number): number => Number(parts[at] ?? 0);
    const year = parts[11] ? 1 - part(0) : part(0);
    const eras = Math.floor(year / ERA.years) - 5;
    const local = Date.UTC(year - eras * ERA.years, part(1) - 1, part(2), part(3), part(4), part(5)) / 1000;
    const offset = (part(8) * 3600 + part(9) * 60 + part(10)) * (parts[7] === '-' ? -1 : 1);
    return `@${local + eras * ERA.seconds - offset}${parts[6] ?? ''}`;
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
