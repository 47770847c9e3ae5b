import { quoteLiteral } from '../base/quoting.ts';
import type { TypeCategory } from '../catalog/model.ts';
import { NULL_FIELD } from './copy-text.ts';
import type { Cell } from './row.ts';

export const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

function isBoolean(text: string, category: TypeCategory | undefined): boolean {
  return category === 'boolean' && (text === 't' || text === 'f');
}

/** An SQL literal that means the same whatever `standard_conforming_strings` is. It keeps stray bytes. */
export function sqlValue(field: string, category?: TypeCategory): string {
  if (field === NULL_FIELD) return 'NULL';
  if (isBoolean(field, category)) return String(field === 't');
  // A bare -0 would lose its sign.
  if (category === 'number' && JSON_NUMBER.test(field) && field !== '-0') return field;
  if (!field.includes('\\')) return quoteLiteral(field);
  // These escapes are COPY's too, but servers before 17 do not know \v in a string.
  return `E'${field.replace(/'|\\./g, (match) => (match === "'" ? "''" : match === '\\v' ? '\\013' : match))}'`;
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

export function jsonValue(cell: Cell, category?: TypeCategory): string {
  if (cell === null) return 'null';
  if (isBoolean(cell, category)) return String(cell === 't');
  if (category === 'number' && JSON_NUMBER.test(cell)) return cell;
  // Valid JSON has line ends and tabs only between its tokens.
  return category === 'json' && isJson(cell) ? cell.replace(/[\n\r\t]/g, ' ') : JSON.stringify(cell);
}

export function markdownValue(cell: Cell): string {
  if (cell === null) return '*NULL*';
  return cell.replace(/[\\|`*<>[\]&~]|\b_|_\b/g, '\\$&').replace(/\r\n?|\n/g, '<br>');
}
