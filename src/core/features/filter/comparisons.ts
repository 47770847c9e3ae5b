import { order, trimEnd } from '../../base/text.ts';
import type { BaseType } from '../../catalog/model.ts';
import { hasByteOrder, isInUtc, type DatabaseSettings } from '../../postgres/settings.ts';
import { isIsoValue } from '../../rows/iso-values.ts';

// The comparisons that need no server, because their answer is certain.

/** The sign of a cell less a fixed value, or nothing for a cell that only PostgreSQL can read. */
export type CellComparison = (cell: string) => number | undefined;

const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d{1,9}))?$/i;
const STORED_MOMENT = /^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{0,5}[1-9])?$/;
const STORED_ZONED = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d)(\.\d{1,6})?([+-]\d\d)(:\d\d)?$/;

function decimalParts(text: string): { sign: number; exponent: number; digits: string } {
  const [, minus, whole = '', fraction = '', exponent = 0] = DECIMAL.exec(text)!;
  const digits = (whole + fraction).replace(/^0+/, '');
  const sign = digits === '' ? 0 : minus === '-' ? -1 : 1;
  return { sign, exponent: digits.length - fraction.length + Number(exponent), digits: trimEnd(digits, '0') };
}

/** `other` answers for a cell that is no number. */
function decimalComparison(value: string, other?: CellComparison): CellComparison {
  const [number, b] = [Number(value), decimalParts(value)];
  return (cell) => {
    if (!isDecimal(cell)) return other?.(cell);
    // Rounding keeps order, so only a tie needs the digits.
    const rounded = order(Number(cell), number);
    if (rounded !== 0 || cell === value) return rounded;
    const a = decimalParts(cell);
    return order(a.sign, b.sign) || a.sign * (order(a.exponent, b.exponent) || order(a.digits, b.digits));
  };
}

/** By code point, as the C collation has it. */
function compareText(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return order(a.codePointAt(at) ?? -1, b.codePointAt(at) ?? -1);
}

function isDecimal(text: string): boolean {
  return DECIMAL.test(text);
}

/** For a column of no known type: two numbers compare as numbers, and all else as text. */
export function untypedComparison(value: string): CellComparison {
  const number = value.trim();
  return isDecimal(number) ? decimalComparison(number, textComparison(value)) : textComparison(value);
}

export function textComparison(value: string): CellComparison {
  return (cell) => compareText(cell, value);
}

/** Among the cells of one fixed form, the order of the text is that of the values. */
function inForm(form: RegExp, value: string): CellComparison {
  return (cell) => (form.test(cell) ? order(cell, value) : undefined);
}

/** A value of few digits and no exponent is in range, and is not changed by being rounded twice. */
function floatComparison(value: string, round: (number: number) => number): CellComparison | undefined {
  if (!/^-?[\d.]{1,10}$/.test(value) || !isDecimal(value)) return undefined;
  const number = round(Number(value));
  return (cell) => (isDecimal(cell) ? order(round(Number(cell)), number) : undefined);
}

function byPlace(labels: readonly string[], value: string): CellComparison | undefined {
  const places = new Map(labels.map((label, at) => [label, at]));
  const place = places.get(value);
  if (place === undefined) return undefined;
  return (cell) => (places.has(cell) ? places.get(cell)! - place : undefined);
}

function storedMoment(value: string): string {
  const whole = value.length > 'YYYY-MM-DD'.length ? value.replace('T', ' ') : `${value} 00:00:00`;
  return whole.replace(/\.0*$|(\.\d*[1-9])0+$/, '$1');
}

function zonedComparison(value: string): CellComparison {
  const partsOf = (text: string): [milliseconds: number, fraction: number] | undefined => {
    const [, day, time, fraction = 0, hours, minutes = ':00'] = STORED_ZONED.exec(text) ?? [];
    return day === undefined ? undefined : [Date.parse(`${day}T${time}${hours}${minutes}`), Number(fraction)];
  };
  const [instant, fraction] = partsOf(value)!;
  return (cell) => {
    const parts = partsOf(cell);
    return parts && (order(parts[0], instant) || order(parts[1], fraction));
  };
}

/** Nothing, if PostgreSQL must be asked. With `equality`, only whether the sign is zero has to be right. */
export function exactComparison(
  value: string,
  type: BaseType,
  equality: boolean,
  settings: DatabaseSettings,
): CellComparison | undefined {
  if (type.dimensions > 0 || type.collation !== undefined) return undefined;
  if (type.labels) return byPlace(type.labels, value);
  switch (type.name) {
    case 'smallint':
    case 'integer':
    case 'bigint':
    case 'numeric':
      return isDecimal(value) ? decimalComparison(value) : undefined;
    case 'real':
      return floatComparison(value, Math.fround);
    case 'double precision':
      return floatComparison(value, Number);
    case 'boolean':
      return byPlace(['f', 't'], /^(?:true|false)$/i.test(value) ? value[0]!.toLowerCase() : value);
    case 'text':
    case 'character varying':
      return equality || hasByteOrder(settings) ? textComparison(value) : undefined;
    case 'uuid':
      return isIsoValue('uuid', value)
        ? inForm(/^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/, value)
        : undefined;
    case 'date':
      return isIsoValue('date', value) ? inForm(/^\d{4}-\d\d-\d\d$/, value) : undefined;
    case 'timestamp without time zone':
      return isIsoValue('timestamp', value) ? inForm(STORED_MOMENT, storedMoment(value)) : undefined;
    case 'timestamp with time zone':
      if (isIsoValue('timestamptz', value)) return zonedComparison(value.replace('T', ' '));
      return isInUtc(settings) && isIsoValue('timestamp', value)
        ? zonedComparison(`${storedMoment(value)}+00`)
        : undefined;
    default:
      return undefined;
  }
}
