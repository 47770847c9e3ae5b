import { tokenize } from '../../sql/tokens.ts';

export const MAY_HOLD_SECRET = /\b(?:create|alter)\s+(?:role|user|group|server|subscription)\b/i;
const MASK = '********';
const SECRET_WORD = /password|passwd|secret/i;
const IN_CONNECTION = /(password\s*=\s*)(?:''(?:[^'\\]|\\.)*''|[^\s'&]+)|(:\/\/[^\s:/@']*:)[^\s@']+(?=@)/gi;

/**
 * SQL for display, without the password hashes of roles or the passwords of user mappings, servers and
 * subscriptions. It suits an entry of any format. What is extracted is never masked.
 */
export function maskSecrets(sql: string, standardStrings = true): string {
  if (!MAY_HOLD_SECRET.test(sql)) return sql;
  let masked = '';
  let copied = 0;
  let previous = '';
  let guarded = false;
  for (const { kind, value, start, end } of tokenize(sql, standardStrings)) {
    if (kind === 'word' && (previous === 'create' || previous === 'alter')) {
      guarded ||= /^(?:role|user|group|server|subscription)$/.test(value);
    }
    if (kind === 'symbol' && value === ';') guarded = false;
    if (guarded && kind === 'string') {
      const hidden = SECRET_WORD.test(previous) && !previous.endsWith('_required');
      masked +=
        sql.slice(copied, start) +
        (hidden ? `'${MASK}'` : sql.slice(start, end).replace(IN_CONNECTION, `$1$2${MASK}`));
      copied = end;
    }
    // A setting's name is still what the value is for after its TO.
    if (value !== 'to' && value !== '=') previous = kind === 'string' ? '' : value;
  }
  return masked + sql.slice(copied);
}
