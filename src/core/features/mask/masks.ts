// The masks that make one value of another. Users rely on their results staying the same for the same secret.

import { faker } from '@faker-js/faker/locale/en';
import type { BaseType } from '../../catalog/model.ts';
import type { Mask } from './rules.ts';

/** A keyed hash of some text, as 64 hexadecimal digits. */
export type KeyedHash = (text: string) => string;

/** What a column, or a place in JSON, can hold. */
export interface Shape {
  kind: 'text' | 'integer' | 'decimal' | 'uuid' | 'bytes' | 'address' | 'date' | 'other';
  /** In characters. */
  maxLength: number;
  /** The digits before the point. */
  maxDigits: number;
  /** Of an integer. */
  max?: bigint;
  /** `character(n)`, whose trailing spaces mean nothing. */
  isPadded?: boolean;
}

export const ANY_TEXT: Shape = { kind: 'text', maxLength: Infinity, maxDigits: Infinity };

const INTEGER_BITS: Record<string, bigint> = { smallint: 15n, integer: 31n, bigint: 63n };
const KINDS: Record<string, Shape['kind']> = {
  uuid: 'uuid',
  bytea: 'bytes',
  inet: 'address',
  cidr: 'address',
};

/** Of the type or, for an array, its element. A dump without definitions has no types, and counts as text. */
export function shapeOf(type: BaseType | undefined): Shape {
  if (!type) return ANY_TEXT;
  const { name, modifiers } = type;
  const [size = Infinity, scale = 0] = modifiers;
  if (/^(text|character varying|character|char|(.*\.)?citext)$/.test(name))
    return { ...ANY_TEXT, maxLength: size, isPadded: /^char(acter)?$/.test(name) };
  if (name === 'name') return { ...ANY_TEXT, maxLength: 63 };
  if (Object.hasOwn(INTEGER_BITS, name))
    return { ...ANY_TEXT, kind: 'integer', max: 2n ** INTEGER_BITS[name]! - 1n };
  if (/^(numeric|real|double precision)$/.test(name))
    return { ...ANY_TEXT, kind: 'decimal', maxDigits: name === 'numeric' ? size - scale : Infinity };
  if (/^(date$|timestamp )/.test(name)) return { ...ANY_TEXT, kind: 'date' };
  return { ...ANY_TEXT, kind: Object.hasOwn(KINDS, name) ? KINDS[name]! : 'other' };
}

export function canScrub(type: BaseType | undefined): boolean {
  return shapeOf(type).kind === 'text' || /(^|\.)(jsonb?|xml|hstore|tsvector)$/.test(type!.name);
}

/** Numbers that follow from a value and the secret. */
class Dice {
  private at = 0;

  constructor(
    private digits: string,
    private readonly hash: KeyedHash,
  ) {}

  hex(length: number): string {
    // The second half of a hash is never shown, so that it can seed the next.
    if (this.at + length > 32) [this.digits, this.at] = [this.hash(this.digits), 0];
    return this.digits.slice(this.at, (this.at += length));
  }

  below(limit: number): number {
    return parseInt(this.hex(limit <= 4096 ? 5 : 12), 16) % limit;
  }

  pick(words: readonly string[]): string {
    return words[this.below(words.length)]!;
  }
}

interface Input {
  value: string;
  dice: Dice;
  shape: Shape;
  amount: number | undefined;
  /** How many results were taken already, in a unique column. Later ones come from a wider range. */
  attempt: number;
}

interface Generator {
  kinds: readonly Shape['kind'][];
  minLength?: number;
  /** The part of a value that decides its mask. */
  normalize?(value: string): string;
  /** Whether a value tells who someone is, so that it must not be anywhere else in the copy. */
  identifies?: (value: string, shape: Shape) => boolean;
  /** Whether results look like originals, so that one may be someone else's by chance. */
  resemblesOriginals?: boolean;
  make(input: Input): string;
}

/** Only plain words, which every encoding has and no CHECK on letters refuses. */
function plain(...lists: (readonly string[] | null | undefined)[]): string[] {
  return [...new Set(lists.flatMap((list) => list ?? []))]
    .filter((word) => /^[a-z]{2,8}$/i.test(word))
    .sort();
}

