import { order, trimEnd } from '../base/text.ts';
import type { BaseType } from '../catalog/model.ts';

/** The sign of a cell less a fixed value; NaN if the cell is not of its type. */
export type Comparison = (cell: string) => number;

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d{1,9}))?$/i;
const MOMENT =
  /^(\d{4,})-(\d\d?)(?:-(\d\d?))?(?:[ T](\d\d?):(\d\d)(?::(\d\d)(\.\d+)?)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d){0,2})?( BC)?$/i;
/** In PostgreSQL's order, in which NaN is above all else. */
const NON_FINITE = ['-infinity', '', 'infinity', 'nan'];
const FINITE = 1;

function rankOf(text: string, finite: RegExp): number {
  if (finite.test(text)) return FINITE;
  const rank = NON_FINITE.indexOf(text.toLowerCase());
  return rank < 0 || rank === FINITE ? NaN : rank;
}

function decimalParts(text: string): { sign: number; exponent: number; digits: string } {
  const [, minus, whole = '', fraction = '', exponent = 0] = DECIMAL.exec(text)!;
  const digits = (whole + fraction).replace(/^0+/, '');
  const sign = digits === '' ? 0 : minus === '-' ? -1 : 1;
  return { sign, exponent: digits.length - fraction.length + Number(exponent), digits: trimEnd(digits, '0') };
}

function compareDecimals(left: string, right: string): number {
  // Rounding keeps order, so only a tie needs the digits.
  const rounded = order(Number(left), Number(right));
  if (rounded !== 0 || left === right) return rounded;
  const [a, b] = [decimalParts(left), decimalParts(right)];
  return order(a.sign, b.sign) || a.sign * (order(a.exponent, b.exponent) || order(a.digits, b.digits));
}

function daysSinceYearZero(year: number, month: number, day: number): number {
  // Years that start in March have their leap day last.
  const years = month > 2 ? year : year - 1;
  const leapDays = Math.floor(years / 4) - Math.floor(years / 100) + Math.floor(years / 400);
  return years * 365 + leapDays + Math.floor((153 * ((month + 9) % 12) + 2) / 5) + day;
}

function momentParts(text: string): { clock: number; fraction: number; zone: number | undefined } {
  const [, year, month, day = 1, hour = 0, minute = 0, second = 0, fraction = 0, zone, bc] =
    MOMENT.exec(text)!;
  const days = daysSinceYearZero(bc ? 1 - Number(year) : Number(year), Number(month), Number(day));
  const [hours = 0, minutes = 0, seconds = 0] = zone?.match(/\d\d/g)?.map(Number) ?? [];
  return {
    clock: ((days * 24 + Number(hour)) * 60 + Number(minute)) * 60 + Number(second),
    fraction: Number(fraction),
    zone:
      zone === undefined ? undefined : (zone[0] === '-' ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds),
  };
}

/** Unless both have a zone, the times are compared as they are written. */
function momentComparison(value: string): Comparison {
  const b = momentParts(value);
  return (cell) => {
    const a = momentParts(cell);
    const shift = a.zone === undefined || b.zone === undefined ? 0 : a.zone - b.zone;
    return order(a.clock - shift, b.clock) || order(a.fraction, b.fraction);
  };
}

function ranked(value: string, finite: RegExp, among: (value: string) => Comparison): Comparison | undefined {
  const rank = rankOf(value, finite);
  if (Number.isNaN(rank)) return undefined;
  const compare = rank === FINITE ? among(value) : () => 0;
  return (cell) => {
    const difference = rankOf(cell, finite) - rank;
    return difference === 0 ? compare(cell) : difference;
  };
}

function numberComparison(value: string): Comparison | undefined {
  return ranked(value.trim(), DECIMAL, (number) => (cell) => compareDecimals(cell, number));
}

/** By code point, as the C collation has it. */
function compareText(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return order(a.codePointAt(at) ?? -1, b.codePointAt(at) ?? -1);
}

export function truthOf(text: string): number {
  return /^(t|true|y|yes|on|1)$/i.test(text) ? 1 : /^(f|false|n|no|off|0)$/i.test(text) ? 0 : NaN;
}

/** Compares cells with `value` as their type would. Gives nothing if `value` is not of that type. */
export function comparisonWith(value: string, type: BaseType | undefined): Comparison | undefined {
  const asText: Comparison = (cell) => compareText(cell, value);
  if (!type) {
    const asNumber = numberComparison(value);
    if (!asNumber) return asText;
    return (cell) => (DECIMAL.test(cell) ? asNumber(cell) : asText(cell));
  }
  const { category, name, labels = [] } = type;
  if (category === 'number') return numberComparison(value);
  if (category === 'date' || category === 'timestamp') return ranked(value.trim(), MOMENT, momentComparison);
  if (category === 'boolean') {
    const truth = truthOf(value);
    return Number.isNaN(truth) ? undefined : (cell) => truthOf(cell) - truth;
  }
  if (category === 'enum') {
    const place = labels.indexOf(value);
    // A script may add labels later, whose place is not known.
    return place < 0 ? undefined : (cell) => (labels.includes(cell) ? labels.indexOf(cell) - place : NaN);
  }
  if (category === 'array') return asText;
  if (name === 'character') return (cell) => compareText(trimEnd(cell, ' '), trimEnd(value, ' '));
  if (name === 'uuid' || /(^|\.)citext$/.test(name)) {
    return (cell) => compareText(cell.toLowerCase(), value.toLowerCase());
  }
  if (name === 'money') {
    // Other currencies and separators depend on a setting that the dump does not hold.
    const amount = (text: string): string => (text.includes('$') ? text.replace(/[$,]/g, '') : text);
    const asNumber = numberComparison(amount(value));
    return asNumber ? (cell) => asNumber(amount(cell)) : asText;
  }
  return asText;
}
