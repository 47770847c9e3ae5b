import type { BaseType } from '../../catalog/model.ts';
import { toField } from '../../rows/copy-text.ts';
import { toRaw, toUtf8 } from '../../base/bytes.ts';
import { escapeRegExp } from '../search/pattern.ts';

/** What a server prints for the values of one type. */
export interface ValueForm {
  /** Matches the usual values as COPY fields, and nothing that is wrong. It saves asking `fits` of each. */
  usual: string;
  /** Decides on the values that `usual` does not match. Without it, they are wrong. */
  fits?: (value: string) => boolean;
}

export const ANY_FIELD = '[^\\t\\n]*';

const DAY = String.raw`\d{4,7}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2\d)|(?:0[13-9]|1[0-2])-30|(?:0[13578]|1[02])-31)`;
const TIME = String.raw`(?:[01]\d|2[0-4]):[0-5]\d:[0-6]\d(?:\.\d{1,10})?`;
const ZONE = String.raw`[+-]\d\d(?::\d\d){0,2}`;
const HEX = '[0-9a-f]';

const dated = (rest: string): ValueForm => ({ usual: `${DAY}${rest}(?: BC)?|-?infinity` });

function whole(least: bigint, most: bigint): ValueForm {
  return {
    usual: `${least < 0 ? '-?' : ''}\\d{1,${String(most).length - 1}}`,
    fits: (value) => /^-?\d{1,20}$/.test(value) && BigInt(value) >= least && BigInt(value) <= most,
  };
}

function decimal([precision, scale = 0]: number[]): ValueForm {
  if (precision === undefined || scale < 0 || scale > precision)
    return { usual: String.raw`-?(?:\d+|\d*\.\d+)|NaN|-?Infinity` };
  // openGauss writes .25 for 0.25.
  const integral = precision > scale ? `\\d{${scale > 0 ? 0 : 1},${precision - scale}}` : '0?';
  return { usual: `-?${integral}${scale > 0 ? `\\.\\d{${scale}}` : ''}|NaN` };
}

/** JSON nested this deep, with the spacing of jsonb or none, and no escapes. */
function usualJson(depth: number): string {
  const string = String.raw`"[^"\\\x00-\x1f]*"`;
  const scalar = String.raw`${string}|-?(?:0|[1-9]\d*)(?:\.\d+)?|true|false|null`;
  if (depth === 0) return scalar;
  const inner = `(?:${usualJson(depth - 1)})`;
  return String.raw`${scalar}|\{(?:${string}: ?${inner}(?:, ?(?=")|(?=\})))*\}|\[(?:${inner}(?:, ?(?!\])|(?=\])))*\]`;
}

function isJson(value: string): boolean {
  try {
    JSON.parse(value);
    return true;
  } catch {
    return false;
  }
}

function limitedText([length]: number[]): ValueForm | undefined {
  // A character is one or two UTF-16 units. Stray bytes make an unknown number of characters, so they count as none.
  const fits = (value: string): boolean => [...value.replace(/\\x[0-9a-f]{2}/gi, '')].length <= length!;
  return length === undefined ? undefined : { usual: `[^\\t\\n]{0,${length}}`, fits };
}

const FLOAT: ValueForm = { usual: String.raw`-?\d+(?:\.\d+)?(?:e[+-]\d{2,3})?|NaN|-?Infinity` };
const JSON_FORM: ValueForm = { usual: usualJson(2), fits: isJson };
const BITS: ValueForm = { usual: '[01]*' };

const FORMS = new Map<string, ValueForm | ((modifiers: number[]) => ValueForm | undefined)>([
  ['smallint', whole(-(2n ** 15n), 2n ** 15n - 1n)],
  ['integer', whole(-(2n ** 31n), 2n ** 31n - 1n)],
  ['bigint', whole(-(2n ** 63n), 2n ** 63n - 1n)],
  ['oid', whole(0n, 2n ** 32n - 1n)],
  ['numeric', decimal],
  ['real', FLOAT],
  ['double precision', FLOAT],
  ['boolean', { usual: 't|f|true|false' }],
  ['date', dated('')],
  ['timestamp without time zone', dated(` ${TIME}`)],
  ['timestamp with time zone', dated(` ${TIME}${ZONE}`)],
  ['time without time zone', { usual: TIME }],
  ['time with time zone', { usual: TIME + ZONE }],
  ['uuid', { usual: `${HEX}{8}-${HEX}{4}-${HEX}{4}-${HEX}{4}-${HEX}{12}` }],
  ['json', JSON_FORM],
  ['jsonb', JSON_FORM],
  // Before 9.0, and where bytea_output says so, bytes are text with octal escapes.
  [
    'bytea',
    {
      usual: String.raw`\\\\x(?:${HEX}{2}){0,64}`,
      fits: (value) =>
        !value.startsWith('\\x') || (value.length % 2 === 0 && !/[^0-9a-f]/.test(value.slice(2))),
    },
  ],
  ['bit', BITS],
  ['bit varying', BITS],
  ['character', limitedText],
  ['character varying', limitedText],
]);

/** Nothing for a type that can hold any text, or that we do not know. */
export function formOf({ name, modifiers, dimensions, labels }: BaseType): ValueForm | undefined {
  if (dimensions > 0) return { usual: String.raw`(?:\[[^=\t\n]+=)?\{[^\t\n]*\}` };
  if (labels?.length) {
    const literal = (label: string): string => escapeRegExp(toRaw(toUtf8(toField(label))));
    return { usual: labels.map(literal).join('|'), fits: (value) => labels.includes(value) };
  }
  const form = FORMS.get(name);
  return typeof form === 'function' ? form(modifiers) : form;
}