const { person, location, lorem } = faker.rawDefinitions;
export const FIRST_NAMES = plain(
  person?.first_name?.generic,
  person?.first_name?.female,
  person?.first_name?.male,
);
const SHORT_NAMES = FIRST_NAMES.filter(({ length }) => length <= 4).map((name) => name.toLowerCase());
const LAST_NAMES = plain(person?.last_name?.generic);
const STREET_KINDS = plain(location?.street_suffix);
const WORDS = plain(lorem?.word);

const DOMAIN = '@example.com';
const SHORT_DOMAIN = '@x.test';
const MAX_TRIES = 16;
const DAY_MS = 86_400_000;

function words(make: (dice: Dice) => string): Generator {
  return {
    kinds: ['text'],
    make({ dice, shape, attempt }) {
      const number =
        attempt < 3 ? '' : String(dice.below(10 ** Math.min(attempt - 1, 12))).slice(0, shape.maxLength);
      return (
        make(dice)
          .slice(0, shape.maxLength - number.length)
          .trimEnd() + number
      );
    },
  };
}

/** Four digits, as V8 converts a number of over 31 bits many times slower. */
function inBase36(number: number): string {
  return (number | 0).toString(36).padStart(4, '0');
}

/** It has at most 25 characters, so that nearly every column holds the same one. */
function email({ dice, shape: { maxLength } }: Input): string {
  const number = dice.below(36 ** 8);
  const code = inBase36(number / 36 ** 4) + inBase36(number % 36 ** 4);
  const address = `${dice.pick(SHORT_NAMES)}.${code}${DOMAIN}`;
  if (address.length <= maxLength) return address;
  const domain = maxLength >= code.length + DOMAIN.length ? DOMAIN : SHORT_DOMAIN;
  return code.slice(0, maxLength - domain.length) + domain;
}

function hashed({ dice, shape }: Input): string {
  const hex = dice.hex(32);
  if (shape.max) return String(1n + (BigInt(`0x${hex}`) % shape.max));
  if (shape.kind === 'bytes') return `\\x${hex}`;
  if (shape.kind === 'uuid') return hex.replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-8$4-');
  return hex.slice(0, shape.maxLength);
}

/** Keeps the layout and the first digit, which is often the country's or a trunk prefix. */
function phone({ value, dice, shape }: Input): string {
  let digits = 0;
  const masked = value.replace(/\d|[\p{L}\p{N}]/gu, (character) =>
    !/\d/.test(character) ? 'x' : digits++ === 0 ? character : String(dice.below(10)),
  );
  const fits = !shape.max || BigInt(masked) <= shape.max;
  return fits ? masked.slice(0, shape.maxLength) : masked.slice(0, -1);
}

function ip({ value, dice }: Input): string {
  if (value.includes(':'))
    return `fd${dice.hex(2)}${Array.from({ length: 3 }, () => `:${(0x1000 + dice.below(0xf000)).toString(16)}`).join('')}::1`;
  return `10.${dice.below(256)}.${dice.below(256)}.${1 + dice.below(254)}`;
}

/** Moves the day, and keeps the time of day. */
function shifted({ value, dice, amount = 30, attempt }: Input): string {
  if (/^-?infinity$/.test(value)) return value;
  const [date, year, month, day] = /^(\d{4,})-(\d\d)-(\d\d)/.exec(value) ?? [];
  // Text in JSON that is no date must not get through.
  if (!date) return '';
  const range = Math.min(amount * 2 ** Math.floor(attempt / 4), 36500);
  const days = (1 + dice.below(range)) * (dice.below(2) ? 1 : -1);
  const start = new Date(0).setUTCFullYear(Math.min(Number(year), 9999), Number(month) - 1, Number(day));
  const moved = (by: number): string => new Date(start + by * DAY_MS).toISOString();
  const result = /^(\+|-|0000)/.test(moved(days)) ? moved(-days) : moved(days);
  return result.slice(0, 10) + value.slice(date.length);
}

