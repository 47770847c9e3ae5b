import { fromUtf8, toRaw } from '../../base/bytes.ts';
import { loadEncoding, UTF8, type Encoding } from '../../base/encoding.ts';
import type { Notice } from '../../base/errors.ts';

/** What bytes look like. `mixed` is UTF-8 with bad bytes in it, or some other multibyte encoding. */
export type Appearance = 'ascii' | 'utf8' | 'other' | 'mixed';

const UTF8_CHARACTER = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}/g;
const CUT_CHARACTERS = /^[\x80-\xbf]{1,3}|[\xc2-\xf4][\x80-\xbf]{0,2}$/g;
const HIGH_BYTE = /[\x80-\xff]/;
const NAME_THE_ENCODING = 'If the text looks wrong, name its encoding.';

/** The bytes may start and end in the middle of a character. */
export function appearanceOf(bytes: Uint8Array): Appearance {
  const decoded = fromUtf8(bytes);
  if (decoded.length === bytes.length && !decoded.includes('\ufffd')) return 'ascii';
  const raw = toRaw(bytes).replace(CUT_CHARACTERS, '');
  const rest = raw.replace(UTF8_CHARACTER, '');
  if (rest.length === raw.length) return HIGH_BYTE.test(rest) ? 'other' : 'ascii';
  return HIGH_BYTE.test(rest) ? 'mixed' : 'utf8';
}

function contradicts(encoding: Encoding, appearance: Appearance): boolean {
  if (encoding.name === 'SQL_ASCII') return false;
  return encoding === UTF8 ? appearance === 'other' || appearance === 'mixed' : appearance === 'utf8';
}

/** For bytes that are met after the encoding was settled. */
export function contradiction(encoding: Encoding, appearance: Appearance): Notice | undefined {
  if (!contradicts(encoding, appearance)) return undefined;
  const fault = encoding === UTF8 ? 'is not valid UTF-8' : 'looks like UTF-8';
  return {
    code: 'encoding-mismatch',
    message: `The file is read as ${encoding.name}, but some of its text ${fault}. An editor may have saved it in another encoding. ${NAME_THE_ENCODING}`,
  };
}

/** Editors save a file in their own encoding, and leave its `SET client_encoding` as it was. */
export async function settleEncoding(
  declared: Encoding,
  appearance: Appearance,
): Promise<{ encoding: Encoding; notice?: Notice }> {
  if (!contradicts(declared, appearance) || appearance === 'mixed') {
    return { encoding: declared, notice: contradiction(declared, appearance) };
  }
  const encoding = declared === UTF8 ? await loadEncoding('WIN1252') : UTF8;
  const message = `The file's encoding should be ${declared.name}, but its bytes say otherwise, as when an editor has saved it. It is read as ${encoding.name}. ${NAME_THE_ENCODING}`;
  return { encoding, notice: { code: 'encoding-changed', message } };
}
