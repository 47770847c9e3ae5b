// Guesses from names and sampled values which mask suits a column. No reason that it gives holds a value.

import { append } from '../../base/lists.ts';
import type { BaseType } from '../../catalog/model.ts';
import { snakeCase } from '../subset/added-keys.ts';
import { mapArray, mapJson, type JsonPath } from './containers.ts';
import { ANY_TEXT, FIRST_NAMES, GENERATORS, shapeOf, type Shape } from './masks.ts';
import type { MaskName } from './rules.ts';

export interface Guess {
  mask: MaskName;
  reason: string;
}

/** The first that matches the end of a name in snake case counts. */
const BY_NAME = (
  [
    ['email', 'e_?mail(_?address)?(es|s)?'],
    ['first_name', '(first|given|middle|nick|fore|user|screen)_?name|fname|login'],
    ['last_name', '(last|family|maiden|sur)_?name|lname'],
    [
      'name',
      '(full|display|legal|real|contact|customer|recipient|author|owner|holder|billing|ship(ping)?)_?name',
    ],
    [
      'phone',
      '(tele|cell|home|work|mobile)?phone(_?(number|no))?s?|(mobile|cell|fax|tel)(_(number|no))?|msisdn',
    ],
    ['ip', 'ip(v[46])?(_?addr(ess)?)?|remote_addr'],
    ['street', '(street|address|addr)(_?line)?_?\\d?'],
    ['date_shift', '(date_of_)?birth_?(date|day)?|born(_on|_at)?|dob'],
    [
      'hash',
      '(token|secret|password|passwd)(_(hash|digest))?|(api|access|secret|private|session)_?key|otp|salt',
    ],
    [
      'hash',
      'ssn|iban|(passport|national|tax|licen[cs]e|social_security)_(id|no|number)|(card|account)_(no|number)',
    ],
    ['noise', 'salary|wage|income|lat(itude)?|lng|lon(gitude)?'],
    ['erase', 'photo|picture|avatar|signature|zip(_?code)?|post(al)?_?code'],
    ['scrub', 'body|(note|comment|remark|message|detail)s?|description|bio|content|text|subject|summary'],
  ] as const
).map(([mask, name]) => [mask, new RegExp(`(^|_)(${name})$`)] as const);

const PEOPLE =
  /(^|_)(people|staff|(person|user|customer|employee|contact|member|patient|author|client|student|guest|lead)s?)$/;
/** Keys of JSON that are surely no data. */
const USUAL_KEY =
  /^(address|billing|shipping|contact|customer|user|profile|owner|personal|emergency|home|work|data|meta)(e?s)?$/;

const EMAIL = /[\p{L}\d_.+-]@[\p{L}\d_-]{1,63}\.\p{L}{2}/u;
const KNOWN_FIRST_NAMES = new Set(FIRST_NAMES);

