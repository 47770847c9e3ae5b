import { fromRaw, fromUtf8, toRaw, toUtf8, type Raw } from './bytes.ts';
import { DumpError } from './errors.ts';

/** Turns the bytes of a dump into text. */
export interface Encoding {
  /** PostgreSQL's name for it. */
  readonly name: string;
  /** False where the second byte of a character can look like ASCII, so text is decoded before it is unescaped. */
  readonly asciiSafe: boolean;
  /** False where no library decodes all of it: the rest then shows as `\xNN`. */
  readonly decodable: boolean;
  decode(bytes: Uint8Array): string;
  encode(text: string): Uint8Array;
}

export const UTF8: Encoding = {
  name: 'UTF8',
  asciiSafe: true,
  decodable: true,
  decode: fromUtf8,
  encode: toUtf8,
};

/** Loads the conversion tables only for a dump that needs them. */
export async function loadEncoding(name: string): Promise<Encoding> {
  if (/^(utf-?8|unicode)$/i.test(name)) return UTF8;
  const { legacyEncoding } = await import('./legacy-encodings.ts');
  const encoding = legacyEncoding(name);
  if (!encoding) throw new DumpError('unsupported', `"${name}" is not a PostgreSQL encoding.`);
  return encoding;
}

export function decodeRaw(raw: Raw, encoding: Encoding): string {
  return /[\x80-\xff]/.test(raw) ? encoding.decode(fromRaw(raw)) : raw;
}

export function encodeRaw(text: string, encoding: Encoding): Raw {
  return /[\x80-\uffff]/.test(text) ? toRaw(encoding.encode(text)) : text;
}
