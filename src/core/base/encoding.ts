import { fromRaw, fromUtf8, toRaw, toUtf8, type Raw } from './bytes.ts';
import { DumpError, type Notice } from './errors.ts';
import type { Converter } from './legacy-encodings.ts';

/** Turns the bytes of a dump into text. */
export interface Encoding {
  /** PostgreSQL's name for it. */
  readonly name: string;
  /** Matches the bytes of one character past ASCII. */
  readonly character: RegExp;
  /** False where the second byte of a character can look like ASCII, so text is decoded before it is unescaped. */
  readonly asciiSafe: boolean;
  /** False where no library decodes all of it: the rest then shows as `\xNN`. */
  readonly decodable: boolean;
  decode(bytes: Uint8Array): string;
  /** Keeps each invalid byte as a lone surrogate, which no real text has, until `escapeInvalidBytes`. */
  decodeExactly(bytes: Uint8Array): string;
  encode(text: string): Uint8Array;
}

const INVALID_BASE = 0xdc00;
const INVALID_BYTES = /[\udc00-\udcff]+/gu;

const UTF8_CONVERTER: Converter = {
  name: 'UTF8',
  character: /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g,
  asciiSafe: true,
  decodable: true,
  decodeAll(bytes) {
    const text = fromUtf8(bytes);
    return text.includes('\ufffd') ? undefined : text;
  },
  decodeOne: (code) => (code === '\xef\xbf\xbd' ? '\ufffd' : UTF8_CONVERTER.decodeAll(fromRaw(code))),
  encode: toUtf8,
};

function encodingOf({ decodeAll, decodeOne, ...facts }: Converter): Encoding {
  const orInvalid = (code: Raw): string => decodeOne(code) ?? Array.from(fromRaw(code), invalidByte).join('');
  const decodeExactly = (bytes: Uint8Array): string =>
    decodeAll(bytes) ?? toRaw(bytes).replace(facts.character, orInvalid);
  return { ...facts, decodeExactly, decode: (bytes) => escapeInvalidBytes(decodeExactly(bytes)) };
}

export const UTF8: Encoding = { ...encodingOf(UTF8_CONVERTER), decode: fromUtf8 };

/** Loads the conversion tables only for a dump that needs them. SQL_ASCII is read as UTF-8 wherever it is that. */
export async function loadEncoding(name: string): Promise<Encoding> {
  if (/^(utf-?8|unicode)$/i.test(name)) return UTF8;
  if (/^sql[-_]?ascii$/i.test(name)) return encodingOf({ ...UTF8_CONVERTER, name: 'SQL_ASCII' });
  const converter = (await import('./legacy-encodings.ts')).legacyConverter(name);
  if (!converter) throw new DumpError('unsupported', `"${name}" is not a PostgreSQL encoding.`);
  return encodingOf(converter);
}

export function decodeRaw(raw: Raw, encoding: Encoding): string {
  return /[\x80-\xff]/.test(raw) ? encoding.decode(fromRaw(raw)) : raw;
}

export function encodeRaw(text: string, encoding: Encoding): Raw {
  return /[\x80-\uffff]/.test(text) ? toRaw(encoding.encode(text)) : text;
}

export function invalidByte(byte: number): string {
  return String.fromCharCode(INVALID_BASE + byte);
}

function bytesOf(invalid: string): number[] {
  return Array.from(invalid, (character) => character.charCodeAt(0) - INVALID_BASE);
}

export function escapeInvalidBytes(text: string): string {
  const escape = (byte: number): string => `\\x${byte.toString(16).toUpperCase().padStart(2, '0')}`;
  return text.replace(INVALID_BYTES, (invalid) => bytesOf(invalid).map(escape).join(''));
}

/** Escapes such as `\303\251` give a character byte by byte, and each byte alone is invalid. */
export function joinInvalidBytes(text: string, encoding: Encoding): string {
  return text.replace(INVALID_BYTES, (invalid) => encoding.decodeExactly(Uint8Array.from(bytesOf(invalid))));
}

/** The one message for text that cannot be decoded. The rows of an output may be in several encodings, and name none. */
export function undecodedNotice(subject: string, encoding?: Encoding): Notice {
  const name = encoding?.name.replace('SQL_ASCII', 'UTF8') ?? 'in its encoding';
  const cause =
    encoding?.decodable === false
      ? `characters of ${name} that cannot be converted`
      : `bytes that are not valid ${name}`;
  return {
    code: 'undecoded',
    message: `${subject} has ${cause}. Each byte stands as an escape such as \\xE9. If the text is in another encoding, name it with --encoding.`,
  };
}