/** What most of the values must look like. */
const BY_VALUE: [MaskName, what: string, test: (value: string) => boolean][] = [
  ['email', 'e-mail addresses', (value) => /^[^\s@<>"/]+@[\p{L}\d_.-]+$/u.test(value) && value.includes('.')],
  ['ip', 'IP addresses', (value) => /^(\d{1,3}\.){3}\d{1,3}$/.test(value)],
  [
    'phone',
    'phone numbers',
    (value) => /^(\+\d[\d ().-]{6,20}|\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4})$/.test(value),
  ],
  [
    'hash',
    'secrets',
    (value) => /^(\$(2[aby]|argon2\w*)\$|eyJ[\w-]+\.|(sk|pk|tok|key|ghp)_\w{12})/.test(value),
  ],
  [
    'hash',
    'personal numbers',
    (value) => /^(\d{3}-\d\d-\d{4}|(\d{4}[ -]){3}\d{4}|[A-Z]{2}\d\d[A-Z]{0,4}\d{11,26})$/.test(value),
  ],
  ['name', 'names', (value) => KNOWN_FIRST_NAMES.has(/^(\p{L}+) \p{Lu}[\p{L}'-]+$/u.exec(value)?.[1] ?? '')],
];

export function hasEmail(value: string): boolean {
  return value.includes('@') && EMAIL.test(value);
}

export function elementsOf(cells: readonly string[], type: BaseType | undefined): string[] {
  if (!type?.dimensions) return [...cells];
  const elements: string[] = [];
  for (const cell of cells) mapArray(cell, (element) => (elements.push(element), element));
  return elements;
}

export function likelyMask(
  table: string,
  column: string,
  type: BaseType | undefined,
  values: readonly string[],
): Guess | undefined {
  const shape = shapeOf(type);
  if (shape.kind === 'address') return { mask: 'ip', reason: 'by its type' };
  if (column.toLowerCase() === 'name' && PEOPLE.test(snakeCase(table)) && shape.kind === 'text')
    return { mask: 'name', reason: 'by its name' };
  return guess(column, shape, values);
}

function guess(name: string, shape: Shape, values: readonly string[]): Guess | undefined {
  const filled = shape.kind === 'text' ? values.filter(Boolean) : [];
  for (const [mask, what, test] of BY_VALUE)
    if (filled.filter(test).length > filled.length / 2)
      return { mask, reason: `its values look like ${what}` };
  const [mask] = BY_NAME.find(([, pattern]) => pattern.test(snakeCase(name))) ?? [];
  const kinds = mask && (GENERATORS[mask]?.kinds ?? (mask === 'erase' ? ['text', 'bytes'] : ['text']));
  return mask && kinds!.includes(shape.kind) ? { mask, reason: 'by its name' } : undefined;
}

/** Masks for places in JSON, with the sampled values there. A key that may itself be data becomes `*`. */
export function likelyPaths(documents: readonly string[]): Map<string, { mask: MaskName; values: string[] }> {
  const leaves = documents.map((json) => {
    const found: [JsonPath, string][] = [];
    try {
      mapJson(json, { scalar: (value, place) => (found.push([[...place], value]), value) });
    } catch {
      // Masking reports a value that is not JSON.
    }
    return found;
  });
  const uses = new Map<unknown, number>();
  for (const key of leaves.flatMap((found) => [...new Set(found.flatMap(([place]) => place))]))
    uses.set(key, (uses.get(key) ?? 0) + 1);
  const isField = (key: string): boolean =>
    /^[a-z_]+\d?$/i.test(key) &&
    (key === 'name' ||
      uses.get(key)! >= Math.max(5, documents.length / 4) ||
      USUAL_KEY.test(snakeCase(key)) ||
      BY_NAME.some(([, pattern]) => pattern.test(snakeCase(key))));
  const step = (key: JsonPath[number]): string =>
    typeof key !== 'string' ? '[*]' : isField(key) ? `.${key}` : '.*';

  const byPath = new Map<string, string[]>();
  for (const [place, value] of leaves.flat()) append(byPath, `$${place.map(step).join('')}`, value);
  const paths: ReturnType<typeof likelyPaths> = new Map();
  for (const [path, values] of byPath) {
    const name = /(\w+)(\[\*\])*$/.exec(path)?.[1] ?? '';
    const isDate = values.every((value) => /^\d{4}-\d\d-\d\d/.test(value));
    const isNumber = values.every((value) => /^-?\d+(\.\d+)?$/.test(value));
    const kind = isDate ? 'date' : 'text';
    const found =
      guess(name, { ...ANY_TEXT, kind }, values) ??
      (isNumber ? guess(name, { ...ANY_TEXT, kind: 'decimal' }, values) : undefined);
    if (found) paths.set(path, { mask: found.mask, values });
  }
  // A bare name is a person's where it stands beside an address or a phone number.
  for (const [path, { mask }] of [...paths]) {
    const sibling = path.replace(/\.\w+$/, '.name');
    const values = (mask === 'email' || mask === 'phone') && !paths.has(sibling) && byPath.get(sibling);
    if (values) paths.set(sibling, { mask: 'name', values });
  }
  return paths;
}
