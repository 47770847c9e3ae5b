import type Iconv from 'iconv-lite';
import { fromUtf8, startsWith, toRaw, toUtf8 } from '../../base/bytes.ts';
import { DumpError } from '../../base/errors.ts';
import type { Conversion } from './converter.ts';

export type Unicode = 'utf-8' | 'utf-16le' | 'utf-16be';

/** What Windows PowerShell takes a program's output to be, in the Americas and in western Europe. */
const CONSOLE_PAGES = ['437', '850'];
const NOT_ASCII = /[\x80-\uffff]/;

/** UTF-16 by its byte order mark or, without one, by the zero beside each ASCII character. */
export function sniffUtf16(head: Uint8Array): Unicode | undefined {
  if (startsWith(head, '\xff\xfe')) return startsWith(head, '\0\0', 2) ? undefined : 'utf-16le';
  if (startsWith(head, '\xfe\xff')) return 'utf-16be';
  const raw = toRaw(head, 0, 17);
  if (/^([\t-~]\0){8}/.test(raw)) return 'utf-16le';
  return /^(\0[\t-~]){8}/.test(raw) ? 'utf-16be' : undefined;
}

function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/**
 * Turns text that Windows saved back into what pg_dump wrote. PowerShell reads a program's UTF-8 in the console's
 * code page, so `ü` becomes `├╝`. That is undone only where the round trip is exact.
 */
export class SavedText implements Conversion {
  /** Undefined until some text that is not ASCII has been seen; null for text that is not garbled. */
  page: string | null | undefined;

  private constructor(
    private readonly unicode: Unicode,
    private readonly iconv: typeof Iconv,
    private readonly onGarbled: (page: string) => void,
  ) {}

  static async create(unicode: Unicode, onGarbled: (page: string) => void): Promise<SavedText> {
    return new SavedText(unicode, (await import('iconv-lite')).default, onGarbled);
  }

  /** Cuts after an ASCII character, so that neither a character nor a garbled one is split. */
  wholeLength(bytes: Uint8Array): number {
    if (this.unicode === 'utf-8') return bytes.findLastIndex((byte) => byte < 0x80) + 1;
    const low = this.unicode === 'utf-16le' ? 0 : 1;
    let at = (bytes.length & ~1) - 2;
    while (at >= 0 && !(bytes[at + low]! < 0x80 && bytes[at + 1 - low] === 0)) at -= 2;
    return at + 2;
  }

  convert(bytes: Uint8Array): Uint8Array {
    const text = this.decode(bytes);
    if (!NOT_ASCII.test(text)) return toUtf8(text);
    if (this.page === undefined) {
      this.page = CONSOLE_PAGES.find((page) => this.ungarbled(text, page)) ?? null;
      if (this.page) this.onGarbled(this.page);
    }
    if (this.page === null) return toUtf8(text);
    const recovered = this.ungarbled(text, this.page);
    if (recovered) return recovered;
    throw new DumpError(
      'unsupported',
      `Only a part of the text is garbled by code page ${this.page}, so that cannot be undone.`,
      {
        hint: 'Open it with the encoding UTF8 to see the text as it was saved.',
      },
    );
  }

  private decode(bytes: Uint8Array): string {
    if (this.unicode === 'utf-8') return fromUtf8(bytes);
    if (bytes.length % 2 === 1) throw new DumpError('truncated', 'It ends inside a character.');
    try {
      return new TextDecoder(this.unicode, { fatal: true, ignoreBOM: true }).decode(bytes);
    } catch {
      throw new DumpError('corrupt', 'It holds half of a character.');
    }
  }

  private ungarbled(text: string, page: string): Uint8Array | undefined {
    const bytes = this.iconv.encode(text, `cp${page}`);
    return isUtf8(bytes) && this.iconv.decode(bytes, `cp${page}`) === text ? bytes : undefined;
  }
}
