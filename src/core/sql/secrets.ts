import { tokenize } from './tokens.ts';

export const MAY_HOLD_SECRET = /\b(?:create|alter)\s+(?:role|user|group|database|server|subscription)\b/i;
const MASK = '********';
const SECRET_WORD = /password|passwd|secret/i;
const IN_CONNECTION =
  /(\w*password\s*=\s*)(?:''(?:[^'\\]|\\.)*''|[^\s'&]+)(&?)|(:\/\/[^\s:/@']*:)[^\s@']+(?=@)/gi;

/**
 * SQL for display, without the password hashes of roles or the passwords of user mappings, servers and
 * subscriptions. It suits an entry of any format. What is extracted is never masked.
 */
export function maskSecrets(sql: string, standardStrings = true): string {
  return replaceSecrets(sql, standardStrings, () => `'${MASK}'`, `$1$3${MASK}$2`);
}

/** The same SQL for a restore: roles get no password, and the others an empty one. */
export function withoutPasswords(sql: string, standardStrings = true): string {
  const nothing = (before: string): string =>
    /[^\s(,]\s+password\s*$/i.test(before) && !/\b(?:set|add)\s+password\s*$/i.test(before) ? 'NULL' : "''";
  return replaceSecrets(sql, standardStrings, nothing, '$3');
}

/** `literal` stands for a secret after the given SQL. `inConnection` replaces a match of `IN_CONNECTION`. */
function replaceSecrets(
  sql: string,
  standardStrings: boolean,
  literal: (before: string) => string,
  inConnection: string,
): string {
  if (!MAY_HOLD_SECRET.test(sql)) return sql;
  let masked = '';
  let copied = 0;
  let previous = '';
  let guarded = false;
  for (const { kind, value, start, end } of tokenize(sql, standardStrings)) {
    if (kind === 'word' && (previous === 'create' || previous === 'alter')) {
      guarded ||= /^(?:role|user|group|database|server|subscription)$/.test(value);
    }
    if (kind === 'symbol' && value === ';') guarded = false;
    if (guarded && kind === 'string') {
      const hidden = SECRET_WORD.test(previous) && !previous.endsWith('_required');
      const before = sql.slice(copied, start);
      masked +=
        before + (hidden ? literal(before) : sql.slice(start, end).replace(IN_CONNECTION, inConnection));
      copied = end;
    }
    // A setting's name is still what the value is for after its TO.
    if (value !== 'to' && value !== '=') previous = kind === 'string' ? '' : value;
  }
  return masked + sql.slice(copied);
}
