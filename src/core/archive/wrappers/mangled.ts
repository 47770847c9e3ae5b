// Everything that undoes what a terminal, a shell or an editor did to a dump. Each recovery comes with a notice.

import type Iconv from 'iconv-lite';
import { fromRaw, fromUtf8, indexOf, KiB, MiB, startsWith, toRaw, toUtf8 } from '../../base/bytes.ts';
import { loadEncoding, UTF8, type Encoding } from '../../base/encoding.ts';
import { DumpError } from '../../base/errors.ts';
import { plural } from '../../base/format.ts';
import { readAt, sliceSource, type ByteSource } from '../../io/source.ts';
import type { Conversion } from './converter.ts';
import type { Layers } from './layers.ts';

const LF = 0x0a;
const CR = 0x0d;
/** How much text decides whether it is garbled. A pipe can go back this far. */
const TEXT_SAMPLE = 4 * MiB;
export const UTF8_MARK = '\xef\xbb\xbf';

/* eslint-disable no-control-regex -- magics are bytes */
/** The starts of a custom archive, a tar archive, and gzip, lz4 and zstd files. */
const BINARY_START = /PGDMP\x01|toc\.dat\0|\x1f\x8b\x08|\x04\x22\x4d\x18|\x28\xb5\x2f\xfd/;
const NOT_IN_MESSAGES = /[\0-\x06\x0e-\x1a\x1c-\x1f]/;
/* eslint-enable no-control-regex */

/** How many bytes of messages, such as a password prompt, stand in front of a binary dump. */
export function prefixLengthOf(head: Uint8Array): number {
  const raw = toRaw(head, 0, 64 * KiB);
  const start = raw.search(BINARY_START);
  const messages = raw.slice(0, start);
  // A plain dump can hold such bytes in its rows.
  return start > 0 && !NOT_IN_MESSAGES.test(messages) && !/^(SET|COPY|INSERT|CREATE) /im.test(messages)
    ? start
    : 0;
}

export function dropPrefix(layers: Layers, source: ByteSource, prefix: Uint8Array): ByteSource {
  layers.add({ kind: 'prefix', length: prefix.length });
  const text = fromUtf8(prefix, 0, 300).trim().replace(/\s+/g, ' ');
  const message = `The dump comes after ${plural(prefix.length, 'byte')} of text, which pg_restore does not accept: ${text}`;
  layers.notices.push({ code: 'prefix', message });
  return sliceSource(source, prefix.length);
}

/** A terminal puts a CR before every LF. Every sound TOC has bare LFs, and compressed bytes have them by chance. */
export function wentThroughTerminal(head: Uint8Array): boolean {
  const raw = toRaw(head);
  return raw.split('\r\n', 4).length === 4 && !/(?<!\r)\n/.test(raw);
}

/** The terminal adds its CR even after another, so taking one away restores every byte. */
export const UNDO_TERMINAL: Conversion = {
  wholeLength: (bytes) => bytes.length - (bytes.at(-1) === CR ? 1 : 0),
  convert: (bytes) => fromRaw(toRaw(bytes).replaceAll('\r\n', '\n')),
};

export function undoTerminal(layers: Layers, source: ByteSource): ByteSource {
  layers.add({ kind: 'terminal' });
  const message =
    'This dump went through a terminal, as with "docker exec -t", which put a CR before every LF. That is undone as it is read; pg_restore needs a repaired copy.';
  layers.notices.push({ code: 'terminal', message });
  return layers.convert(source, 'the file', UNDO_TERMINAL);
}

export function hasLoneReturns(head: Uint8Array): boolean {
  return indexOf(head, LF) < 0 && indexOf(head.subarray(0, -2), CR) >= 0;
}

/** For a file whose lines end in a lone CR. Every byte keeps its position. */
export function withLineFeeds(source: ByteSource): ByteSource {
  return {
    get size() {
      return source.size;
    },
    access: source.access,
    async read(into, offset) {
      const bytes = into.subarray(0, await source.read(into, offset));
      for (let at = indexOf(bytes, CR); at >= 0; at = indexOf(bytes, CR, at)) bytes[at] = LF;
      return bytes.length;
    },
    close: () => source.close(),
  };
}

type Unicode = 'utf-8' | 'utf-16le' | 'utf-16be';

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
        hint: 'Open it with --encoding UTF8 to see the text as it was saved.',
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

/** Gives the text that Windows saved as UTF-8, or nothing where the source is that already and not garbled. */
export async function recoverText(
  layers: Layers,
  source: ByteSource,
  head: Uint8Array,
): Promise<ByteSource | undefined> {
  const savedOnWindows = startsWith(head, UTF8_MARK) || /^[^\n]*\r\n/.test(toRaw(head, 0, 4 * KiB));
  const unicode = sniffUtf16(head) ?? (savedOnWindows ? 'utf-8' : undefined);
  if (!unicode) return undefined;
  const sample = await readAt(source, 0, TEXT_SAMPLE);
  const mark = unicode === 'utf-8' ? UTF8_MARK : unicode === 'utf-16le' ? '\xff\xfe' : '\xfe\xff';
  const start = startsWith(sample, mark) ? mark.length : 0;
  if (unicode === 'utf-8' && !NOT_ASCII.test(toRaw(sample, start))) return undefined;

  const text = await SavedText.create(unicode, (page) => {
    const message = `PowerShell read this dump's UTF-8 as code page ${page}, which garbled all but ASCII. The text has been recovered exactly.`;
    layers.notices.push({ code: 'recovered-text', message });
  });
  // A user who names an encoding wants no guess.
  if (layers.context.encoding !== undefined) text.page = null;
  const body = sample.subarray(start);
  text.convert(body.subarray(0, text.wholeLength(body)));
  if (unicode === 'utf-8' && !text.page) return undefined;

  layers.add({ kind: unicode === 'utf-8' ? 'code-page' : 'utf-16' });
  if (unicode !== 'utf-8') {
    layers.notices.unshift({
      code: 'utf-16',
      message: 'This dump was saved as UTF-16, which psql cannot read. It is shown and extracted as UTF-8.',
    });
  }
  return layers.convert(sliceSource(source, start), 'the text', text);
}

/** Whether bytes hold text past ASCII in UTF-8, and bytes that are not UTF-8. */
export function appearanceOf(bytes: Uint8Array): { utf8: boolean; invalid: boolean } {
  const text = fromUtf8(bytes);
  return { utf8: /[\x80-\ufffc]/.test(text), invalid: text.includes('\ufffd') && !isUtf8(bytes) };
}

/** Editors save a script in their own encoding, and leave its `SET client_encoding` as it was. */
export async function encodingSavedIn(declared: Encoding, bytes: Uint8Array): Promise<Encoding> {
  const { utf8, invalid } = appearanceOf(bytes);
  if (utf8 === invalid || declared.name === 'SQL_ASCII') return declared;
  return utf8 ? UTF8 : declared === UTF8 ? loadEncoding('WIN1252') : declared;
}
