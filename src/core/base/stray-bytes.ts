import { fromRaw, fromUtf8, toRaw } from './bytes.ts';
import type { Encoding } from './encoding.ts';

/**
 * A stray byte is one that is not text in its encoding. While text is being parsed each is held as a lone
 * surrogate, which no real text has; people see it as `\xNN`.
 */
export interface ExactEncoding extends Encoding {
  decodeExactly: (bytes: Uint8Array) => string;
}

const STRAY_BASE = 0xdc00;
const STRAYS = /[\udc00-\udcff]+/gu;

export function stray(byte: number): string {
  return String.fromCharCode(STRAY_BASE + byte);
}

function bytesOf(strays: string): number[] {
  return Array.from(strays, (character) => character.charCodeAt(0) - STRAY_BASE);
}

export function showStrays(text: string): string {
  return text.replace(STRAYS, (strays) =>
    bytesOf(strays)
      .map((byte) => `\\x${byte.toString(16).toUpperCase().padStart(2, '0')}`)
      .join(''),
  );
}

/** The length of the UTF-8 character of two bytes or more that starts here, or 0 if there is none. */
export function utf8Length(bytes: Uint8Array, at: number): number {
  const lead = bytes[at]!;
  const length = lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
  if (length === 0 || at + length > bytes.length) return 0;
  // These bounds rule out overlong forms, surrogates and what lies past U+10FFFF.
  const lowest = lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80;
  const highest = lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf;
  if (bytes[at + 1]! < lowest || bytes[at + 1]! > highest) return 0;
  for (let next = 2; next < length; next++) if ((bytes[at + next]! & 0xc0) !== 0x80) return 0;
  return length;
}

export function decodeUtf8Exactly(bytes: Uint8Array): string {
  const text = fromUtf8(bytes);
  if (!text.includes('\ufffd')) return text;
  return toRaw(bytes).replace(/[\x80-\xff]+/g, (raw) => {
    const run = fromRaw(raw);
    let decoded = '';
    for (let at = 0; at < run.length;) {
      const length = utf8Length(run, at);
      decoded += length > 0 ? fromUtf8(run, at, at + length) : stray(run[at]!);
      at += length || 1;
    }
    return decoded;
  });
}

export function decodeExactly(bytes: Uint8Array, encoding: Encoding | ExactEncoding): string {
  if ('decodeExactly' in encoding) return encoding.decodeExactly(bytes);
  return encoding.name === 'UTF8' ? decodeUtf8Exactly(bytes) : encoding.decode(bytes);
}

/** Escapes such as `\303\251` spell a character byte by byte. */
export function joinStrays(text: string, encoding: Encoding): string {
  return text.replace(STRAYS, (strays) => decodeExactly(Uint8Array.from(bytesOf(strays)), encoding));
}