/** Keeps the sign and the number of decimals, and moves the last digit at least. Zero stays. */
function noisy({ value, dice, shape, amount = 0.1, attempt }: Input): string {
  const [, sign, whole, fraction = '', exponent = ''] =
    /^(-?)(\d+)(?:\.(\d+))?(e[+-]?\d+)?$/i.exec(value) ?? [];
  if (whole === undefined) return /^(NaN|-?Infinity)$/.test(value) ? value : '';
  const units = BigInt(whole + fraction);
  if (units === 0n) return value;
  const share = BigInt(1 + dice.below(Math.ceil(amount * 1e9)));
  const step = ((units * share) / 1_000_000_000n || 1n) + BigInt(dice.below(2 ** Math.min(attempt >> 1, 40)));
  const limit =
    shape.max ??
    (shape.maxDigits < Infinity ? 10n ** BigInt(shape.maxDigits + fraction.length) - 1n : undefined);
  const rises = (dice.below(2) === 1 || step >= units) && (limit === undefined || units + step <= limit);
  const moved = rises ? units + step : step < units ? units - step : units / 2n;
  const digits = String(moved).padStart(fraction.length + 1, '0');
  const point = digits.length - fraction.length;
  return sign + digits.slice(0, point) + (fraction && `.${digits.slice(point)}`) + exponent;
}

function filler({ value, dice, shape, attempt }: Input): string {
  const length = Math.min(value.length + attempt, shape.maxLength, 2000);
  let text = dice.pick(WORDS);
  while (text.length < length) text += ` ${dice.pick(WORDS)}`;
  return text[0]!.toUpperCase() + text.slice(1, shape.maxLength).trimEnd();
}

export const GENERATORS: Partial<Record<Mask['name'], Generator>> = {
  email: {
    kinds: ['text'],
    minLength: SHORT_DOMAIN.length + 4,
    normalize: (value) => value.trim().toLowerCase(),
    identifies: (value) => value.includes('@'),
    make: email,
  },
  first_name: words((dice) => dice.pick(FIRST_NAMES)),
  last_name: words((dice) => dice.pick(LAST_NAMES)),
  name: words((dice) => `${dice.pick(FIRST_NAMES)} ${dice.pick(LAST_NAMES)}`),
  street: words((dice) => `${1 + dice.below(999)} ${dice.pick(LAST_NAMES)} ${dice.pick(STREET_KINDS)}`),
  phone: {
    kinds: ['text', 'integer', 'decimal'],
    normalize: (value) => value.replace(/\D/g, ''),
    identifies: (value) => /(\d\D*){6}/.test(value),
    resemblesOriginals: true,
    make: phone,
  },
  ip: {
    kinds: ['text', 'address'],
    minLength: 15,
    make: (input) => ip(input).slice(0, input.shape.maxLength),
  },
  date_shift: { kinds: ['date'], make: shifted },
  noise: { kinds: ['integer', 'decimal'], make: noisy },
  // A number such as an id also stands in amounts and in other ids, and finding it there proves nothing.
  hash: { kinds: ['text', 'uuid', 'bytes', 'integer'], identifies: (_, { max }) => !max, make: hashed },
  lorem: { kinds: ['text'], make: filler },
};

/** Gives the mask of a value. It is never the value itself, unless that has nothing to change, such as `''`. */
export function generate(
  { mask, shape }: { mask: Mask; shape: Shape },
  value: string,
  attempt: number,
  hash: KeyedHash,
  isOriginal: (text: string) => boolean,
): string {
  const generator = GENERATORS[mask.name]!;
  if (value === '') return value;
  const key = `${mask.name} ${attempt} ${attempt > 0 ? value : (generator.normalize?.(value) ?? value)}`;
  const input = { value, dice: new Dice(hash(key), hash), shape, amount: mask.amount, attempt };
  for (let tries = 1; ; tries++) {
    const result = generator.make(input);
    if (tries === MAX_TRIES || (result !== value && !(generator.resemblesOriginals && isOriginal(result))))
      return result;
  }
}
